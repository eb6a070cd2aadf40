/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Paints the stack for a program of csmith's. Some never end, so its loops burn fuel.
   lint: GCC only */
#include "paint.h"

#include <csmith.h>

static void *way_out[5];
static int fuel = 100000;

static APART void give_up(void)
{
    __builtin_longjmp(way_out, 1);
}

// clang-format off
#define for(...) for (__VA_ARGS__) if (--fuel < 0) give_up(); else
#define goto if (--fuel < 0) give_up(); else goto
// clang-format on
#define main unused_main
#include "generated.c"
#undef main
#undef for

APART void generated(void)
{
    if (!__builtin_setjmp(way_out))
        func_1();
}

int main(void)
{
    MEASURE(generated);
    return 0;
}
