/* SPDX-License-Identifier: 0BSD */
/* Sets aside the bare-metal runtime's RAM. To choose the sizes, define any of
   the macros below in one C file of the firmware, then include this header. */
#if !defined MEMPROF_STORAGE_H && (defined __MEMPROF__ || defined MEMPROF_ENABLE)
#define MEMPROF_STORAGE_H

#ifdef __cplusplus
#error "include <memprof/storage.h> in a C file"
#endif

#include <memprof/layout.h>

/* Above 0, heap operations are kept as events in a buffer of this size, and the
   host adds them up. Blocks and paths are then unlimited. */
#ifndef MEMPROF_EVENT_BYTES
#define MEMPROF_EVENT_BYTES 0
#endif
/* Blocks live at one time. */
#ifndef MEMPROF_MAX_BLOCKS
#define MEMPROF_MAX_BLOCKS 128
#endif
/* Distinct call paths that allocate. */
#ifndef MEMPROF_MAX_PATHS
#define MEMPROF_MAX_PATHS 32
#endif
/* Their steps: one for each frame or tag that no other path shares. */
#ifndef MEMPROF_MAX_STEPS
#define MEMPROF_MAX_STEPS (2 * MEMPROF_MAX_PATHS + 2)
#endif
/* The deepest nesting of calls, summed over all contexts. */
#ifndef MEMPROF_MAX_FRAMES
#define MEMPROF_MAX_FRAMES 32
#endif
/* Pairs of call site and callee: a power of two, of which 7/8 can be used. The
   rest count the wraps of 32-bit counts, so mode=heap needs only about 16. */
#ifndef MEMPROF_MAX_ARCS
#define MEMPROF_MAX_ARCS 128
#endif
/* main, tasks and interrupts. */
#ifndef MEMPROF_MAX_CONTEXTS
#define MEMPROF_MAX_CONTEXTS 6
#endif
/* Frames named in each context's deepest stack. 0 does for mode=heap. */
#ifndef MEMPROF_PEAK_FRAMES
#define MEMPROF_PEAK_FRAMES 16
#endif
/* The system heap and the declared ones. */
#ifndef MEMPROF_MAX_HEAPS
#define MEMPROF_MAX_HEAPS 3
#endif
/* Marks, snapshots, and failed allocations with distinct paths. */
#ifndef MEMPROF_MAX_MARKERS
#define MEMPROF_MAX_MARKERS 4
#endif
/* A snapshot takes 32 bytes, and 16 for each path that holds memory. */
#ifndef MEMPROF_SNAPSHOT_BYTES
#define MEMPROF_SNAPSHOT_BYTES (MEMPROF_EVENT_BYTES ? 0 : 32 + 16 * MEMPROF_MAX_PATHS)
#endif
/* The names of the toolchain, tasks, heaps, tags and markers. */
#ifndef MEMPROF_NAME_BYTES
#define MEMPROF_NAME_BYTES 224
#endif
/* The heap over time, if the port has a clock: an even number. */
#ifndef MEMPROF_MAX_BUCKETS
#define MEMPROF_MAX_BUCKETS 16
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

#if MEMPROF_MAX_ARCS < 1 || (MEMPROF_MAX_ARCS & (MEMPROF_MAX_ARCS - 1)) ||                         \
    MEMPROF_MAX_ARCS > 1 << 19
#error "MEMPROF_MAX_ARCS must be a power of two, up to 2^19"
#endif
#if MEMPROF_MAX_STEPS < 4 || MEMPROF_MAX_STEPS > 65534
#error "MEMPROF_MAX_STEPS must be from 4 to 65534"
#endif
#if MEMPROF_MAX_BLOCKS < 1 || MEMPROF_MAX_PATHS < 1 || MEMPROF_MAX_FRAMES < 1 ||                   \
    (MEMPROF_MAX_BLOCKS | MEMPROF_MAX_FRAMES) > 65535 || MEMPROF_MAX_PATHS > 65000
#error "MEMPROF_MAX_BLOCKS and MEMPROF_MAX_FRAMES must be from 1 to 65535, _PATHS to 65000"
#endif
#if MEMPROF_MAX_CONTEXTS < 1 || MEMPROF_MAX_HEAPS < 1 ||                                           \
    (MEMPROF_MAX_CONTEXTS | MEMPROF_MAX_HEAPS | MEMPROF_MAX_MARKERS) > 255
#error                                                                                             \
    "MEMPROF_MAX_CONTEXTS and MEMPROF_MAX_HEAPS must be from 1 to 255, MEMPROF_MAX_MARKERS to 255"
