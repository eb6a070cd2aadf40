/* SPDX-License-Identifier: 0BSD */
#include "heap/quotas.h"

#include "sys/runtime_stack.h"

#include <linux/membarrier.h>

enum { CALM_UPDATES_FOR_QUOTA = 256, AMPLE_HEADROOM = 64 << 10, QUOTA_SHARE = 16 };

static const char multi_threaded = 0;
const char *memprof_single_threaded = &multi_threaded;
struct memprof_heap *memprof_system_heap;

atomic_bool memprof_quotas_need_fence = true;

static bool grants_quotas;
static struct {
    _Alignas(64) memprof_spin_lock lock;
    struct memprof_context *quota_holders;
    unsigned shortages;
    const struct memprof_context *latest_updater;
    unsigned lone_updates; /* of that one, in a row */
    unsigned takeovers;    /* how often another had to take the whole headroom back */
} shared;

void memprof_quotas_start(bool may_grant)
{
    grants_quotas = may_grant;
    if (may_grant)
        memprof_single_threaded = memprof_libc_single_threaded();
    /* Once there are threads, this takes milliseconds. */
    if (may_grant && syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0)
        memprof_quotas_need_fence = false;
}

void memprof_heap_lock(const struct memprof_context *context)
{
    memprof_spin_acquire(&shared.lock, context);
}

void memprof_heap_unlock(void)
{
    memprof_spin_release(&shared.lock);
    memprof_take_any_signals(memprof_running_context);
}

bool memprof_holds_up_others(const struct memprof_context *context)
{
    return (context->uses_quota || shared.lock == context) && !memprof_is_single_threaded();
}

static void return_quota(struct memprof_context *context)
{
    memprof_system_heap->headroom += context->quota;
    context->quota = 0;
}

static uintptr_t put_barrier_on_threads(MEMPROF_UNUSED uintptr_t first,
                                        MEMPROF_UNUSED uintptr_t second)
{
    /* A filter that the runtime did not see come may refuse. Any system call outlasts a store. */
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0)
        memprof_quotas_need_fence = true;
    return 0;
}

static uintptr_t await_update(uintptr_t holder, MEMPROF_UNUSED uintptr_t second)
{
    for (unsigned tries = 0; ((struct memprof_context *)holder)->uses_quota; tries++)
        memprof_back_off(tries);
    return 0;
}

/* The running context's own can be in use only under a signal handler, which cannot wait. */
void memprof_quotas_reclaim(void)
{
    const struct memprof_context *own = memprof_running_context;
    struct memprof_context *context;
    bool has_others = false;
    for (context = shared.quota_holders; context; context = context->next_quota_holder) {
        context->quota_kind = MEMPROF_NO_QUOTA;
        has_others |= context != own;
    }
    if (has_others && !memprof_quotas_need_fence)
        memprof_on_runtime_stack(put_barrier_on_threads, 0, 0);
    for (context = shared.quota_holders; context; context = context->next_quota_holder) {
        if (context != own && context->uses_quota)
            memprof_on_runtime_stack(await_update, (uintptr_t)context, 0);
        return_quota(context);
    }
    shared.quota_holders = NULL;
    shared.shortages++;
}

void memprof_quotas_do_without_kernel(void)
{
    memprof_guard();
    if (!memprof_quotas_need_fence) {
        memprof_quotas_need_fence = true;
        put_barrier_on_threads(0, 0);
    }
    memprof_unguard();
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
    bool is_takeover =
        shared.quota_holders && shared.quota_holders->quota_kind == MEMPROF_WHOLE_HEADROOM;
    shared.takeovers += is_takeover;
    if (is_takeover || needed > memprof_system_heap->headroom)
        memprof_quotas_reclaim();
    return &memprof_system_heap->headroom;
}

static void grant_quota(struct memprof_context *context, unsigned char kind)
{
    /* Quotas must stay visible even if libc finds itself alone again. */
    if (memprof_single_threaded != &multi_threaded)
        memprof_single_threaded = &multi_threaded;
    context->next_quota_holder = shared.quota_holders;
    shared.quota_holders = context;
    atomic_store_explicit(&context->quota_kind, kind, memory_order_relaxed);
}

/* Threads that take turns must come to rest with a share each. */
static unsigned lone_updates_for_whole(void)
{
    enum { FEWEST = 128, MOST_DOUBLINGS = 5 };
    return FEWEST << MIN(shared.takeovers, MOST_DOUBLINGS);
}

void memprof_headroom_close_shared(struct memprof_context *context)
{
    shared.lone_updates = shared.latest_updater == context ? shared.lone_updates + 1 : 0;
    shared.latest_updater = context;
    if (grants_quotas && shared.lone_updates >= lone_updates_for_whole() && !shared.quota_holders) {
        context->quota = memprof_system_heap->headroom;
        memprof_system_heap->headroom = 0;
        grant_quota(context, MEMPROF_WHOLE_HEADROOM);
    } else if (context->shortages_seen != shared.shortages) {
        context->shortages_seen = shared.shortages;
        context->calm_updates = 0;
    } else if (context->quota_kind == MEMPROF_NO_QUOTA) {
        if (grants_quotas && ++context->calm_updates >= CALM_UPDATES_FOR_QUOTA)
            grant_quota(context, MEMPROF_SHARE_OF_HEADROOM);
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
    FOR_EACH_CONTEXT (context) {
        return_quota(context);
        context->quota_kind = MEMPROF_NO_QUOTA;
        memprof_quota_close(context);
    }
    shared.quota_holders = NULL;
}

void memprof_headroom_abandon(struct memprof_context *context)
{
    memprof_quota_close(context);
    if (shared.lock == context)
        memprof_heap_unlock();
}
