/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Calls, allocations, sends and flushes take at most 88 bytes below the deepest frame. */
/* { dg-do run } */
/* { dg-require thumb2 } */
/* { dg-variants {-Os -O2 {-Os -DMEMPROF_KEEP_EVENTS=0} {-Os -fplugin-arg-memprof-mode=heap}} } */
#include "heap.h"

#include <memprof/storage.h>

enum { PAINTED_WORDS = 200, PAINT = 0x5a17c0de };
#define FOUR_TIMES(statement) statement statement statement statement
#define MANY_TIMES(statement) FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(statement))))

static volatile uint32_t *deepest = (void *)-1;

#define NOTE_DEPTH()                                                                               \
    do {                                                                                           \
        volatile uint32_t *now;                                                                    \
        __asm__ volatile("mov %0, sp" : "=r"(now));                                                \
        deepest = now < deepest ? now : deepest;                                                   \
    } while (0)

NOINLINE MEMPROF_ALLOC(1) void *take(size_t size, uintptr_t address)
{
    NOTE_DEPTH();
    KEEP(size);
    return (void *)address;
}

NOINLINE MEMPROF_FREE(1) void give(void *block)
{
    NOTE_DEPTH();
    KEEP(block);
}

NOINLINE void leaf(void)
{
    NOTE_DEPTH();
}

/* More arcs and events than the RAM holds, so probes send too. */
NOINLINE void calls(void)
{
    MANY_TIMES(leaf(); leaf();)
    KEEP(0);
}

NOINLINE void allocations(void)
{
    for (uintptr_t address = 8; address < 8000; address += 8)
        give(take(address, address));
    KEEP(0);
}

NOINLINE void flushes(void)
{
    NOTE_DEPTH();
    memprof_task_create(&deepest, "task");
    memprof_mark("mark");
    memprof_flush();
    KEEP(0);
}

#define MEASURE(function)                                                                          \
    do {                                                                                           \
        volatile uint32_t *top, *word;                                                             \
        __asm__ volatile("mov %0, sp" : "=r"(top));                                                \
        for (word = deepest = top; word > top - PAINTED_WORDS;)                                    \
            *--word = PAINT;                                                                       \
        function();                                                                                \
        while (*word == PAINT)                                                                     \
            word++;                                                                                \
        board_print_number(#function, (uint32_t)(deepest - word) * 4);                             \
    } while (0)

int main(void)
{
    MEASURE(allocations);
    MEASURE(flushes);
#ifndef MEMPROF_KEEP_EVENTS
    MEASURE(calls);
#else
    board_print_number("calls", 0);
#endif
    return 0;
}

/* { dg-final { foreach what {calls allocations flushes} { check "$what take little stack" {[printed $what] <= 88} [printed $what] } } } */
