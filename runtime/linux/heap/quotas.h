/* SPDX-License-Identifier: 0BSD */
/* Keeps the system heap's peak exact without making threads share a cache line.

   The headroom below the peak (see ledger.h) is the heap's, under the heap lock. A
   context whose updates have left the peak alone for a while gets a quota: it keeps
   what it frees as headroom of its own. Whoever runs short takes every quota back, so the peak
   rises only when there is no headroom anywhere. A context that has long been the only one at work
   gets all the headroom, and may raise the peak itself.

   A quota is used with no atomic instruction. Whoever takes it back has the kernel put a barrier
   on the other threads instead. */
#ifndef MEMPROF_HEAP_QUOTAS_H
#define MEMPROF_HEAP_QUOTAS_H

#include "heap/deferred_signals.h"

enum { MEMPROF_NO_QUOTA, MEMPROF_SHARE_OF_HEADROOM, MEMPROF_WHOLE_HEADROOM };

extern struct memprof_heap *memprof_system_heap MEMPROF_HIDDEN;
/* Points to true while updates need no lock: one thread, and no events. */
extern const char *memprof_single_threaded MEMPROF_HIDDEN;

/* With MAY_GRANT false, every update holds the heap lock. */
void memprof_quotas_start(bool may_grant);

/* Before a seccomp filter, which might forbid the kernel's barriers. */
void memprof_quotas_do_without_kernel(void);
extern atomic_bool memprof_quotas_need_fence MEMPROF_HIDDEN;

/* It comes before the lock of sys/system.h. */
void memprof_heap_lock(const struct memprof_context *context);
void memprof_heap_unlock(void);

/* Whether it has the heap lock or its quota in use: see heap/deferred_signals.h. */
bool memprof_holds_up_others(const struct memprof_context *context);

/* For the holder of the heap lock. */
void memprof_quotas_reclaim(void);
memprof_count memprof_live_bytes(void);

memprof_count *memprof_headroom_open_shared(struct memprof_context *context, memprof_count needed);
void memprof_headroom_close_shared(struct memprof_context *context);

MEMPROF_INLINE void memprof_quota_close(struct memprof_context *context)
{
    atomic_store_explicit(&context->uses_quota, false, memory_order_release);
}

/* False, and closed again, unless the context has a quota that covers NEEDED. */
MEMPROF_INLINE bool memprof_quota_open(struct memprof_context *context, memprof_count needed)
{
    atomic_store_explicit(&context->uses_quota, true, memory_order_relaxed);
    memprof_keep_order();
    if (unlikely(atomic_load_explicit(&memprof_quotas_need_fence, memory_order_relaxed)))
        atomic_thread_fence(memory_order_seq_cst);
    unsigned kind = atomic_load_explicit(&context->quota_kind, memory_order_acquire);
    if (likely(kind == MEMPROF_WHOLE_HEADROOM ||
               (kind != MEMPROF_NO_QUOTA && needed <= context->quota)))
        return true;
    memprof_quota_close(context);
    return false;
}

/* The ledger and the context's own totals may be changed between these two. */
MEMPROF_INLINE memprof_count *memprof_headroom_open(struct memprof_context *context,
                                                    memprof_count needed)
{
    if (*memprof_single_threaded)
        return &memprof_system_heap->headroom;
    return memprof_quota_open(context, needed) ? &context->quota
                                               : memprof_headroom_open_shared(context, needed);
}

MEMPROF_INLINE void memprof_headroom_close(struct memprof_context *context,
                                           const memprof_count *headroom)
{
    if (likely(headroom == &context->quota))
        memprof_quota_close(context);
    else if (!*memprof_single_threaded)
        memprof_headroom_close_shared(context);
    memprof_take_any_signals(context);
}

/* In a new child. A handler that forks in the middle of an update cannot wait for other threads to
   finish theirs, so they may have left locks held. */
void memprof_quotas_after_fork(const struct memprof_context *forking);

/* A signal handler jumped out of an update. */
void memprof_headroom_abandon(struct memprof_context *context);

#endif
