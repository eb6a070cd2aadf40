/* SPDX-License-Identifier: 0BSD */
/* Sets aside the bare-metal runtime's RAM. No firmware needs this header. To change one of the
   macros below, define it in one C file of the firmware, then include the header. */
#if !defined MEMPROF_STORAGE_H && (defined __MEMPROF__ || defined MEMPROF_ENABLE)
#define MEMPROF_STORAGE_H

#ifdef __cplusplus
#error "include <memprof/storage.h> in a C file"
#endif

#include <memprof/layout.h>

/* Bytes for all that the runtime records. */
#ifndef MEMPROF_RAM
#define MEMPROF_RAM (2880 * __SIZEOF_POINTER__)
#endif
/* 0 keeps the runtime on the program's stacks, for hardware that watches the stack pointer. */
#ifndef MEMPROF_OWN_STACK
#define MEMPROF_OWN_STACK 1
#endif
/* Timed calls, for mode=trace: the latest are kept. With MEMPROF_TRACE_STREAM
   set to 1, they all go to the port, whenever these bytes are full. */
#ifndef MEMPROF_TRACE_BYTES
#define MEMPROF_TRACE_BYTES 0
#endif
#ifndef MEMPROF_TRACE_STREAM
#define MEMPROF_TRACE_STREAM 0
#endif
#define MEMPROF_TRACE_BLOCKS_ (MEMPROF_TRACE_STREAM ? 1 : 4)

/* MEMPROF_KEEP_EVENTS is 1 to keep the heap as events, which the host adds up, or 0 to keep totals.
   Without it, the link chooses events if there is a transport. A size for the minimal build's
   events asks for events here too. */
#if defined MEMPROF_EVENT_BYTES && !defined MEMPROF_KEEP_EVENTS
#define MEMPROF_KEEP_EVENTS 1
#endif
#ifdef MEMPROF_KEEP_EVENTS
#if MEMPROF_KEEP_EVENTS
MEMPROF_BIND_RECORDER_(events, )
#else
MEMPROF_BIND_RECORDER_(totals, )
#endif
#endif

#if defined MEMPROF_MAX_BLOCKS || defined MEMPROF_MAX_PATHS || defined MEMPROF_MAX_STEPS ||        \
    defined MEMPROF_MAX_FRAMES || defined MEMPROF_MAX_ARCS || defined MEMPROF_MAX_CONTEXTS ||      \
    defined MEMPROF_PEAK_FRAMES || defined MEMPROF_MAX_HEAPS || defined MEMPROF_MAX_MARKERS ||     \
    defined MEMPROF_SNAPSHOT_BYTES || defined MEMPROF_NAME_BYTES || defined MEMPROF_MAX_BUCKETS
#error "MEMPROF_RAM replaces the macros that sized each table: delete them, and see doc/firmware.md"
#endif
#if MEMPROF_RAM < 1024 * __SIZEOF_POINTER__ || MEMPROF_RAM > 8 << 20
#error "MEMPROF_RAM must be from 4096 (8192 on a 64-bit target) to 8 MiB"
#endif
#if MEMPROF_TRACE_BYTES &&                                                                         \
    (MEMPROF_TRACE_BYTES < 320 * MEMPROF_TRACE_BLOCKS_ || MEMPROF_TRACE_BYTES > 64 << 20)
#error "MEMPROF_TRACE_BYTES must be 0, or from 1280 (320 when streamed) to 64 MiB"
#endif
#define MEMPROF_TRACE_SPAN_ (MEMPROF_TRACE_BYTES ? 64 + (MEMPROF_TRACE_BYTES + 8) / 16 * 16 : 0)

/* The capture's magic is the first thing that start-up code clears after a reset. */
static __attribute__((aligned(16))) union {
    struct memprof_first_tables first;
    uint64_t words[(MEMPROF_USED_RAM(MEMPROF_RAM) / 16 * 16 + MEMPROF_TRACE_SPAN_) / 8];
} memprof_storage;

#if MEMPROF_TRACE_BYTES
const struct memprof_trace_room memprof_mode_trace_needs_MEMPROF_TRACE_BYTES = {
    MEMPROF_TRACE_BLOCKS_,
    MEMPROF_TRACE_BYTES / MEMPROF_TRACE_BLOCKS_ / 8 * 8 - sizeof(struct memprof_chunk)};
#endif

#pragma weak memprof_sample_layout
const struct memprof_layout memprof_layout = {
    .capture = (uint8_t *)&memprof_storage,
    .capture_bytes = sizeof memprof_storage,
    .arcs = (struct memprof_call_count *)(void *)(&memprof_storage.first + 1),
    .arc_mask = (uintptr_t)4 * (MEMPROF_ARCS_IN(MEMPROF_RAM) - 1),
    .top = &MEMPROF_ABI(top),
    .sampling = &memprof_sample_layout,
    .header = &memprof_storage.first.header,
    .stack =
        MEMPROF_OWN_STACK ? (uint8_t *)(&memprof_storage + 1) - sizeof(struct memprof_chunk) : 0,
    .ram_bytes = MEMPROF_USED_RAM(MEMPROF_RAM),
    .bucket_mask = MEMPROF_ARCS_IN(MEMPROF_RAM) / 8 - 1,
    .slab_bytes = MEMPROF_SLAB_BYTES(MEMPROF_RAM, sizeof(void *))};

#endif
