/* SPDX-License-Identifier: 0BSD */
/* A strand is a thread or a fiber: whatever has a shadow stack of its own. Only
   the code running on it touches its fields, unless a comment says otherwise. */
#ifndef MEMPROF_STRAND_H
#define MEMPROF_STRAND_H

#include "counters.h"
#include "hash.h"
#include "sampling.h"
#include "storage.h"
#include "thread_state.h"

#include <memprof/abi.h>

/* A path, as its strand knows it. */
struct memprof_node {
    _Alignas(16) struct memprof_link link; /* the parent node with a kind in its low bits; a key */
    struct memprof_totals *totals;         /* null until something is counted here */
    uint32_t path;
    uint64_t hash; /* of all its keys, from the root */
};

/* See paths.h. */
struct memprof_shortcut {
    uint64_t hash;
    uint32_t totals;
};

/* A sample names its strand in 16 bits. */
enum { MEMPROF_MOST_STRANDS = UINT16_MAX };
enum { MEMPROF_MOST_TAGS = 64, MEMPROF_SHORTCUT_BITS = 12 };

struct memprof_strand {
    struct memprof_context *probes;
    /* A stack address in the outermost call to the system heap, or 0. */
    uintptr_t in_allocator;
    /* Paths or totals are being changed: a signal handler must keep off. */
    volatile bool recording;
    /* A signal handler runs, and its thread was inside the system heap. */
    bool interrupts_allocator;
    bool overflowed; /* the shadow stack has been full */
    uint32_t index;
    size_t tag_depth;
    const void *latest_block, *latest_pool_block;
    memprof_count *sizes;
    struct memprof_hash nodes, arcs;

    /* timeline.c */
    intptr_t until_tick, tick_interval;
    uint64_t latest_tick;

    /* rooms.c. Other threads take the room back under room_lock. */
    memprof_spin_lock room_lock;
    atomic_bool borrows;
    memprof_count room;
    unsigned calm_updates, shortages_seen;
    struct memprof_strand *next_borrower;

    /* stack.c */
    uintptr_t stack_base;                 /* the top of the outermost probed frame */
    uintptr_t stack_floor, stack_ceiling; /* 0 until needed */
    struct memprof_slot *limits_end;      /* slots from here on have no stack limit yet */
    unsigned outermost_pushes;
    volatile bool noting_stack;

    struct memprof_allocator_call *allocator_calls; /* innermost first */
    struct memprof_context_record *record;
    struct memprof_counters counters;
    struct memprof_table slots, stack_peak;
    struct memprof_arena arena;
    struct memprof_node root;
    /* Shortcuts by whole path, once there are too many paths for those below. */
    struct memprof_shortcut *far_shortcuts;
    size_t far_shortcut_count;
    uint32_t tags[MEMPROF_MOST_TAGS];
    struct memprof_sampler sampler;
    struct memprof_strand_trace *trace; /* null until it makes a timed call */

    /* Under the lock. */
    struct memprof_strand *next, *next_ended;
    int thread; /* 0 for a fiber */
    bool is_free, is_abandoned, is_offered, is_in_crowd;

    /* Last, so that only the pages in use are ever touched. */
    struct memprof_shortcut shortcuts[];
};

MEMPROF_EXPORT extern __thread struct memprof_thread MEMPROF_ABI(thread);
/* Never null: a thread starts with memprof_no_strand, which sends every probe
   and hook down its slow path. */
extern __thread struct memprof_strand *memprof_strand MEMPROF_HIDDEN;
extern struct memprof_strand memprof_no_strand MEMPROF_HIDDEN;
/* All of them, newest first; none is ever removed. */
extern struct memprof_strand *memprof_strands MEMPROF_HIDDEN;

void memprof_strands_start(void);
struct memprof_strand *memprof_strand_attach(void);

/* The running strand, or null if there can be none. Starts the runtime if need be. */
MEMPROF_INLINE struct memprof_strand *memprof_strand_here(void)
{
    struct memprof_strand *strand = memprof_strand;
    return likely(strand != &memprof_no_strand) ? strand : memprof_strand_attach();
}

/* The slot before the first is a guard that ends every walk down. */
MEMPROF_INLINE struct memprof_slot *memprof_first_slot(const struct memprof_strand *strand)
{
    return (struct memprof_slot *)strand->slots.base;
}

/* Makes more slots usable. */
bool memprof_strand_add_slots(struct memprof_strand *strand);

/* For fibers. Null if there can be no more. */
struct memprof_strand *memprof_strand_create(enum memprof_context_kind kind, const char *name);
void memprof_strand_release(struct memprof_strand *strand);
/* Null goes back to the thread's own. */
void memprof_strand_switch(struct memprof_strand *strand);

/* For the holder of the lock. */
/* The calling thread's own, made if need be; or null. */
struct memprof_strand *memprof_thread_strand(void);
void memprof_strands_after_fork(void);
/* Gives back the address space of the strands' tables, but for this share of it. */
void memprof_strands_shrink(size_t divisor);
/* THREAD is the kernel's number. */
void memprof_strands_rename(int thread, const char *name);
/* Takes down the names of the threads. True if no other is left. */
bool memprof_strands_finish(void);
/* The thread's next probe or hook goes through memprof_strand_attach. */
void memprof_strand_detach(void);

#endif
