/* SPDX-License-Identifier: 0BSD */
/* The slow paths of entry and push. */
#include "probes.h"

#include "modules.h"
#include "stack.h"

MEMPROF_EXPORT const char MEMPROF_ABI(runtime) = 0;

/* What probes write to when they can have nothing better. They also read the slot before theirs. */
static uint64_t spill_cells[MEMPROF_MAX_FUNCTION_CELLS];
static struct memprof_context spill_context;
static struct memprof_slot spill_slots[3] = {[1].context = &spill_context};

/* A library may call a new thread back from deep down before its own code runs. So this many of a
   strand's outermost frames are checked for having moved, and then those of new functions. */
enum { DOUBTED_PUSHES = 1000 };

MEMPROF_INLINE bool is_heap_only(const struct memprof_anchor *anchor)
{
    return anchor->cells & MEMPROF_ANCHOR_HEAP_ONLY;
}

MEMPROF_INLINE char *cells_of(const struct memprof_anchor *anchor)
{
    char *counters = MEMPROF_ABI(thread).counters;
    int32_t offset = anchor->offset;
    return counters == MEMPROF_NO_COUNTERS || offset == MEMPROF_NOT_YET ? NULL : counters + offset;
}

MEMPROF_QUICK char *memprof_enter_quickly(struct memprof_anchor *anchor)
{
    return cells_of(anchor);
}

static MEMPROF_COLD char *make_cells(struct memprof_anchor *anchor)
{
    if (memprof_holds_lock())
        return (char *)spill_cells;
    struct memprof_strand *strand = memprof_strand_here();
    if (strand) {
        if (!is_heap_only(anchor))
            memprof_sampling_start();
        if (anchor->offset == MEMPROF_NOT_YET)
            memprof_function_enrol(anchor);
        if (MEMPROF_ABI(thread).counters == MEMPROF_NO_COUNTERS)
            memprof_counters_make(strand);
        if (strand->probes->top == memprof_first_slot(strand))
            memprof_stack_doubt(strand);
    }
    char *cells = cells_of(anchor);
    if (cells)
        return cells;
    memprof_lose(is_heap_only(anchor) ? MEMPROF_LOST_PATHS : MEMPROF_LOST_CALLS);
    return (char *)spill_cells;
}

char *memprof_cells(struct memprof_anchor *anchor)
{
    char *cells = cells_of(anchor);
    return likely(cells) ? cells : make_cells(anchor);
}

MEMPROF_EXPORT char *MEMPROF_ABI(enter)(struct memprof_anchor *anchor)
    __attribute__((alias("memprof_cells")));

static __attribute__((noinline)) MEMPROF_QUICK bool
note_depth(const char *cells, uintptr_t stack_pointer, uintptr_t frame_top, bool thorough)
{
    struct memprof_strand *strand = memprof_strand;
    return memprof_stack_note(strand,
                              (struct memprof_entry){memprof_site_offset(strand, (uintptr_t)cells),
                                                     stack_pointer, frame_top},
                              thorough);
}

/* Nothing is below the limit of a thread without a strand. */
MEMPROF_INLINE bool reach(const char *cells, uintptr_t stack_pointer, uintptr_t frame_top,
                          bool thorough)
{
    return likely(stack_pointer >= MEMPROF_ABI(thread).context->stack_limit) ||
           note_depth(cells, stack_pointer, frame_top, thorough);
}

MEMPROF_QUICK uintptr_t memprof_reach_quickly(struct memprof_anchor *anchor,
                                              uintptr_t stack_pointer, uintptr_t frame_top)
{
    const char *cells = cells_of(anchor);
    return cells && reach(cells, stack_pointer, frame_top, false);
}

MEMPROF_EXPORT void MEMPROF_ABI(reach)(struct memprof_anchor *anchor, uintptr_t stack_pointer,
                                       uintptr_t frame_top)
{
    if (!memprof_holds_lock())
        reach(memprof_cells(anchor), stack_pointer, frame_top, true);
}

MEMPROF_INLINE bool is_doubted(struct memprof_strand *strand)
{
    return strand->probes->top == memprof_first_slot(strand) &&
           strand->outermost_pushes < DOUBTED_PUSHES;
}

MEMPROF_INLINE bool reach_for_push(const struct memprof_anchor *anchor, const char *cells,
                                   uintptr_t stack_pointer, uintptr_t frame_top, bool thorough)
{
    if (is_heap_only(anchor))
        return true;
    if (unlikely(is_doubted(memprof_strand)))
        memprof_stack_doubt(memprof_strand);
    return reach(cells, stack_pointer, frame_top, thorough);
}

/* The slot is not the one at the end. */
MEMPROF_INLINE struct memprof_slot *push(const char *cells, uintptr_t stack_pointer)
{
    struct memprof_context *probes = MEMPROF_ABI(thread).context;
    struct memprof_slot *slot = probes->top;
    if (unlikely(slot->stack_limit != probes->stack_limit)) {
        if (is_doubted(memprof_strand))
            memprof_strand->outermost_pushes++;
        else
            memprof_stack_share_limit(memprof_strand, slot);
    }
    slot->site = (uintptr_t)cells;
    memprof_keep_order();
    probes->top = slot + 1;
    memprof_keep_order();
    slot->stack_pointer = stack_pointer;
    return slot;
}

MEMPROF_QUICK struct memprof_slot *
memprof_push_quickly(struct memprof_anchor *anchor, uintptr_t stack_pointer, uintptr_t frame_top)
{
    const struct memprof_context *probes = MEMPROF_ABI(thread).context;
    const char *cells = cells_of(anchor);
    if (unlikely(!cells || probes->top >= probes->end ||
                 !reach_for_push(anchor, cells, stack_pointer, frame_top, false)))
        return NULL;
    return push(cells, stack_pointer);
}

MEMPROF_EXPORT struct memprof_slot *MEMPROF_ABI(push)(struct memprof_anchor *anchor,
                                                      uintptr_t stack_pointer, uintptr_t frame_top)
{
    struct memprof_slot *slot = memprof_push_quickly(anchor, stack_pointer, frame_top);
    if (likely(slot))
        return slot;
    struct memprof_strand *strand = memprof_holds_lock() ? NULL : memprof_strand_here();
    if (!strand)
        return &spill_slots[1];
    const char *cells = memprof_cells(anchor);
    reach_for_push(anchor, cells, stack_pointer, frame_top, true);
    if (strand->probes->top < strand->probes->end || memprof_strand_add_slots(strand))
        return push(cells, stack_pointer);
    strand->overflowed = true;
    return &spill_slots[1];
}
