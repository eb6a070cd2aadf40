/* SPDX-License-Identifier: 0BSD */
/* A context is a thread or a fiber: whatever has paths and totals of its own. Only
   the code running on it touches its fields, unless a comment says otherwise. */
#ifndef MEMPROF_THREAD_CONTEXT_H
#define MEMPROF_THREAD_CONTEXT_H

#include "capture/storage.h"
#include "containers/hash.h"
#include "thread/counters.h"
#include "thread/sampler_state.h"
#include "thread/stack_state.h"
#include "thread/thread_state.h"
#include "thread/walk.h"

#include <memprof/abi.h>
#include <memprof/core.h>

/* A node of the calling-context tree: a path, as its context knows it. */
struct memprof_cct_node {
    _Alignas(16) struct memprof_link link; /* the parent node with a kind in its low bits; a key */
    struct memprof_totals *totals;         /* null until something is counted here */
    uint32_t path;
    uint32_t number; /* by which frame records know it, or 0 */
    uint64_t hash;   /* of all its keys, from the root */
};

/* See record/paths.h. */
struct memprof_path_cache_entry {
    uint64_t hash;
    union {
        struct {
            uint32_t number;     /* of totals, or of a node */
            uint32_t gap_frames; /* see record/paths.c */
        };
        uint64_t layout; /* of a gap: see unwind/gaps.h */
    };
};

/* The call on the system heap that a context has entered, once it has left the fast path. Here it
   takes no room on the program's stack, and its work can move to another stack. */
struct memprof_heap_call {
    struct memprof_caller caller;
    struct memprof_cct_node *path; /* if that is known already; otherwise CALLER and HASH tell */
    uint64_t hash;                 /* of the records */
    size_t filled, spacing;        /* see memprof_heap_allocated */
};

/* A sample names its context in 16 bits. */
enum { MEMPROF_MOST_CONTEXTS = UINT16_MAX };
enum { MEMPROF_MOST_TAGS = 64, MEMPROF_PATH_CACHE_BITS = 12 };

struct memprof_context {
    struct memprof_stack_bounds stack; /* zeros for a task */
    /* A stack address in the outermost call to the system heap, or 0. */
    uintptr_t in_allocator;
    /* Paths or totals are being changed: a signal handler must keep off. */
    volatile bool recording;
    /* A signal handler runs, and its thread was inside the system heap. */
    bool interrupts_allocator;
    bool has_deferred_signals; /* see heap/deferred_signals.h */
    bool has_strays;           /* see met_stray in thread/walk.h */
    uint32_t index;
    size_t tag_depth;
    struct memprof_latest_blocks latest;
    memprof_count *sizes;
    struct memprof_hash nodes, arcs;

    struct memprof_heap_call heap_call;

    /* heap/timeline.c */
    intptr_t until_tick, tick_interval;
    uint64_t latest_tick;

    /* heap/quotas.c. Other threads take the room back once it is not in use. */
    atomic_bool uses_quota;
    atomic_uchar quota_kind;
    memprof_count quota;
    unsigned calm_updates, shortages_seen;
    struct memprof_context *next_quota_holder;
    unsigned long deferred_signals[MEMPROF_MASK_SIZE / sizeof(long)];

    /* thread/stack.c */
    uintptr_t stack_limit;
    uintptr_t stack_base,
        peak_base; /* the top of the outermost probed frame, now and at the peak */
    uintptr_t outermost_place;
    unsigned outermost_moves;
    struct memprof_new_frame new_frame;
    struct memprof_walk peak_walk;
    uintptr_t peak_link; /* the one that it followed last */
    volatile bool noting_stack;

    /* The state of the thread that runs it, which then has the top. Others may read these. */
    _Atomic(const struct memprof_thread *) running_in;
    uintptr_t top;
    uintptr_t top_on_old_stack; /* in the child of clone */
    struct {
        struct memprof_hooked_frame *frames;
        uint32_t count, capacity;
    } hooked;

