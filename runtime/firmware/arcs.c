/* SPDX-License-Identifier: 0BSD */
/* Call counts. The hash table is a cache: an arc that gives up its place goes to the end of the
   table of calls, and from there to the host. So a full table makes no search longer. */
#include "frames.h"

/* The minimal build has this too, so a link of both fails on its name. */
const char memprof_minimal_takes_only_mode_heap = 0;

static MEMPROF_NOINLINE void put_arc(struct memprof_call_count *to,
                                     const struct memprof_call_count *from)
{
    to->caller = from->caller;
    to->callee = from->callee;
    to->target = from->target;
    to->countdown = from->countdown;
}

/* Puts SUCCESSOR in the place of ARC, which they may both be. Probes may count on ARC until then.
 */
static void spill(struct memprof_call_count *arc, const struct memprof_call_count *successor)
{
    memprof_pause();
    /* The last half of the RAM is for the heap. But a few arcs collide even in a roomy table. */
    const struct memprof_chunk *slab = memprof_state.tables[TABLE_ARCS].slab;
    struct memprof_call_count *record =
        memprof_take_sparing(TABLE_ARCS, sizeof *record, slab ? 16 : 4);
    if (!memprof_state.is_streaming || !record)
        memprof_sketch(memprof_room()->arcs, arc->caller * 31 + arc->callee);
    if (record)
        put_arc(record, arc);
    else
        memprof_lose(arc->callee == MEMPROF_CARRY ? LOSS(CARRIES, FULL_RAM)
                                                  : LOSS(CALLS, FULL_RAM));
    put_arc(arc, successor);
}

/* The Thumb-2 probes search in the same order. A tail call starts away from the call that led
   to it. */
MEMPROF_INLINE uint32_t first_place(const struct memprof_call_count *arc)
{
    return arc->target ? ~arc->caller : arc->caller;
}

MEMPROF_INLINE uint32_t step_of(const struct memprof_call_count *arc)
{
    return ((arc->callee ^ arc->target) & ~3U) | MEMPROF_ARC_STEP_BITS;
}

MEMPROF_INLINE struct memprof_call_count *arc_at(uint32_t place)
{
    return &memprof_layout.arcs[(place & memprof_layout.arc_mask) / 4];
}

MEMPROF_INLINE bool is_same(const struct memprof_call_count *one,
                            const struct memprof_call_count *other)
{
    return one->caller == other->caller && one->callee == other->callee &&
           one->target == other->target;
}

/* Returns the place of KEY, or an empty one, or null. */
static struct memprof_call_count *find_arc(const struct memprof_call_count *key)
{
    uint32_t at = first_place(key), step = step_of(key);
    for (unsigned left = MEMPROF_ARC_WAYS; left > 0; left--, at += step) {
        memprof_pause();
        struct memprof_call_count *arc = arc_at(at);
        if (!arc->callee || (is_same(arc, key) && arc != key))
            return arc;
    }
    return NULL;
}

/* Of the places from AT on, the first with the fewest calls. But a busy one may have been
   busy long ago. So with a transport any may go, and the more calls it has, the more rarely. */
MEMPROF_INLINE struct memprof_call_count *choose_victim(uint32_t at, uint32_t step, bool is_in_job)
{
    enum { FEW_CALLS = 32 };
    unsigned turn = ++memprof_state.evictions, round = turn / MEMPROF_ARC_WAYS;
    struct memprof_call_count *least = arc_at(at + turn % MEMPROF_ARC_WAYS * step);
    /* The lowest bit that is set in the round, less 1; or all bits. */
    if (memprof_state.is_streaming && ~least->countdown / FEW_CALLS <= (~round & (round - 1)))
        return least;
    for (unsigned left = MEMPROF_ARC_WAYS; left-- > 0;) {
        if (is_in_job && left == MEMPROF_ARC_WAYS / 2)
            memprof_pause();
        struct memprof_call_count *arc = arc_at(at + left * step);
        if (arc->countdown - 1 >= least->countdown - 1) /* an empty place has 0 */
            least = arc;
    }
    return least;
}

/* The earlier places of a search are the faster. Gives ARC the FIRST that it deserves, if the arc
   that is there finds another or can be sent. ARC leaves its own place, or has none yet. */
static bool promote(struct memprof_call_count *arc, struct memprof_call_count *first)
{
    struct memprof_call_count *next = find_arc(first);
    memprof_pause();
    if (next && !next->callee) {
        put_arc(next, first);
        put_arc(first, arc);
    } else if (memprof_state.is_streaming && !memprof_state.sending && arc->countdown != ~1U) {
        spill(first, arc);
    } else {
        return false;
    }
    arc->caller = arc->callee = 0;
    return true;
}

