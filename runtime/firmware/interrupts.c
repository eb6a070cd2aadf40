/* SPDX-License-Identifier: 0BSD */
/* The hooks for interrupts that the hardware does not name. */
#include "state.h"

static void *change_nesting(__attribute__((unused)) void *object, uintptr_t change)
{
    if (change == 1 || memprof_state.nesting)
        memprof_state.nesting = (uint8_t)(memprof_state.nesting + change);
    return memprof_switch_context();
}

static void nest(int change)
{
    if (!memprof_has_begun())
        return;
#ifndef MEMPROF_PAUSES
    /* Every interrupt comes here, and only one that needs a new context needs much stack. */
    static uint8_t deepest;
    if (memprof_state.nesting + change <= deepest) {
        uintptr_t lock = memprof_settle_and_lock();
        change_nesting(NULL, (uintptr_t)change);
        memprof_unlock(lock);
        return;
    }
    deepest++;
#endif
    memprof_run(NULL, (uintptr_t)change, change_nesting);
}

void memprof_interrupt_enter(void)
{
    nest(1);
}

void memprof_interrupt_exit(void)
{
    nest(-1);
}