#endif
#if MEMPROF_NAME_BYTES < 1 || MEMPROF_NAME_BYTES > 65535 || MEMPROF_PEAK_FRAMES > 8000
#error "MEMPROF_NAME_BYTES must be from 1 to 65535, and MEMPROF_PEAK_FRAMES at most 8000"
#endif
#if MEMPROF_MAX_BUCKETS < 2 || MEMPROF_MAX_BUCKETS > 250 || MEMPROF_MAX_BUCKETS % 2
#error "MEMPROF_MAX_BUCKETS must be even, from 2 to 250"
#endif
#if MEMPROF_TRACE_BYTES &&                                                                         \
    (MEMPROF_TRACE_BYTES < 320 * MEMPROF_TRACE_BLOCKS_ || MEMPROF_TRACE_BYTES > 64 << 20)
#error "MEMPROF_TRACE_BYTES must be 0, or from 1280 (320 when streamed) to 64 MiB"
#endif
#if MEMPROF_EVENT_BYTES && (MEMPROF_EVENT_BYTES < 128 || MEMPROF_EVENT_BYTES > 8 << 20)
#error "MEMPROF_EVENT_BYTES must be 0, or from 128 to 8 MiB"
#endif

#define MEMPROF_TOTALS_ (MEMPROF_MAX_HEAPS + MEMPROF_MAX_PATHS)
#define MEMPROF_CONTEXT_WORDS_                                                                     \
    ((sizeof(struct memprof_short_context) +                                                       \
      sizeof(struct memprof_short_frame) * (MEMPROF_PEAK_FRAMES)) /                                \
     4)

/* TABLE(member of the layout, kind of chunk, type, count) */
#if MEMPROF_EVENT_BYTES
#define MEMPROF_HEAP_TABLES_(TABLE) TABLE(events, EVENTS, uint32_t, 1 + MEMPROF_EVENT_BYTES / 4)
#else
/* Totals are sent before the paths that they name. */
#define MEMPROF_HEAP_TABLES_(TABLE)                                                                \
    TABLE(totals, TOTALS, struct memprof_totals, MEMPROF_TOTALS_)                                  \
    TABLE(paths, SHORT_PATHS, struct memprof_short_path, MEMPROF_MAX_STEPS)                        \
    TABLE(sizes, SIZES, memprof_count, 33)                                                         \
    TABLE(timeline, TIMELINE, memprof_count, 8 / sizeof(memprof_count) + 2 * MEMPROF_MAX_BUCKETS)
#endif
#define MEMPROF_TABLES_(TABLE)                                                                     \
    TABLE(header, HEADER, struct memprof_header, 1)                                                \
    TABLE(module, MODULES, struct memprof_module, 1)                                               \
    TABLE(markers, MARKERS, struct memprof_marker, MEMPROF_MAX_MARKERS)                            \
    MEMPROF_HEAP_TABLES_(TABLE)                                                                    \
    TABLE(heaps, HEAPS, struct memprof_heap, MEMPROF_MAX_HEAPS)                                    \
    TABLE(names, NAMES, char, MEMPROF_NAME_BYTES)                                                  \
    TABLE(context_records, SHORT_CONTEXTS, uint32_t, MEMPROF_CONTEXT_WORDS_ *MEMPROF_MAX_CONTEXTS) \
    TABLE(arcs, CALL_COUNTS, struct memprof_call_count, MEMPROF_MAX_ARCS)

#define MEMPROF_MEMBER_(member, kind, type, count)                                                 \
    struct __attribute__((aligned(8))) {                                                           \
        struct memprof_chunk chunk;                                                                \
        type records[count];                                                                       \
    } member##_table;
#define MEMPROF_SIZE_(member, kind, type, count) {MEMPROF_##kind, sizeof(type) * (count)},
#define MEMPROF_POINTER_(member, kind, type, count)                                                \
    .member = (void *)memprof_storage.capture.member##_table.records,

/* One less than the highest power of two up to N. */
#define MEMPROF_SMEAR_(n, by) ((n) | (n) >> (by))
#define MEMPROF_MASK_(n)                                                                           \
    (MEMPROF_SMEAR_(MEMPROF_SMEAR_(MEMPROF_SMEAR_(MEMPROF_SMEAR_(n, 1), 2), 4), 8) >> 1)
#define MEMPROF_PATH_MASK_ MEMPROF_MASK_(MEMPROF_MAX_STEPS)
/* Each heap keeps an address in a bucket of its own. */
#define MEMPROF_BLOCK_MASK_ MEMPROF_MASK_(MEMPROF_MAX_BLOCKS / 2 | 2 * MEMPROF_MAX_HEAPS)

