/* SPDX-License-Identifier: 0BSD */
/* Call counts, and the wraps of all 32-bit counts, in one hash table. */
#include "frames.h"

/* The minimal build has this too, so a link of both fails on its name. */
const char memprof_minimal_takes_only_mode_heap = 0;

/* The Thumb-2 probes walk the table in the same order. It is never quite full,
   so a search ends. A tail call starts away from the call that led to it. */
MEMPROF_INLINE struct memprof_call_count *find_arc(uint32_t caller, uint32_t callee,
                                                   uint32_t target)
{
    for (uint32_t at = target ? ~caller : caller;;
         at += (callee ^ target) | MEMPROF_ARC_STEP_BITS) {
        at &= (uint32_t)memprof_layout.arc_mask;
        struct memprof_call_count *arc = &memprof_layout.arcs[at / 4];
        if (!arc->callee ||
            (arc->caller == caller && arc->callee == callee && arc->target == target))
            return arc;
    }
}

void memprof_add_call(uint32_t caller, uint32_t callee, uint32_t target)
{
    for (;;) {
        if (callee == MEMPROF_CARRY)
            memprof_state.carries++;
        struct memprof_call_count *arc = find_arc(caller, callee, target);
        if (!arc->callee) {
            if (memprof_state.arcs >= (callee == MEMPROF_CARRY ? memprof_layout.max_arcs_and_carries
                                                               : memprof_layout.max_arcs))
                break;
            memprof_state.arcs++;
            arc->caller = caller;
            arc->target = target;
            arc->countdown = UINT32_MAX;
            memprof_keep_order(); /* a debugger may halt the target here */
            arc->callee = callee;
        }
        if (arc->countdown-- != 0)
            return;
        caller = (uint32_t)((uintptr_t)&arc->countdown - (uintptr_t)memprof_layout.arcs);
        callee = MEMPROF_CARRY;
        target = MEMPROF_CALL_COUNTS;
    }
    memprof_lose(callee == MEMPROF_CARRY ? LOSS(CARRIES, FULL_ARCS) : LOSS(CALLS, FULL_ARCS));
}

void memprof_count_tail_call(uintptr_t caller, uintptr_t site, uintptr_t target)
{
    if (!memprof_has_begun())
        return;
    uintptr_t lock = memprof_port_lock();
    /* A frame that found no room has not kept its caller. */
    if (target && !(target & 1) && !MEMPROF_ABI(top)->next)
        memprof_lose(LOSS(CALLS, FULL_FRAMES));
    else
        memprof_add_call((uint32_t)caller, (uint32_t)site, (uint32_t)target);
    memprof_port_unlock(lock);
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
