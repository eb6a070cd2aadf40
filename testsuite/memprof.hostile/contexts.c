/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Contexts that are resumed twice, or take many arguments, work as they do without memprof. */
/* { dg-do run } */
/* { dg-require glibc } */
/* { dg-options "-Wl,--no-warn-rwx-segments" } PowerPC's static makecontext has one. */
#include "parts/fiber.h"

static ucontext_t context;
static char stack[FIBER_STACK];
static volatile int returns;

static void yield_once(void)
{
    swapcontext(&context, &scheduler);
    LEAK(1);
}

NOINLINE static void overwrite_stack(void)
{
    volatile char bytes[2000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 1;
}

#define TEN(type, x)                                                                               \
    type x##0, type x##1, type x##2, type x##3, type x##4, type x##5, type x##6, type x##7,        \
        type x##8, type x##9
#define SUM(x) (x##0 + x##1 + x##2 + x##3 + x##4 + x##5 + x##6 + x##7 + x##8 + x##9)

static void add(TEN(int, a), TEN(int, b))
{
    LEAK((size_t)(SUM(a) + SUM(b)));
}

int main(void)
{
    MAKE_FIBER(&context, stack, sizeof stack, &scheduler, yield_once, 0);
    swapcontext(&scheduler, &context);
    LEAK(10);
    overwrite_stack();
    if (returns++ == 0)
        setcontext(&context);
    MAKE_FIBER(&context, stack, sizeof stack, &scheduler, add, 20, TEN(, 1), TEN(, 2));
    swapcontext(&scheduler, &context);
    return 0;
}

/* { dg-final { path-is yield_once live_bytes 1; path-is main live_bytes 20 } } */
/* { dg-final { path-is add live_bytes 390 } } */
