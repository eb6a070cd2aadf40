/* SPDX-License-Identifier: 0BSD */
/* The slow paths of entry and push. */
#include "probes.h"

#include "modules.h"
#include "stack.h"

MEMPROF_EXPORT const char MEMPROF_ABI(runtime) = 0;

/* What probes write to when they can have nothing better. */
static uint64_t spill_cells[MEMPROF_MAX_FUNCTION_CELLS];
static struct memprof_context spill_context;
static struct memprof_slot spill_slots[2] = {{.context = &spill_context}};

MEMPROF_INLINE size_t end_of_cells(const struct memprof_anchor *anchor)
{
    return anchor->offset + (size_t)anchor->cells * MEMPROF_CELL_SIZE;
}

/* An inline probe that finds its cell not ready has counted to no purpose. */
MEMPROF_INLINE char *enter(struct memprof_strand *strand, const struct memprof_anchor *anchor)
{
    char *cells = memprof_counters_here(&strand->counters)->base + anchor->offset;
    uint64_t *entries = (uint64_t *)cells + MEMPROF_CELL_ENTRIES;
    if (likely(*entries & MEMPROF_CELL_READY)) {
        memprof_arch_count(*entries);
        return cells;
    }
    *entries = MEMPROF_CELL_READY + 1;
    if (strand->probes->top == memprof_first_slot(strand))
        memprof_stack_doubt(strand);
    return cells;
}

MEMPROF_QUICK char *memprof_enter_quickly(struct memprof_anchor *anchor)
{
    struct memprof_strand *strand = memprof_strand;
    if (unlikely(!anchor->offset || !memprof_table_has(memprof_counters_here(&strand->counters),
                                                       end_of_cells(anchor))))
        return NULL;
    return enter(strand, anchor);
}

MEMPROF_EXPORT char *MEMPROF_ABI(enter)(struct memprof_anchor *anchor)
{
    char *cells = memprof_enter_quickly(anchor);
    if (likely(cells))
        return cells;
    if (memprof_holds_lock())
        return (char *)spill_cells;
    struct memprof_strand *strand = memprof_strand_here();
    if (strand)
        memprof_sampling_start();
    if (strand && (anchor->offset || memprof_function_enrol(anchor)) &&
        memprof_counters_ensure(strand, end_of_cells(anchor)))
        return enter(strand, anchor);
    memprof_lose(MEMPROF_LOST_CALLS);
    return (char *)spill_cells;
}

static __attribute__((noinline)) MEMPROF_QUICK bool
note_depth(uintptr_t cells, uintptr_t stack_pointer, uintptr_t frame_top, bool thorough)
{
    struct memprof_strand *strand = memprof_strand;
    return memprof_stack_note(
        strand,
        (struct memprof_entry){memprof_site_offset(strand, cells), stack_pointer, frame_top},
        thorough);
}

/* Nothing is below the limit of a thread without a strand. */
MEMPROF_INLINE bool reach(uintptr_t cells, uintptr_t stack_pointer, uintptr_t frame_top,
                          bool thorough)
{
    return likely(stack_pointer >= MEMPROF_ABI(context)->stack_limit) || !frame_top ||
           note_depth(cells, stack_pointer, frame_top, thorough);
}

MEMPROF_QUICK uintptr_t memprof_reach_quickly(uintptr_t cells, uintptr_t stack_pointer,
                                              uintptr_t frame_top)
{
    return reach(cells, stack_pointer, frame_top, false);
}

MEMPROF_EXPORT void MEMPROF_ABI(reach)(uintptr_t cells, uintptr_t stack_pointer,
                                       uintptr_t frame_top)
{
    if (!memprof_holds_lock())
        reach(cells, stack_pointer, frame_top, true);
}

/* The slot is not the one at the end. */
MEMPROF_INLINE struct memprof_slot *push(uintptr_t site, uintptr_t stack_pointer)
{
    struct memprof_context *probes = MEMPROF_ABI(context);
    struct memprof_slot *slot = probes->top;
    if (unlikely(slot->stack_limit != probes->stack_limit))
        memprof_stack_share_limit(memprof_strand, slot);
    slot->site = site;
    memprof_keep_order();
    probes->top = slot + 1;
    memprof_keep_order();
    slot->stack_pointer = stack_pointer;
    return slot;
}

MEMPROF_QUICK struct memprof_slot *memprof_push_quickly(uintptr_t site, uintptr_t stack_pointer,
                                                        uintptr_t frame_top)
{
    const struct memprof_context *probes = MEMPROF_ABI(context);
    if (unlikely(probes->top >= probes->end || !reach(site, stack_pointer, frame_top, false)))
        return NULL;
    return push(site, stack_pointer);
}

MEMPROF_EXPORT struct memprof_slot *MEMPROF_ABI(push)(uintptr_t site, uintptr_t stack_pointer,
                                                      uintptr_t frame_top)
{
    struct memprof_slot *slot = memprof_push_quickly(site, stack_pointer, frame_top);
    if (likely(slot))
        return slot;
    struct memprof_strand *strand = memprof_holds_lock() ? NULL : memprof_strand_here();
    if (!strand)
        return spill_slots;
    reach(site, stack_pointer, frame_top, true);
    if (strand->probes->top < strand->probes->end || memprof_strand_add_slots(strand))
        return push(site, stack_pointer);
    strand->overflowed = true;
    return spill_slots;
}

MEMPROF_QUICK uintptr_t memprof_enrol_quickly(struct memprof_anchor *anchor)
{
    return anchor->offset;
}

MEMPROF_EXPORT uintptr_t MEMPROF_ABI(enrol)(struct memprof_anchor *anchor)
{
    if (anchor->offset || memprof_holds_lock() || !memprof_strand_here() ||
        memprof_function_enrol(anchor))
        return anchor->offset ? anchor->offset : (uintptr_t)spill_cells;
    memprof_lose(MEMPROF_LOST_PATHS);
    return (uintptr_t)spill_cells;
}
