/* SPDX-License-Identifier: 0BSD */
#include "record/arcs.h"

#include "record/modules.h"
#include "record/probes.h"
#include "sys/runtime_stack.h"
#include "thread/stack.h"

struct arc {
    /* Indirect: the site and the target. Callback: the site plus CALLBACK, and the callee's
       counters. */
    struct memprof_link link;
    memprof_count *calls;
};

/* Two of an indirect site's counters. */
struct remembered {
    _Alignas(MEMPROF_COUNTER_SIZE) uintptr_t target;
    _Alignas(MEMPROF_COUNTER_SIZE) memprof_count *calls;
};

static struct memprof_table arcs = {.kind = MEMPROF_ARCS, .capacity = 512 << 20};

enum { CALLBACK = 1 };

static uintptr_t add_arc(uintptr_t site, uintptr_t target)
{
    struct memprof_context *context = memprof_running_context;
    struct memprof_arc wanted = {
        {memprof_counter_offset((char *)site), 0, MEMPROF_KEY_SITE},
        site & CALLBACK ? (struct memprof_frame_key){memprof_counter_offset((char *)target), 0,
                                                     MEMPROF_KEY_SITE}
                        : memprof_address_key(target, MEMPROF_KEY_FUNCTION),
        site & CALLBACK ? MEMPROF_ARC_CALLBACK : MEMPROF_ARC_INDIRECT,
        context->index,
        0};
    memprof_lock();
    struct arc *arc = memprof_hash_find(&context->arcs, site, target);
    struct memprof_arc *record = arc ? NULL : memprof_table_append(&arcs, sizeof *record);
    if (record && (arc = memprof_arena_take(&memprof_common_arena, sizeof *arc))) {
        *record = wanted;
        *arc = (struct arc){{site, target, NULL}, &record->calls};
        memprof_hash_insert(&context->arcs, &memprof_common_arena, &arc->link);
    }
    memprof_unlock();
    if (!arc)
        memprof_lose(MEMPROF_LOST_CALLS);
    return (uintptr_t)arc;
}

static const struct arc *find_or_add_arc(uintptr_t site, uintptr_t target)
{
    const struct arc *arc = memprof_hash_find(&memprof_running_context->arcs, site, target);
    return arc || memprof_holds_lock() || memprof_running_context == &memprof_no_context
               ? arc
               : (const struct arc *)memprof_on_runtime_stack(add_arc, site, target);
}

MEMPROF_INLINE void put(volatile struct remembered *place, uintptr_t target, memprof_count *calls)
{
    place->target = 0;
    place->calls = calls;
    place->target = target;
}

MEMPROF_INLINE void remember(char *site, const struct arc *arc)
{
    volatile struct remembered *places = (struct remembered *)site;
    for (size_t i = MEMPROF_REMEMBERED_TARGETS - 1; i > 0; i--)
        put(&places[i], places[i - 1].target, places[i - 1].calls);
    put(places, arc->link.second, arc->calls);
}

MEMPROF_QUICK uintptr_t memprof_indirect_quickly(char *site, uintptr_t target)
{
    /* Targets that take turns would otherwise all miss. */
    enum { MISSES_TO_BE_REMEMBERED = 16 };
    if (unlikely(memprof_is_spilled(site)))
        return 1;
    const struct arc *arc =
        memprof_hash_find(&memprof_running_context->arcs, (uintptr_t)site, target);
    if (unlikely(!arc))
        return 0;
    memprof_arch_count(*arc->calls);
    if (unlikely(*arc->calls % MISSES_TO_BE_REMEMBERED == 0))
        remember(site, arc);
    return 1;
}

MEMPROF_EXPORT void MEMPROF_ABI(indirect)(char *site, uintptr_t target)
{
    if (likely(memprof_indirect_quickly(site, target)))
        return;
    const struct arc *arc = find_or_add_arc((uintptr_t)site, target);
    if (!arc)
        return;
    memprof_arch_count(*arc->calls);
    remember(site, arc);
}

