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
#include <memprof/room.h>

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
struct memprof_painted_stack {
    uint32_t *floor; /* null if it is not painted */
    uint32_t paint;
    uint16_t words;
    uint8_t has_heap; /* which may grow into it */
};

struct memprof_context {
    uintptr_t interrupt; /* its number, or 0 */
#if !MEMPROF_MINIMAL
    /* Thumb's short instructions reach only the small fields that come early. */
    uint16_t index;
    uint16_t root; /* the path that its others extend */
    uint16_t tag_depth;
    uint8_t nesting; /* 1 for an interrupt of a task, and so on; 0 if it is not being served */
    struct memprof_short_context record;
    struct memprof_painted_stack stack;
    uint16_t tags[MEMPROF_DEEPEST_TAG];
    struct memprof_context *next;
    struct memprof_allocator_call *open_call; /* the innermost that has not ended, or null */
    struct memprof_allocator_call *calls;     /* all its records of calls, open or not */
    struct memprof_frame *top;                /* while another is running */
    struct memprof_frame *overflow;           /* its last, if that stands for all deeper ones */
    struct memprof_latest_blocks latest;
    uintptr_t stack_base;
    struct memprof_chunk *slab; /* where the record was last published */
    const void *task;
    struct memprof_traced_context *traced;
    struct memprof_frame first;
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

/* Whole records of every table that changes. */
enum { MEMPROF_PIECE_BYTES = 4 * sizeof(struct memprof_totals) };

/* The recorder is that of totals or of events. The first call adds its tables. The others are the
   two ends of an allocator's call, of which the second returns RESULT. */
#define MEMPROF_DECLARE_RECORDER_(name)                                                            \
    void memprof_##name##_start(void);                                                             \
    void memprof_##name##_begin(struct memprof_allocator_call *call);                              \
    void *memprof_##name##_end(void *result, struct memprof_allocator_call *call);
MEMPROF_DECLARE_RECORDER_(recorder)
MEMPROF_DECLARE_RECORDER_(totals)
MEMPROF_DECLARE_RECORDER_(events)

/* The section's name makes a link map show these as the runtime's. */
#define MEMPROF_BINDING_ MEMPROF_UNPROBED __attribute__((section(".text.memprof_layout")))
#define MEMPROF_BIND_RECORDER_(name, strength)                                                     \
    strength MEMPROF_BINDING_ void memprof_recorder_start(void)                                    \
    {                                                                                              \
        memprof_##name##_start();                                                                  \
    }                                                                                              \
    strength MEMPROF_BINDING_ void memprof_recorder_begin(struct memprof_allocator_call *call)     \
    {                                                                                              \
        memprof_##name##_begin(call);                                                              \
    }                                                                                              \
    strength MEMPROF_BINDING_ void *memprof_recorder_end(void *result,                             \
                                                         struct memprof_allocator_call *call)      \
    {                                                                                              \
        return memprof_##name##_end(result, call);                                                 \
    }

extern const struct memprof_trace_room {
    uint32_t blocks, block_bytes;
} memprof_mode_trace_needs_MEMPROF_TRACE_BYTES;

/* How the capture begins. The arcs follow, then the recorder's tables and the trace, then slabs.
   Private records grow down to meet those. Above them are the recorder's stack and a last chunk. */
struct memprof_first_tables {
    struct memprof_chunk header_chunk;
    struct memprof_header header;
    struct memprof_chunk module_chunk;
    struct memprof_module module;
    struct memprof_chunk room_chunk;
    struct memprof_room room;
    struct memprof_chunk arcs_chunk;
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
#if MEMPROF_MINIMAL
    struct memprof_frame *frames;
    uint32_t event_bytes;
    uint16_t max_frames;
#else
    uint8_t *stack; /* the top of the recorder's own, or null */
    uint32_t ram_bytes;
    uint16_t bucket_mask; /* of paths and of totals */
    uint16_t slab_bytes;  /* without its frame */
#endif
};

extern const struct memprof_layout memprof_layout;

#endif
