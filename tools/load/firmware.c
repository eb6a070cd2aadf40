/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "load/firmware.h"

#include "capture/limits.h"

struct carry {
    uint64_t place; /* first, for g_int64_hash */
    uint32_t wraps;
};

static uint64_t place_of(uint32_t kind, size_t offset)
{
    return (uint64_t)offset << 16 | (uint16_t)kind;
}

static struct memprof_call_count record_call_count(struct cursor *table)
{
    struct memprof_call_count record;
    record.caller = cursor_u32(table);
    record.callee = cursor_u32(table);
    record.target = cursor_u32(table);
    record.countdown = cursor_u32(table);
    return record;
}

void read_carries(struct reading *reading)
{
    reading->carries = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct cursor table = run_table(reading->run, MEMPROF_CALL_COUNTS, 0);
    while (more_records(reading, &table)) {
        struct memprof_call_count record = record_call_count(&table);
        if (record.callee != MEMPROF_CARRY)
            continue;
        const struct carry carry = {place_of(record.target, record.caller), ~record.countdown};
        g_hash_table_add(reading->carries, g_memdup2(&carry, sizeof carry));
        builder_within(reading->builder, g_hash_table_size(reading->carries), MAX_RECORDS,
                       "wrapped counts");
    }
}

uint64_t reading_carry(const struct reading *reading, uint32_t kind, size_t offset)
{
    uint64_t place = place_of(kind, offset);
    const struct carry *carry = g_hash_table_lookup(reading->carries, &place);
    return carry ? (uint64_t)carry->wraps << 32 : 0;
}

void widen_totals(const struct reading *reading, struct memprof_totals *totals, size_t offset)
{
    enum { ALLOCATIONS = 8, BYTES_ALLOCATED = 16, TEMPORARIES = 24 }; /* with 32-bit counts */
    uint64_t live_blocks = record_signed(reading->run, totals->allocations - totals->frees);
    totals->allocations += reading_carry(reading, MEMPROF_TOTALS, offset + ALLOCATIONS);
    totals->frees = totals->allocations - live_blocks;
    totals->bytes_allocated += reading_carry(reading, MEMPROF_TOTALS, offset + BYTES_ALLOCATED);
    totals->temporaries += reading_carry(reading, MEMPROF_TOTALS, offset + TEMPORARIES);
}

static void extend(struct reading *reading, struct resolved_stack *stack, unsigned kind,
                   uint32_t key)
{
    resolved_stack_extend(reading, stack, (struct memprof_frame_key){key, 0, (uint16_t)kind});
}

static struct resolved_stack resolved_stack_to_call(struct reading *reading, uint16_t parent,
                                                    uint32_t caller)
{
    struct resolved_stack stack = *reading_resolved_stack(reading, parent);
    if (caller)
        extend(reading, &stack, MEMPROF_KEY_RETURN, caller);
    return stack;
}

void read_short_paths(struct reading *reading)
{
    struct cursor table = run_table(reading->run, MEMPROF_SHORT_PATHS, 0);
    size_t count = MIN(cursor_left(&table) / sizeof(struct memprof_short_path) + 1, UINT16_MAX);
    reading->resolved_stacks = g_new(struct resolved_stack, count + MEMPROF_NO_PATH);
    reading->resolved_stacks[0] = reading->resolved_stacks[MEMPROF_NO_PATH] =
        resolved_stack_start(reading);
    extend(reading, &reading->resolved_stacks[MEMPROF_NO_PATH], MEMPROF_KEY_CUT, 0);
    reading->resolved_stack_count = MEMPROF_NO_PATH + 1;
    for (uint32_t index = 0; index < count && more_records(reading, &table); index++) {
        uint32_t parent_and_kind = cursor_u32(&table);
        uint32_t caller = cursor_u32(&table);
        uint32_t key = cursor_u32(&table);
        cursor_u32(&table);
        if (index <= MEMPROF_NO_PATH)
            continue;
        struct resolved_stack stack =
            resolved_stack_to_call(reading, (uint16_t)parent_and_kind, caller);
        extend(reading, &stack, parent_and_kind >> MEMPROF_KEY_KIND_SHIFT, key);
        reading->resolved_stacks[reading->resolved_stack_count++] = stack;
    }
}