MEMPROF_INLINE uintptr_t calling_site(const struct memprof_frame_record *record)
{
    return memprof_site_identity(record, record->site & MEMPROF_RECORD_SITE_MASK) + CALLBACK;
}

/* A library may call a thread back from deep down before its own code runs. So this many moves of a
   context's outermost frame are followed, and then those that come with a new function. */
MEMPROF_INLINE void follow_outermost_frame(struct memprof_context *context, uintptr_t place)
{
    enum { MOST_MOVES = 1000 };
    if (place != context->outermost_place && context->outermost_moves < MOST_MOVES &&
        context != &memprof_no_context) {
        context->outermost_place = place;
        context->outermost_moves++;
        memprof_stack_doubt(context);
    }
}

/* Only a record that a walk has believed can have an arc. */
MEMPROF_QUICK uintptr_t memprof_callback_quickly(char *counters, uintptr_t link)
{
    if (unlikely(memprof_is_spilled(counters)))
        return 1;
    struct memprof_context *context = memprof_running_context;
    uintptr_t address = memprof_link_address(link), here = (uintptr_t)__builtin_dwarf_cfa();
    if (unlikely(!address)) {
        follow_outermost_frame(context, here);
        return 1;
    }
    if (unlikely(address < here || address > memprof_last_safe_record(context, here) ||
                 link & MEMPROF_LINK_HOOKED))
        return 0;
    const struct arc *arc = memprof_hash_find(
        &context->arcs, calling_site((const struct memprof_frame_record *)address),
        (uintptr_t)counters);
    if (likely(arc))
        memprof_arch_count(*arc->calls);
    return (uintptr_t)arc;
}

static MEMPROF_NOINLINE uintptr_t count_callback(uintptr_t counters, uintptr_t link)
{
    struct memprof_context *context = memprof_running_context;
    struct memprof_walk walk;
    memprof_walk_begin(&walk, context, link,
                       memprof_holds_lock() ? memprof_stack_left_at : (uintptr_t)&walk);
    if (!memprof_walk_step(&walk, context) || memprof_is_spilled(walk.record->counters))
        return 0;
    uintptr_t site = calling_site(walk.record);
    const struct arc *arc = memprof_hash_find(&context->arcs, site, counters);
    if (arc || (arc = (const struct arc *)memprof_on_runtime_stack(add_arc, site, counters)))
        memprof_arch_count(*arc->calls);
    return 0;
}

/* A function that is known by hooks, or one on an unknown stack, may come here at every callback.
 */
MEMPROF_EXPORT void MEMPROF_ABI(callback)(char *counters, uintptr_t link)
{
    if (likely(memprof_callback_quickly(counters, link)) ||
        memprof_running_context == &memprof_no_context || memprof_holds_lock())
        return;
    if (link & MEMPROF_LINK_HOOKED || memprof_running_context->has_strays)
        count_callback((uintptr_t)counters, link);
    else
        memprof_on_runtime_stack(count_callback, (uintptr_t)counters, link);
}

void memprof_arcs_forget(uintptr_t start, uintptr_t end)
{
    FOR_EACH_CONTEXT (context) {
        for (struct arc *arc = memprof_hash_next(&context->arcs, NULL), *next; arc; arc = next) {
            next = memprof_hash_next(&context->arcs, &arc->link);
            if (arc->link.second < start || arc->link.second >= end)
                continue;
            memprof_hash_take(&context->arcs, arc->link.first, arc->link.second);
            struct remembered *places = (struct remembered *)arc->link.first;
            for (size_t i = 0; i < MEMPROF_REMEMBERED_TARGETS; i++)
                __atomic_compare_exchange_n(&places[i].target, &(uintptr_t){arc->link.second}, 0,
                                            false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
        }
    }
}

void memprof_arcs_grow_ahead(void)
{
    memprof_table_grow_ahead(&arcs);
}
