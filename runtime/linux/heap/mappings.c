/* SPDX-License-Identifier: 0BSD */
#include "heap/mappings.h"

#include "heap/inheritance.h"
#include "heap/pools.h"
#include "heap/quotas.h"
#include "sys/proc.h"
#include "sys/runtime_stack.h"

static _Atomic uint32_t heap;

/* A signal handler may have interrupted an update. */
static bool may_count(const struct memprof_context *context)
{
    return context == &memprof_no_context ||
           (!context->recording && !context->interrupts_allocator);
}

struct memprof_totals *memprof_mapping_totals(struct memprof_caller caller)
{
    if (memprof_is_paused)
        return NULL;
    struct memprof_context *context = memprof_context_here();
    struct memprof_totals *totals = NULL;
    if (context && heap == 0)
        heap = memprof_pool_named(MEMPROF_MMAP_HEAP);
    if (context && may_count(context) && heap != 0) {
        memprof_set_recording(context, true);
        memprof_begin_history_if_due(context);
        struct memprof_cct_node *path = memprof_path_here(context, caller),
                                *in_heap =
                                    memprof_extend_path(context, path, MEMPROF_KEY_HEAP, heap);
        totals = in_heap != path ? memprof_totals_of(context, in_heap) : NULL;
        memprof_set_recording(context, false);
    }
    if (!totals)
        memprof_lose(MEMPROF_LOST_BLOCKS);
    return totals;
}

static void count(enum memprof_event event, const struct memprof_region *region, size_t size)
{
    if (!region->totals || region->is_reservation)
        return;
    if (!may_count(memprof_running_context))
        memprof_lose(MEMPROF_LOST_BLOCKS);
    else
        memprof_pool_count(memprof_running_context, heap, event, region->totals, region->start,
                           size);
}

static void add(struct memprof_region region, uintptr_t start, uintptr_t end)
{
    region.start = start;
    region.end = end;
    if (start < end && memprof_region_add(&region))
        count(MEMPROF_EVENT_ALLOCATE, &region, end - start);
}

static void cut(const struct memprof_region *region, uintptr_t start, uintptr_t end)
{
    const struct memprof_region old = *region;
    start = MAX(start, old.start);
    end = MIN(end, old.end);
    memprof_region_remove(region);
    /* What is left of an inherited one stays inherited. */
    count(MEMPROF_EVENT_FREE, &old,
          old.totals && memprof_is_inherited(old.totals) ? end - start : old.end - old.start);
    add(old, old.start, start);
    add(old, end, old.end);
}

static void replace(struct memprof_region *region)
{
    struct memprof_region new = *region;
    const struct memprof_region *old = memprof_region_after(new.start);
    *region = old && old->start <= new.start ? *old : (struct memprof_region){0};
    /* Some allocators give pages back to the system by mapping over them, again and again. */
    if (new.kind == MEMPROF_ALLOCATOR_REGION && region->kind == new.kind && region->end >= new.end)
        return;
    /* A program may move the break a few bytes at a time. */
    const struct memprof_region *before = memprof_region_after(new.start - 1);
    if (new.kind == MEMPROF_BREAK_REGION && before && before->kind == new.kind &&
        before->end == new.start)
        new.start = (old = before)->start;
    for (; old && old->start < new.end; old = memprof_region_after(new.start))
        cut(old, new.start, new.end);
    if (new.kind != MEMPROF_NO_REGION)
        add(new, new.start, new.end);
}

static uintptr_t lock_and_replace(uintptr_t region, MEMPROF_UNUSED uintptr_t second)
{
    bool has_heap_lock = may_count(memprof_running_context);
    if (has_heap_lock)
        memprof_heap_lock(memprof_running_context);
    memprof_lock();
    replace((struct memprof_region *)region);
    memprof_unlock();
    if (has_heap_lock)
        memprof_heap_unlock();
    return 0;
}

void memprof_mappings_replace(struct memprof_region *region)
{
    if (region->start < region->end)
        memprof_on_runtime_stack(lock_and_replace, (uintptr_t)region, 0);
    else
        *region = (struct memprof_region){0};
}

void memprof_mappings_add_stack(uintptr_t end, size_t size)
{
    uintptr_t start = end - memprof_whole_pages(size);
    const struct memprof_region *old;
    memprof_lock();
    while ((old = memprof_region_after(start)) && old->start < end &&
           old->kind == MEMPROF_STACK_REGION)
        memprof_region_remove(old);
    if (!old || old->start >= end)
        add((struct memprof_region){.kind = MEMPROF_STACK_REGION}, start, end);
    memprof_unlock();
}

static struct memprof_region ask_kernel(uintptr_t address)
{
    struct memprof_mapping mapping;
    if (!memprof_find_mapping(address, &mapping))
        return (struct memprof_region){.start = address, .end = address + 1};
    return (struct memprof_region){
        .start = mapping.start, .end = mapping.end, .is_shared = mapping.rights[3] == 's'};
}

static uintptr_t is_shared(uintptr_t address)
{
    /* No interceptor sees shmat. The kernel's answers are kept for a moment, as they are slow. */
    enum { ANSWERS = 16 };
    static struct memprof_region *answers;
    static uint64_t answered_at;
    static unsigned count;
    const struct memprof_region *region = memprof_region_after(address);
    if (!region || region->start > address || region->kind == MEMPROF_STACK_REGION) {
        if (!answers)
            answers = memprof_arena_take(&memprof_common_arena, ANSWERS * sizeof *answers);
        if (count == ANSWERS || answered_at != memprof_coarse_clock())
            count = 0;
        answered_at = memprof_coarse_clock();
        unsigned i = 0;
        while (i < count && (address < answers[i].start || address >= answers[i].end))
            i++;
        if (answers && i == count)
            answers[count++] = ask_kernel(address);
        region = answers ? &answers[i] : NULL;
    }
    return region && region->is_shared;
}

bool memprof_is_shared_memory(uintptr_t address)
{
    return memprof_under_lock(is_shared, address);
}
