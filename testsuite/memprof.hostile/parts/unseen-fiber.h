/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A fiber library that calls nothing which the runtime could intercept. */
#include "hostile.h"

#include <stdint.h>

struct fiber {
    void *resume[5];
    void (*function)(void);
    char *stack_top; /* until it has started */
};

UNPROBED static void resume(struct fiber *fiber)
{
    char *top = fiber->stack_top;
    if (!top)
        __builtin_longjmp(fiber->resume, 1);
    fiber->stack_top = NULL;
    /* An array of the right length ends at the top of the new stack. */
    KEEP(__builtin_alloca((uintptr_t)__builtin_frame_address(0) - (uintptr_t)top + 256));
    CALL(fiber->function());
    abort();
}

UNPROBED static void switch_fiber(struct fiber *from, struct fiber *to)
{
    if (__builtin_setjmp(from->resume) == 0)
        CALL(resume(to));
}
