/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The deepest stack agrees with the paint that the same run wears off. */
/* { dg-do run } */
/* { dg-variants {-O0 -Os {-O2 -DVLA} {-Os -DALLOCA}} } */
#include "heap.h"

enum { PAINTED_WORDS = 400, PAINT = 0x5a17c0de };

NOINLINE void deepest(size_t size)
{
#if defined VLA
    char buffer[size];
#elif defined ALLOCA
    char *buffer = __builtin_alloca(size);
#else
    char buffer[500];
#endif
    for (size_t i = 0; i < size; i++)
        buffer[i] = 0;
    KEEP(buffer);
}

NOINLINE void descend(int depth)
{
    char buffer[40];
    KEEP(buffer);
    if (depth)
        descend(depth - 1);
    else
        deepest(500);
    KEEP(depth);
}

NOINLINE void shallow(void)
{
    char buffer[300];
    KEEP(buffer);
}

int main(void)
{
    char own[100];
    KEEP(own);
    volatile uint32_t *top = __builtin_dwarf_cfa(), *word = top - PAINTED_WORDS;
    for (volatile uint32_t *next = word; next < top - 64; next++)
        *next = PAINT;
    shallow();
    descend(2);
    shallow();
    while (*word == PAINT)
        word++;
    board_print_number("painted", (uint32_t)(top - word) * 4);
    return 0;
}

/* { dg-final { stack-is main {deepest descend descend descend main} [expr {[printed painted] - ([board-has thumb2] ? 104 : 144)}] [printed painted] } } */
/* { dg-final { jq-true {.threads[0] | .stack_peak_bytes == ([.stack_peak_frames[].bytes] | add)} } } */
/* { dg-final { jq-true {.threads[0].stack_peak_frames | map(select(.without_probes | not).bytes) | .[0] >= 500 and .[1] == .[2] and .[4] >= 100} } } */
