/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What has no bound until a rule gives it one. lint: GCC only */
#include "paint.h"

volatile int ten = 10, sink;

APART void leaf(void)
{
    FRAME(400);
}

APART void descend(int levels)
{
    FRAME(100);
    if (levels > 1)
        descend(levels - 1);
    else
        leaf();
    STILL_NEEDED();
}

APART void recursive(void)
{
    descend(ten);
    sink = 1;
}

APART void pong(int levels);
APART void ping(int levels)
{
    FRAME(60);
    pong(levels);
    STILL_NEEDED();
}

APART void pong(int levels)
{
    FRAME(120);
    if (levels > 1)
        ping(levels - 1);
    STILL_NEEDED();
}

APART void mutual(void)
{
    ping(ten);
    sink = 1;
}

APART void variable_array(void)
{
    FRAME(ten * 50);
}

APART void alloca_in_loop(void)
{
    for (int i = 0; i < ten; i++)
        *(volatile char *)__builtin_alloca(64) = 1;
    leaf();
    sink = 1;
}

volatile uintptr_t address;

APART void by_number(void)
{
    ((void (*)(int, int, int))address)(1, 2, 3);
    sink = 1;
}

APART void at_number(int a, int b, int c)
{
    FRAME(500);
    sink = a + b + c;
}

int main(void)
{
    address = (uintptr_t)at_number;
    MEASURE(recursive);
    MEASURE(mutual);
    MEASURE(variable_array);
    MEASURE(alloca_in_loop);
    MEASURE(by_number);
    return 0;
}