uint32_t short_record_path(struct reading *reading, uint32_t path, uint32_t caller)
{
    struct resolved_stack stack = resolved_stack_to_call(reading, (uint16_t)path, caller);
    extend(reading, &stack, MEMPROF_KEY_HEAP, (uint8_t)(path >> MEMPROF_PATH_HEAP_SHIFT));
    extend(reading, &stack, path >> MEMPROF_PATH_FAULT_SHIFT, 0);
    return resolved_stack_path(reading, &stack);
}

struct call_counts {
    struct reading *reading;
    GArray *sites;
    bool of_libcalls;
};

static void add_site(const struct call_counts *counts, uint32_t caller, uint32_t address,
                     uint64_t calls)
{
    struct reading *reading = counts->reading;
    struct memprof_frame_key from = {caller, 0, MEMPROF_KEY_RETURN};
    struct memprof_frame_key to = {address, 0, MEMPROF_KEY_FUNCTION};
    if (key_is_libcall(reading, to) != counts->of_libcalls)
        return;
    const struct key_frames *callee = key_frames(reading, to);
    struct call_site site = {.callee = callee->function, .calls = calls};
    if (symbol_table_at(&reading_binary(reading, 0)->symbols, key_address(from)))
        site = site_of(key_frames(reading, from), callee->function, calls);
    if (callee->is_part && site.caller == site.callee)
        return;
    g_array_append_val(counts->sites, site);
    builder_within(reading->builder, counts->sites->len, MAX_RECORDS, "call sites");
}

GArray *read_call_counts(struct reading *reading, bool of_libcalls)
{
    const struct call_counts counts = {reading, g_array_new(FALSE, FALSE, sizeof(struct call_site)),
                                       of_libcalls};
    struct cursor table = run_table(reading->run, MEMPROF_CALL_COUNTS, 0);
    for (size_t offset = offsetof(struct memprof_call_count, countdown);
         more_records(reading, &table); offset += sizeof(struct memprof_call_count)) {
        struct memprof_call_count record = record_call_count(&table);
        uint64_t calls = ~record.countdown + reading_carry(reading, MEMPROF_CALL_COUNTS, offset);
        if (record.callee == 0 || record.callee == MEMPROF_CARRY || calls == 0)
            continue;
        if (record.target == 0 || record.target & 1)
            add_site(&counts, record.caller, record.callee, calls);
        if (record.target != 0) {
            add_site(&counts, record.callee, record.target, calls);
            add_site(&counts, record.caller, record.target, -calls);
        }
    }
    return counts.sites;
}

void state_full_tables(struct reading *reading)
{
    static const char *const macros[] = {[MEMPROF_FULL_BLOCKS] = "MEMPROF_MAX_BLOCKS",
                                         [MEMPROF_FULL_PATHS] = "MEMPROF_MAX_PATHS",
                                         [MEMPROF_FULL_STEPS] = "MEMPROF_MAX_STEPS",
                                         [MEMPROF_FULL_FRAMES] = "MEMPROF_MAX_FRAMES",
                                         [MEMPROF_FULL_ARCS] = "MEMPROF_MAX_ARCS",
                                         [MEMPROF_FULL_CONTEXTS] = "MEMPROF_MAX_CONTEXTS",
                                         [MEMPROF_FULL_HEAPS] = "MEMPROF_MAX_HEAPS",
                                         [MEMPROF_FULL_MARKERS] = "MEMPROF_MAX_MARKERS",
                                         [MEMPROF_FULL_SNAPSHOTS] = "MEMPROF_SNAPSHOT_BYTES",
                                         [MEMPROF_FULL_NAMES] = "MEMPROF_NAME_BYTES",
                                         [MEMPROF_FULL_EVENTS] = "MEMPROF_EVENT_BYTES"};
    uint32_t full = reading->run->header.full_tables;
    for (size_t i = MEMPROF_FULL_BLOCKS; i < G_N_ELEMENTS(macros); i++)
        if (full >> i & 1)
            builder_say(reading->builder, LIST_PROBLEMS,
                        "A table of the firmware was full: raise %s.", macros[i]);
    if (full >> MEMPROF_FULL_TAGS & 1)
        builder_say(reading->builder, LIST_PROBLEMS,
                    "Tags were nested too deeply, and the inner ones were left out.");
    if (full >> MEMPROF_NO_BLOCK_TABLE & 1)
        builder_say(reading->builder, LIST_PROBLEMS,
                    "An allocator freed many blocks at once, which events cannot follow: set "
                    "MEMPROF_EVENT_BYTES to 0.");
}
