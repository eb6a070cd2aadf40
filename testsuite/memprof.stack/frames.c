/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Leaves, alloca, variable arrays, recursion and jumps, each in a thread of its own. */
/* { dg-do run } */
/* { dg-options -Wl,-z,now } */
#include "paint.h"

#include <alloca.h>
#include <setjmp.h>

static volatile size_t size = 3000;
static jmp_buf target;

NOINLINE static void leaf(void)
{
    char bytes[1000];
    FILL(bytes, sizeof bytes);
}

/* Small enough for x86-64's red zone. */
NOINLINE static void small_leaf(void)
{
    char bytes[112];
    FILL(bytes, sizeof bytes);
}

#define TEN(each, tens)                                                                            \
    each(tens##0) each(tens##1) each(tens##2) each(tens##3) each(tens##4) each(tens##5)            \
        each(tens##6) each(tens##7) each(tens##8) each(tens##9)
#define FIFTY(each) TEN(each, 1) TEN(each, 2) TEN(each, 3) TEN(each, 4) TEN(each, 5)
#define LOAD(number) long value##number = word;
#define STORE(number) word = value##number;

/* Its frame holds only spilled registers. */
NOINLINE static void spills(void)
{
    static volatile long word;
    FIFTY(LOAD)
    FIFTY(STORE)
    FILL(&word, sizeof word); /* for the run that is measured */
}

NOINLINE static void allocates(void)
{
    for (int round = 0; round < 3; round++) {
        char *bytes = alloca(size);
        FILL(bytes, size);
    }
}

NOINLINE static void varies(void)
{
    for (size_t length = size; length > 1000; length -= 500) {
        char bytes[length];
        FILL(bytes, length);
        leaf();
    }
}

NOINLINE static void recurse(int depth)
{
    char bytes[300];
    FILL(bytes, sizeof bytes);
    if (depth > 0)
        CALL(recurse(depth - 1));
    else
        CALL(small_leaf());
}

NOINLINE static void jump(void)
{
    if (size)
        longjmp(target, 1);
}

NOINLINE static void jumps(void)
{
    if (setjmp(target) == 0)
        jump();
    CALL(allocates());
}

#define OUTERMOST(name, calls)                                                                     \
    NOINLINE static void name(void)                                                                \
    {                                                                                              \
        CALL(calls);                                                                               \
    }
OUTERMOST(to_leaf, small_leaf(); leaf(); small_leaf())
OUTERMOST(to_spills, spills())
OUTERMOST(to_alloca, leaf(); allocates())
OUTERMOST(to_array, varies())
OUTERMOST(to_recursion, recurse(1); recurse(3); leaf())
OUTERMOST(to_jump, jumps())

static const struct test tests[] = {{"leaf", to_leaf},           {"spills", to_spills},
                                    {"alloca", to_alloca},       {"array", to_array},
                                    {"recursion", to_recursion}, {"jump", to_jump}};

int main(void)
{
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        run_in_thread(&tests[i], NULL);
    return 0;
}

/* { dg-final { peaks-match-paint } } */
/* { dg-final { peak-path-is leaf {leaf to_leaf run_test}; peak-path-is alloca {allocates to_alloca run_test} } } */
/* { dg-final { peak-path-is spills {spills to_spills run_test} } } */
/* { dg-final { peak-path-is array {leaf varies to_array run_test} } } */
/* { dg-final { peak-path-is recursion {small_leaf recurse recurse recurse recurse to_recursion run_test} } } */
/* { dg-final { peak-path-is jump {allocates jumps to_jump run_test} } } */
