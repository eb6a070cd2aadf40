/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The main stack goes through small frames to code without probes. With PAINT, it measures that. */
#include "board.h"
#include "check.h"

#include <stdint.h>

#ifndef BYTES
#define BYTES 1
#define DEPTH 0
#endif

enum { PAINTED_WORDS = 400, PATTERN = 0x5a17c0de };
extern uint32_t board_stack_top[];

__attribute__((no_instrument_function)) NOINLINE static void library(void)
{
    volatile char bytes[BYTES];
    for (unsigned i = 0; i < sizeof bytes; i++)
        bytes[i] = 0;
}

NOINLINE static void descend(int depth)
{
    char bytes[24];
    KEEP(bytes);
    if (depth > 0)
        descend(depth - 1);
    else
        library();
    KEEP(0);
}

int main(void)
{
#ifdef PAINT
    volatile uint32_t *word = board_stack_top - PAINTED_WORDS;
    for (volatile uint32_t *next = word; next < (uint32_t *)__builtin_dwarf_cfa() - 16; next++)
        *next = PATTERN;
#endif
#ifdef HEAP /* has grown into what is painted */
    for (volatile uint32_t *next = board_stack_top - 480; next < board_stack_top - 420; next += 2)
        *next = 1;
#endif
    descend(DEPTH);
#ifdef PAINT
    while (*word == PATTERN)
        word++;
    board_print_number("main", (uint32_t)(board_stack_top - word) * 4);
#endif
    return 0;
}
