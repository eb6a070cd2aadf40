/* SPDX-License-Identifier: 0BSD */
#include "record/arcs.h"

#include "record/modules.h"
#include "record/probes.h"
#include "thread/stack.h"

struct arc {
    /* Indirect: the site and the target. Callback: the site with its EXTERNAL
       flag, and the callee's counters. */
    struct memprof_link link;
    memprof_count *calls;
};

/* Two of an indirect site's counters. */
struct remembered {
    _Alignas(MEMPROF_COUNTER_SIZE) uintptr_t target;
    _Alignas(MEMPROF_COUNTER_SIZE) memprof_count *calls;
};

static struct memprof_table arcs = {.kind = MEMPROF_ARCS, .capacity = 512 << 20};

static struct arc *add_arc(struct memprof_link key, enum memprof_arc_kind kind)
{
    struct memprof_context *context = memprof_running_context;
    /* Spilled counters belong to no context, and their loss is counted already. */
    if (memprof_holds_lock() || !memprof_counters_hold(&context->counters, key.first))
        return NULL;
    struct memprof_frame_key callee =
        kind == MEMPROF_ARC_INDIRECT
            ? memprof_address_key(key.second, MEMPROF_KEY_FUNCTION)
            : (struct memprof_frame_key){memprof_site_offset(context, key.second), 0,
                                         MEMPROF_KEY_SITE};
    memprof_lock();
    struct arc *arc = memprof_hash_find(&context->arcs, key.first, key.second);
    struct memprof_arc *record = arc ? NULL : memprof_table_append(&arcs, sizeof *record);
    if (record && (arc = memprof_arena_take(&memprof_common_arena, sizeof *arc))) {
        *record =
            (struct memprof_arc){{memprof_site_offset(context, key.first), 0, MEMPROF_KEY_SITE},
                                 callee,
                                 kind,
                                 context->index,
                                 0};
        *arc = (struct arc){key, &record->calls};
        memprof_hash_insert(&context->arcs, &memprof_common_arena, &arc->link);
    }
    memprof_unlock();
    if (!arc)
        memprof_lose(MEMPROF_LOST_CALLS);
    return arc;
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
    const struct arc *arc =
        add_arc((struct memprof_link){(uintptr_t)site, target, NULL}, MEMPROF_ARC_INDIRECT);
    if (!arc)
        return;
    memprof_arch_count(*arc->calls);
    remember(site, arc);
}

MEMPROF_INLINE uintptr_t calling_site(const struct memprof_slot *own)
{
    return memprof_bare_site(own[-1].site) | (own[-1].site & MEMPROF_SITE_EXTERNAL);
}

MEMPROF_QUICK uintptr_t memprof_callback_quickly(char *counters, const struct memprof_slot *own)
{
    const struct arc *arc =
        memprof_hash_find(&memprof_running_context->arcs, calling_site(own), (uintptr_t)counters);
    if (likely(arc))
        memprof_arch_count(*arc->calls);
    return (uintptr_t)arc;
}

MEMPROF_EXPORT void MEMPROF_ABI(callback)(char *counters, const struct memprof_slot *own)
{
    if (likely(memprof_callback_quickly(counters, own)))
        return;
    const struct arc *arc = add_arc(
        (struct memprof_link){calling_site(own), (uintptr_t)counters, NULL}, MEMPROF_ARC_CALLBACK);
    if (arc)
        memprof_arch_count(*arc->calls);
}

void memprof_arcs_forget(uintptr_t start, uintptr_t end)
{
    for (struct memprof_context *context = memprof_contexts; context; context = context->next) {
        for (struct arc *arc = memprof_hash_next(&context->arcs, NULL), *next; arc; arc = next) {
            next = memprof_hash_next(&context->arcs, &arc->link);
            if (arc->link.second < start || arc->link.second >= end)
                continue;
            memprof_hash_remove(&context->arcs, &arc->link);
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
