/* SPDX-License-Identifier: 0BSD */
/* Keeps the system heap's peak exact without making threads share a cache line.

   The headroom below the peak (see ledger.h) is the heap's, under the heap lock. A
   context whose updates have left the peak alone for a while gets a quota: it keeps
   what it frees as headroom of its own, under a lock of its own. Whoever runs short
   takes every quota back, so the peak rises only when there is no headroom anywhere. */
#ifndef MEMPROF_HEAP_QUOTAS_H
#define MEMPROF_HEAP_QUOTAS_H

#include "thread/context.h"

extern struct memprof_heap *memprof_system_heap MEMPROF_HIDDEN;
/* Points to true while updates need no lock: one thread, and no events. */
extern const char *memprof_single_threaded MEMPROF_HIDDEN;

/* With MAY_GRANT false, every update holds the heap lock. */
void memprof_quotas_start(bool may_grant);

/* It comes before the lock of sys/system.h. */
void memprof_heap_lock(const struct memprof_context *context);
void memprof_heap_unlock(void);
/* For the holder of the heap lock. */
void memprof_quotas_reclaim(void);
memprof_count memprof_live_bytes(void);

memprof_count *memprof_headroom_open_shared(struct memprof_context *context, memprof_count needed);
void memprof_headroom_close_shared(struct memprof_context *context);

/* The ledger and the context's own totals may be changed between these two. */
MEMPROF_INLINE memprof_count *memprof_headroom_open(struct memprof_context *context,
                                                    memprof_count needed)
{
    if (*memprof_single_threaded)
        return &memprof_system_heap->headroom;
    if (likely(atomic_load_explicit(&context->has_quota, memory_order_relaxed))) {
        memprof_spin_acquire(&context->quota_lock, context);
        if (likely(atomic_load_explicit(&context->has_quota, memory_order_relaxed) &&
                   needed <= context->quota))
            return &context->quota;
        memprof_spin_release(&context->quota_lock);
    }
    return memprof_headroom_open_shared(context, needed);
}

MEMPROF_INLINE void memprof_headroom_close(struct memprof_context *context,
                                           const memprof_count *headroom)
{
    if (likely(headroom == &context->quota))
        memprof_spin_release(&context->quota_lock);
    else if (!*memprof_single_threaded)
        memprof_headroom_close_shared(context);
}

/* In a new child. A handler that forks in the middle of an update cannot wait for other threads to
   finish theirs, so they may have left locks held. */
void memprof_quotas_after_fork(const struct memprof_context *forking);

/* A signal handler jumped out of an update. */
void memprof_headroom_abandon(struct memprof_context *context);

#endif