    /* The declared heap that it named last, while no library has been unloaded. */
    struct {
        const char *name;
        uint32_t index, unloads;
    } latest_pool;
    struct memprof_allocator_call *allocator_calls; /* innermost first */
    struct memprof_context_record *record;
    struct memprof_counters counters;
    struct memprof_table stack_peak;
    struct memprof_arena arena;
    struct memprof_cct_node root;
    /* A path cache by whole path and by second key, once the one below is too small. */
    struct memprof_path_cache_entry *whole_path_cache;
    size_t whole_path_cache_size;
    uint32_t tags[MEMPROF_MOST_TAGS];
    unsigned path_hits, ticks; /* each counts towards the next walk */
    struct memprof_walk path_walk;
    struct memprof_frame_list frames;
    struct memprof_sampler sampler;
    struct memprof_context_trace *trace; /* null until it makes a timed call */

    /* Under the lock. */
    struct memprof_stack_use_state stack_use;
    struct memprof_context *next, *next_ended;
    int thread; /* 0 for a fiber */
    bool is_free, is_abandoned, is_offered, is_overflow;

    /* Last, so that only the pages in use are ever touched. */
    struct memprof_path_cache_entry path_cache[];
};

/* Never null: a thread starts with memprof_no_context, which sends every probe
   and interceptor down its slow path. */
extern __thread struct memprof_context *memprof_running_context MEMPROF_HIDDEN;
extern struct memprof_context memprof_no_context MEMPROF_HIDDEN;
/* All of them, newest first; none is ever removed. */
extern _Atomic(struct memprof_context *) memprof_contexts MEMPROF_HIDDEN;
#define FOR_EACH_CONTEXT(context)                                                                  \
    for (struct memprof_context *context = memprof_contexts; context; (context) = (context)->next)

MEMPROF_INLINE bool memprof_stack_holds(const struct memprof_context *context, uintptr_t address)
{
    return address >= context->stack.floor && address < context->stack.ceiling;
}

/* What higher layers do at a context's turning points. bind/start.c fills it in. */
extern const struct memprof_context_observer {
    bool (*start_runtime)(void); /* false if it cannot run */
    void (*thread_begins)(void), (*thread_counts_calls)(void), (*thread_ends)(void);
    void (*function_begins)(void); /* for the first time */
    void (*before_switch)(void), (*after_switch)(void);
    bool (*find_module)(uintptr_t address, struct dl_phdr_info *module); /* for unwind/ */
} memprof_context_observer MEMPROF_HIDDEN;

void memprof_contexts_start(void);
struct memprof_context *memprof_context_attach(void);

/* The running context, or null if there can be none. Starts the runtime if need be. */
MEMPROF_INLINE struct memprof_context *memprof_context_here(void)
{
    struct memprof_context *context = memprof_running_context;
    return likely(context != &memprof_no_context) ? context : memprof_context_attach();
}

/* For fibers. Null if there can be no more. */
struct memprof_context *memprof_context_create(enum memprof_context_kind kind, const char *name);
void memprof_context_release(struct memprof_context *context);
/* Null goes back to the thread's own. */
void memprof_context_switch(struct memprof_context *context);

/* For the holder of the lock. */
/* The calling thread's own, made if need be; or null. */
struct memprof_context *memprof_thread_context(void);
/* Abandons those that cannot run in the child, and starts the others' counts again. */
void memprof_contexts_after_fork(void);
/* Whether its thread is gone, or it was released. */
bool memprof_context_is_over(const struct memprof_context *context);
/* Gives back the address space of the contexts' tables, but for this share of it. */
void memprof_contexts_shrink(size_t divisor);
/* THREAD is the kernel's number. */
void memprof_contexts_rename(int thread, const char *name);
/* Takes down the names of the threads. True if no other is left. */
bool memprof_contexts_finish(void);
/* The thread's next probe or interceptor goes through memprof_context_attach. */
void memprof_context_detach(void);

#endif
