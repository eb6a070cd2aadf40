/* SPDX-License-Identifier: 0BSD */
#include "heap/quotas.h"

#include "heap/heap.h"

enum { CALM_UPDATES_FOR_QUOTA = 64, AMPLE_HEADROOM = 64 << 10, QUOTA_SHARE = 16 };

static const char multi_threaded = 0;
const char *memprof_single_threaded = &multi_threaded;
struct memprof_heap *memprof_system_heap;

static bool grants_quotas;
static struct {
    _Alignas(64) memprof_spin_lock lock;
    struct memprof_context *quota_holders;
    unsigned shortages;
} shared;

void memprof_quotas_start(bool may_grant)
{
    grants_quotas = may_grant;
    if (may_grant)
        memprof_single_threaded = memprof_libc_single_threaded();
}

void memprof_heap_lock(const struct memprof_context *context)
{
    memprof_spin_acquire(&shared.lock, context);
}

void memprof_heap_unlock(void)
{
    memprof_spin_release(&shared.lock);
}

static void return_quota(struct memprof_context *context)
{
    memprof_system_heap->headroom += context->quota;
    context->quota = 0;
}

void memprof_quotas_reclaim(void)
{
    for (struct memprof_context *context = shared.quota_holders; context;
         context = context->next_quota_holder) {
        memprof_spin_acquire(&context->quota_lock, &shared);
        return_quota(context);
        atomic_store_explicit(&context->has_quota, false, memory_order_relaxed);
        memprof_spin_release(&context->quota_lock);
    }
    shared.quota_holders = NULL;
    shared.shortages++;
}

memprof_count memprof_live_bytes(void)
{
    memprof_count headroom = memprof_system_heap->headroom, peak = memprof_system_heap->peak_bytes;
    for (struct memprof_context *context = shared.quota_holders; context;
         context = context->next_quota_holder)
        headroom += *(const volatile memprof_count *)&context->quota;
    return headroom < peak ? peak - headroom : 0;
}

memprof_count *memprof_headroom_open_shared(struct memprof_context *context, memprof_count needed)
{
    memprof_heap_lock(context);
    return_quota(context);
    if (needed > memprof_system_heap->headroom)
        memprof_quotas_reclaim();
    return &memprof_system_heap->headroom;
}

static void grant_quota(struct memprof_context *context)
{
    /* Quotas must stay visible even if libc finds itself alone again. */
    if (memprof_single_threaded != &multi_threaded)
        memprof_fast_path_enabled = memprof_single_threaded = &multi_threaded;
    context->next_quota_holder = shared.quota_holders;
    shared.quota_holders = context;
    atomic_store_explicit(&context->has_quota, true, memory_order_relaxed);
}

void memprof_headroom_close_shared(struct memprof_context *context)
{
    if (context->shortages_seen != shared.shortages) {
        context->shortages_seen = shared.shortages;
        context->calm_updates = 0;
    } else if (!context->has_quota) {
        if (grants_quotas && ++context->calm_updates >= CALM_UPDATES_FOR_QUOTA)
            grant_quota(context);
    } else if (memprof_system_heap->headroom >= AMPLE_HEADROOM) {
        context->quota = memprof_system_heap->headroom / QUOTA_SHARE;
        memprof_system_heap->headroom -= context->quota;
    }
    memprof_heap_unlock();
}

void memprof_quotas_after_fork(const struct memprof_context *forking)
{
    if (shared.lock != forking)
        memprof_heap_unlock();
    for (struct memprof_context *context = memprof_contexts; context; context = context->next) {
        return_quota(context);
        atomic_store_explicit(&context->has_quota, false, memory_order_relaxed);
        memprof_spin_release(&context->quota_lock);
    }
    shared.quota_holders = NULL;
}

void memprof_headroom_abandon(struct memprof_context *context)
{
    if (context->quota_lock == context)
        memprof_spin_release(&context->quota_lock);
    if (shared.lock == context)
        memprof_heap_unlock();
}
