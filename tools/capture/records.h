/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Decodes the records of capture.h from any byte order and count size. Each function
   takes one record from a table's cursor; bytes past the table's end are zeros. */
#ifndef MEMPROF_CAPTURE_RECORDS_H
#define MEMPROF_CAPTURE_RECORDS_H

#include "capture/run.h"

static inline uint64_t record_count(const struct run *run, struct cursor *table)
{
    return run->header.count_size == 4 ? cursor_u32(table) : cursor_number(table, 8);
}

/* Widens a count that stands for a signed share. */
static inline uint64_t record_signed(const struct run *run, uint64_t count)
{
    return run->header.count_size == 4 ? (uint64_t)(int64_t)(int32_t)count : count;
}

struct memprof_header record_header(const struct run *run);
struct memprof_module record_module(struct cursor *table);
struct memprof_function record_function(struct cursor *table);
struct memprof_path record_path(struct cursor *table);
struct memprof_totals record_totals(const struct run *run, struct cursor *table);
struct memprof_heap record_heap(const struct run *run, struct cursor *table);
/* Of probe_state, gives only the top of the shadow stack, as its first element. */
struct memprof_context_record record_context(const struct run *run, struct cursor *table);
struct memprof_stack_frame record_stack_frame(struct cursor *table);
struct memprof_stack_use record_stack_use(struct cursor *table);
struct memprof_arc record_arc(const struct run *run, struct cursor *table);
struct memprof_marker record_marker(struct cursor *table);
struct memprof_holding record_holding(const struct run *run, struct cursor *table);
struct memprof_sample record_sample(const struct run *run, struct cursor *table);

#endif
