/* SPDX-License-Identifier: 0BSD */
/* The types behind <memprof/storage.h>. Firmware has no other use for them.
   All zeros is the empty state of each. */
#ifndef MEMPROF_LAYOUT_H
#define MEMPROF_LAYOUT_H

/* The minimal build keeps only heap events, of a single stack. */
#ifndef MEMPROF_MINIMAL
#define MEMPROF_MINIMAL 0
#endif

#define MEMPROF_COUNT_TYPE uintptr_t
#define MEMPROF_TRACED_CALLERS 16
#include <memprof/compact.h>
#include <memprof/core.h>
#include <memprof/port.h>

/* Frames come from one pool and stay chained to the context that first needed
   them, so no task needs a size of its own. */
struct memprof_frame {
    /* Written on entry. */
    uintptr_t headroom; /* the stack pointer as a trampoline sees it, plus limit */
    uintptr_t path;     /* up to and with this frame; 0 until something asks */
    uintptr_t caller;
    uintptr_t function;
    /* Minus the lowest such pointer that is no new peak. While it is 0, every
       entry through this frame takes the slow path. */
    uintptr_t limit;
    struct memprof_frame *next, *previous;
    struct memprof_context *context;
};

enum { MEMPROF_DEEPEST_TAG = 6 };

/* The private half of a context: main, a task or an interrupt. */
struct memprof_context {
    uintptr_t interrupt; /* its number, or 0 */
#if !MEMPROF_MINIMAL
    /* For each heap, the call of its allocator that has not ended, or null. */
    struct memprof_allocator_call **open_calls;
    struct memprof_frame *top; /* while another is running */
    struct memprof_latest_blocks latest;
    uintptr_t stack_base;
    struct memprof_short_context *record;
    const void *task;
    uint8_t index;
    uint8_t nesting; /* 1 for an interrupt of a task, and so on; 0 if it is not being served */
    uint16_t tag_depth;
    uint16_t tags[MEMPROF_DEEPEST_TAG];
    struct memprof_frame first;
    struct memprof_frame overflow; /* stands for all the frames that found no room */
#endif
};

/* The minimal build has an array of these. */
struct memprof_minimal_frame {
    struct memprof_frame probed;
    struct memprof_context context;
    uintptr_t known[2]; /* the two keys that the host has for it */
    uint16_t position;  /* of the first of them in a path */
    uint16_t is_last;
};

/* Its heap follows from its bucket. */
struct memprof_live_block {
    struct memprof_live_block *next;
    struct memprof_totals *totals;
    uintptr_t address;
    uintptr_t arena;
    memprof_count size;
};

/* Whole records of every table that has zeros worth leaving out. */
enum { MEMPROF_PIECE_BYTES = 4 * sizeof(struct memprof_totals) };

/* Where the two ends of an allocator's call go: to totals or to events. The second returns
   RESULT. */
void memprof_recorder_begin(struct memprof_allocator_call *call);
void *memprof_recorder_end(void *result, struct memprof_allocator_call *call);
void memprof_totals_begin(struct memprof_allocator_call *call);
void *memprof_totals_end(void *result, struct memprof_allocator_call *call);
void memprof_events_begin(struct memprof_allocator_call *call);
void *memprof_events_end(void *result, struct memprof_allocator_call *call);

/* The section's name makes a link map show these as the runtime's. */
#define MEMPROF_BINDING_ MEMPROF_UNPROBED __attribute__((section(".text.memprof_layout")))
#define MEMPROF_BIND_RECORDER_(name)                                                               \
    MEMPROF_BINDING_ void memprof_recorder_begin(struct memprof_allocator_call *call)              \
    {                                                                                              \
        memprof_##name##_begin(call);                                                              \
    }                                                                                              \
    MEMPROF_BINDING_ void *memprof_recorder_end(void *result, struct memprof_allocator_call *call) \
    {                                                                                              \
        return memprof_##name##_end(result, call);                                                 \
    }

void memprof_mark_failure(const struct memprof_context *context, unsigned path);

struct memprof_traced_context {
    struct memprof_open_calls calls;
    unsigned interrupted; /* the context that an interrupt took the time from */
};

extern const struct memprof_trace_room {
    struct memprof_traced_context *contexts;
    uint32_t blocks, block_bytes;
} memprof_mode_trace_needs_MEMPROF_TRACE_BYTES;

struct memprof_table_size {
    uint32_t kind : 8, bytes : 24;
};

struct memprof_sample_links {
    uint16_t first_child, sibling;
};

struct memprof_sample_layout {
    /* The debugger's script reads these two. */
    struct memprof_chunk *samples;
    uintptr_t capture_bytes;
    struct memprof_chunk *paths;
    struct memprof_sample_links *links;
    uint16_t max_samples, max_steps;
};
extern const struct memprof_sample_layout memprof_sample_layout;

struct memprof_layout {
    /* The debugger's script reads these two. */
    uint8_t *capture;
    uintptr_t capture_bytes;
    /* The Thumb-2 probes load these three at once. */
    struct memprof_call_count *arcs;
    uintptr_t arc_mask; /* four times the highest index */
    struct memprof_frame *volatile *top;
    const struct memprof_sample_layout *sampling; /* for the debugger's script; may be null */

    struct memprof_header *header;
    uint32_t *events; /* the count of bytes in use, then the bytes */
    struct memprof_frame *frames;
    uint32_t event_bytes;
    uint16_t max_frames;

#if !MEMPROF_MINIMAL
    uint16_t path_mask, block_mask;
    uint16_t max_paths, max_blocks, max_totals, name_bytes, peak_frames;
    uint8_t max_contexts, max_heaps, max_markers, timeline_buckets;
    uint32_t max_arcs, max_arcs_and_carries;

    void (*mark_failure)(const struct memprof_context *context, unsigned path); /* may be null */
    const struct memprof_table_size *tables; /* in the capture's order; kind 0 ends them */
    char *names;
    struct memprof_module *module;
    uint32_t *context_records;
    struct memprof_heap *heaps;
    struct memprof_marker *markers;
    struct memprof_short_path *paths;
    struct memprof_totals *totals; /* first one for each heap, for what finds no room */
    memprof_count *sizes;
    struct memprof_timeline *timeline;

    struct memprof_context *contexts;
    struct memprof_allocator_call **open_calls; /* max_heaps for each context */
    const char **heap_literals;                 /* what each declared heap's probes call it */
    uint32_t *failure_hashes;                   /* with events: of each marker's path */
    struct memprof_live_block *blocks, **block_buckets;
    uint16_t *path_buckets;
    uint16_t *next_totals; /* of the same path */
    uint8_t *piece;
#endif
};

extern const struct memprof_layout memprof_layout;

#endif