void memprof_add_call(uint32_t caller, uint32_t callee, uint32_t target)
{
    struct memprof_call_count key = {caller, callee, target, ~1U};
    struct memprof_call_count *arc = find_arc(&key);
    memprof_pause();
    struct memprof_call_count *first = arc_at(first_place(&key));
    bool may_move = arc != first && !memprof_state.arcs_are_pinned;
    if (!arc) {
        memprof_pause();
        spill(memprof_state.arcs_are_pinned ? &key
                                            : choose_victim(first_place(&key), step_of(&key), true),
              &key);
    } else if (!arc->callee) {
        if (!(may_move && first->countdown == ~1U && promote(&key, first)))
            put_arc(arc, &key);
    } else if (arc->countdown == 0) { /* the count goes on in a new record */
        memprof_state.changes++;
        spill(arc, &key);
    } else {
        arc->countdown--;
        /* Probes come here now and then for this. */
        for (uint32_t at = first_place(&key); first != arc && first->countdown <= arc->countdown;
             memprof_pause())
            first = arc_at(at += step_of(&key));
        if (first != arc && may_move)
            promote(arc, first);
    }
}

/* optional/with-totals.c replaces this. */
__attribute__((weak)) struct memprof_call_count *memprof_admit_arc(uint32_t caller, uint32_t callee,
                                                                   uint32_t target)
{
    if (!memprof_is_recording() || !memprof_state.is_streaming || &memprof_with_guard ||
        memprof_port_interrupt())
        return NULL;
    const struct memprof_call_count key = {caller, callee, target, ~0U};
    struct memprof_call_count *arc = choose_victim(first_place(&key), step_of(&key), false);
    struct memprof_table *table = &memprof_state.tables[TABLE_ARCS];
    uintptr_t lock = memprof_lock();
    const struct memprof_frame *top = MEMPROF_ABI(top);
    if (!top->limit || top->context != memprof_state.outside_handlers || memprof_state.job_depth ||
        memprof_state.arcs_are_pinned ||
        (arc->callee && !(table->slab && table->used < table->slab->length))) {
        arc = NULL;
    } else {
        if (arc->callee) {
            put_arc((void *)((uint8_t *)(table->slab + 1) + table->used), arc);
            table->used += sizeof *arc;
        }
        *arc = key;
    }
    memprof_unlock(lock);
    return arc;
}

bool memprof_add_known_call(uint32_t caller, uint32_t callee, uint32_t target)
{
    const struct memprof_call_count key = {caller, callee, target, 0};
    struct memprof_call_count *arc = arc_at(first_place(&key));
    if (unlikely(!is_same(arc, &key)))
        arc = arc_at(first_place(&key) + step_of(&key));
    /* Now and then, the whole search moves it to the first place, or finds that it wraps. */
    if (unlikely(!is_same(arc, &key) || !(uint8_t)arc->countdown))
        return false;
    arc->countdown--;
    return true;
}

void *memprof_record_tail_call(void *object, __attribute__((unused)) uintptr_t number)
{
    const struct memprof_probe *probe = object;
    /* A frame that found no room has not kept its caller. */
    const struct memprof_frame *top = MEMPROF_ABI(top);
    if (probe->detail && !(probe->detail & 1) && (!top->context || top == top->context->overflow))
        memprof_lose(LOSS(CALLS, FULL_RAM));
    else
        memprof_add_call((uint32_t)probe->caller, (uint32_t)probe->function,
                         (uint32_t)probe->detail);
    return (void *)probe->caller;
}

/* It is a function of its own to keep its frame small. */
static MEMPROF_NOINLINE uintptr_t count_by_job(uintptr_t caller, uintptr_t site, uintptr_t target)
{
    return (uintptr_t)memprof_send_if_due(
        memprof_run_probe(memprof_record_tail_call, caller, site, target, 0));
}

REPLACEABLE(memprof_count_tail_call);
uintptr_t memprof_count_tail_call_alone(uintptr_t caller, uintptr_t site, uintptr_t target)
{
    return memprof_is_recording() ? count_by_job(caller, site, target) : caller;
}

void memprof_count_call(uintptr_t caller, uintptr_t callee)
{
    memprof_count_tail_call(caller, callee, 0);
}

__attribute__((weak)) void MEMPROF_ABI(tail)(struct memprof_frame *frame, uintptr_t target)
{
    MEMPROF_ABI(top) = frame;
    memprof_count_tail_call(frame->caller, RETURN_ADDRESS(), target / 2 * 2);
}
