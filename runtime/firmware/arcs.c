/* SPDX-License-Identifier: 0BSD */
/* Call counts. The hash table is a cache: an arc that gives up its place goes to the end of the
   table of calls, and from there to the host. So a full table makes no search longer. */
#include "frames.h"

/* The minimal build has this too, so a link of both fails on its name. */
const char memprof_minimal_takes_only_mode_heap = 0;

enum { FEW_CALLS = 3 };

static void put_arc(struct memprof_call_count *to, const struct memprof_call_count *from)
{
    to->caller = from->caller;
    to->callee = from->callee;
    to->target = from->target;
    to->countdown = from->countdown;
}

static void spill(const struct memprof_call_count *arc)
{
    struct memprof_call_count *record = memprof_take(TABLE_ARCS, sizeof *record);
    memprof_sketch(memprof_room()->arcs, arc->caller * 31 + arc->callee);
    if (record)
        put_arc(record, arc);
    else
        memprof_lose(arc->callee == MEMPROF_CARRY ? LOSS(CARRIES, FULL_RAM)
                                                  : LOSS(CALLS, FULL_RAM));
}

/* The Thumb-2 probes search in the same order. A tail call starts away from the call that led
   to it. */
MEMPROF_INLINE uint32_t first_place(const struct memprof_call_count *arc)
{
    return arc->target ? ~arc->caller : arc->caller;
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

/* Returns the place of KEY, or an empty one, or else that of the arc with the fewest calls. */
static struct memprof_call_count *find_arc(const struct memprof_call_count *key)
{
    struct memprof_call_count *least = NULL;
    uint32_t at = first_place(key);
    for (unsigned left = MEMPROF_ARC_WAYS; left > 0; left--) {
        struct memprof_call_count *arc = arc_at(at);
        if (!arc->callee || (arc != key && is_same(arc, key)))
            return arc;
        if (!least || arc->countdown > least->countdown)
            least = arc;
        at += ((key->callee ^ key->target) & ~3U) | MEMPROF_ARC_STEP_BITS;
    }
    return least;
}

/* Returns where a new arc goes, given the place that its search FOUND. The FIRST place of the
   search is the fastest, so it takes that from an arc that has had few calls. */
static struct memprof_call_count *make_way(struct memprof_call_count *first,
                                           struct memprof_call_count *found)
{
    if (found->callee) {
        /* Now and then a busy one goes too, as it may have been busy long ago. */
        if (~first->countdown < FEW_CALLS || ++memprof_state.evictions % 16 == 0)
            found = first;
        spill(found);
    } else if (first->countdown == ~1U) {
        struct memprof_call_count *next = find_arc(first);
        if (!next->callee) {
            put_arc(next, first);
            return first;
        }
    }
    return found;
}

void memprof_add_call(uint32_t caller, uint32_t callee, uint32_t target)
{
    static struct memprof_call_count key; /* probes have little stack */
    key.caller = caller;
    key.callee = callee;
    key.target = target;
    key.countdown = ~1U;
    struct memprof_call_count *arc = find_arc(&key);
    if (is_same(arc, &key)) {
        if (arc->countdown-- != 0)
            return;
        /* The count goes on in a new record. */
        memprof_state.changes++;
        arc->countdown = 0;
        spill(arc);
    } else if (!memprof_state.arcs_are_pinned) {
        arc = make_way(arc_at(first_place(&key)), arc);
    } else if (arc->callee) {
        spill(&key);
        return;
    }
    put_arc(arc, &key);
}

REPLACEABLE(memprof_count_tail_call);
void memprof_count_tail_call_alone(uintptr_t caller, uintptr_t site, uintptr_t target)
{
    if (!memprof_has_begun())
        return;
    uintptr_t lock = memprof_lock();
    /* A frame that found no room has not kept its caller. */
    if (target && !(target & 1) && !MEMPROF_ABI(top)->next)
        memprof_lose(LOSS(CALLS, FULL_RAM));
    else
        memprof_add_call((uint32_t)caller, (uint32_t)site, (uint32_t)target);
    memprof_unlock_and_send(lock);
}

void memprof_count_call(uintptr_t caller, uintptr_t callee)
{
    memprof_count_tail_call(caller, callee, 0);
}

void MEMPROF_ABI(tail)(struct memprof_frame *frame, uintptr_t target)
{
    MEMPROF_ABI(top) = frame;
    memprof_count_tail_call(frame->caller, RETURN_ADDRESS(), target / 2 * 2);
}
