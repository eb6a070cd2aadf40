/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Fibers on stacks that are nested, left behind, used again, and shared by copying. */
/* { dg-do run } */
/* { dg-require glibc } */
/* { dg-options "-Wl,--no-warn-rwx-segments" } PowerPC's static makecontext has one. */
#include "parts/fiber.h"

#include <setjmp.h>
#include <string.h>

enum { SHARERS = 100, SHORT_LIVES = 5000 };

static ucontext_t inner_context, outer_context, sharers[SHARERS];
static char stack[FIBER_STACK], copies[SHARERS][FIBER_STACK];

static void inner(void)
{
    LEAK(1);
}

static void outer(void)
{
    char inner_stack[FIBER_STACK / 2];
    MAKE_FIBER(&inner_context, inner_stack, sizeof inner_stack, &outer_context, inner, 0);
    swapcontext(&outer_context, &inner_context);
    swapcontext(&outer_context, &scheduler);
    LEAK(2);
}

NOINLINE static void suspend(ucontext_t *own)
{
    swapcontext(own, &scheduler);
    LEAK(3);
}

static void sharer(int own)
{
    CALL(suspend(&sharers[own]));
}

NOINLINE static void abandon(void)
{
    char local_stack[FIBER_STACK];
    MAKE_FIBER(&sharers[0], local_stack, sizeof local_stack, NULL, sharer, 1, 0);
    CALL(swapcontext(&scheduler, &sharers[0]));
}

NOINLINE static void land_on_old_stack(void)
{
    LARGE_FRAME;
    jmp_buf target;
    if (setjmp(target) == 0)
        longjmp(target, 1);
    LEAK(4);
}

NOINLINE static void share_one_stack(void)
{
    for (volatile int i = 0; i < SHARERS; i++) {
        MAKE_FIBER(&sharers[i], stack, sizeof stack, &scheduler, sharer, 1, i);
        swapcontext(&scheduler, &sharers[i]);
        memcpy(copies[i], stack, sizeof stack);
    }
    for (int i = 0; i < SHARERS; i++) {
        memcpy(stack, copies[i], sizeof stack);
        swapcontext(&scheduler, &sharers[i]);
    }
}

int main(void)
{
    MAKE_FIBER(&outer_context, stack, sizeof stack, &scheduler, outer, 0);
    swapcontext(&scheduler, &outer_context);
    swapcontext(&scheduler, &outer_context);
    abandon();
    land_on_old_stack();
    share_one_stack();
    for (volatile int i = 0; i < SHORT_LIVES; i++) {
        MAKE_FIBER(&sharers[0], stack, sizeof stack, NULL, sharer, 1, 0);
        swapcontext(&scheduler, &sharers[0]);
    }
    LEAK(5);
    return 0;
}

/* { dg-final { path-is inner live_bytes 1; path-is outer live_bytes 2 } } */
/* { dg-final { path-is {suspend sharer} allocations 100 } } */
/* { dg-final { path-is {land_on_old_stack main} live_bytes 4; path-is main live_bytes 5 } } */
/* { dg-final { jq-true {.threads | length < 200} } } */