/* The capture comes first: its magic is then the first thing that start-up
   code clears after a reset. */
__extension__ static struct {
    struct {
        MEMPROF_TABLES_(MEMPROF_MEMBER_)
        uint64_t snapshots[(MEMPROF_SNAPSHOT_BYTES + 7) / 8];
        uint64_t trace[MEMPROF_TRACE_BYTES ? 8 + MEMPROF_TRACE_BYTES / 8 : 0];
    } capture;
    struct memprof_context contexts[MEMPROF_MAX_CONTEXTS];
    struct memprof_frame frames[MEMPROF_MAX_FRAMES];
    struct memprof_allocator_call *open_calls[MEMPROF_MAX_CONTEXTS * MEMPROF_MAX_HEAPS];
    const char *heap_literals[MEMPROF_MAX_HEAPS];
#if MEMPROF_EVENT_BYTES
    struct memprof_short_path paths[MEMPROF_MAX_STEPS];
    uint32_t failure_hashes[MEMPROF_MAX_MARKERS];
#else
    struct memprof_live_block blocks[MEMPROF_MAX_BLOCKS];
    struct memprof_live_block *block_buckets[MEMPROF_BLOCK_MASK_ + 1];
    uint16_t next_totals[MEMPROF_TOTALS_];
#endif
    uint16_t path_buckets[MEMPROF_PATH_MASK_ + 1];
    uint64_t piece[MEMPROF_PIECE_BYTES / 8];
} memprof_storage;

static const struct memprof_table_size memprof_table_sizes[] = {
    MEMPROF_TABLES_(MEMPROF_SIZE_){0, 0}};

#if MEMPROF_TRACE_BYTES
static struct memprof_traced_context memprof_traced_contexts[MEMPROF_MAX_CONTEXTS];
const struct memprof_trace_room memprof_mode_trace_needs_MEMPROF_TRACE_BYTES = {
    memprof_traced_contexts, MEMPROF_TRACE_BLOCKS_,
    MEMPROF_TRACE_BYTES / MEMPROF_TRACE_BLOCKS_ / 8 * 8 - sizeof(struct memprof_chunk)};
#endif

#if MEMPROF_EVENT_BYTES
MEMPROF_BIND_RECORDER_(events)
#else
MEMPROF_BIND_RECORDER_(totals)
#endif

#pragma weak memprof_sample_layout
const struct memprof_layout memprof_layout = {
    .capture = (uint8_t *)&memprof_storage.capture,
    .capture_bytes = sizeof memprof_storage.capture,
    .top = &MEMPROF_ABI(top),
    .arc_mask = (uintptr_t)4 * (MEMPROF_MAX_ARCS - 1),
    .sampling = &memprof_sample_layout,
    .tables = memprof_table_sizes,
    .contexts = memprof_storage.contexts,
    .frames = memprof_storage.frames,
    .open_calls = memprof_storage.open_calls,
    .heap_literals = memprof_storage.heap_literals,
    .path_buckets = memprof_storage.path_buckets,
    .piece = (uint8_t *)memprof_storage.piece,
    MEMPROF_TABLES_(MEMPROF_POINTER_) /* each ends in a comma */
#if MEMPROF_EVENT_BYTES
        .paths = memprof_storage.paths,
    .failure_hashes = memprof_storage.failure_hashes,
#else
        .block_buckets = memprof_storage.block_buckets,
    .next_totals = memprof_storage.next_totals,
    .blocks = memprof_storage.blocks,
#endif
#if MEMPROF_MAX_MARKERS
    .mark_failure = memprof_mark_failure,
#endif
    .event_bytes = MEMPROF_EVENT_BYTES / 4 * 4,
    .max_arcs = MEMPROF_MAX_ARCS * 7 / 8,
    .max_arcs_and_carries = MEMPROF_MAX_ARCS - 1,
    .path_mask = MEMPROF_PATH_MASK_,
    .block_mask = MEMPROF_BLOCK_MASK_,
    .max_paths = MEMPROF_MAX_STEPS,
    .max_blocks = MEMPROF_MAX_BLOCKS,
    .max_totals = MEMPROF_TOTALS_,
    .max_frames = MEMPROF_MAX_FRAMES,
    .name_bytes = MEMPROF_NAME_BYTES,
    .peak_frames = MEMPROF_PEAK_FRAMES,
    .max_contexts = MEMPROF_MAX_CONTEXTS,
    .max_heaps = MEMPROF_MAX_HEAPS,
    .max_markers = MEMPROF_MAX_MARKERS,
    .timeline_buckets = MEMPROF_MAX_BUCKETS,
};

#endif
