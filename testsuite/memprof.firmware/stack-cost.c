/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Calls, allocations, sends and flushes take at most 64 bytes below the deepest frame, and probes
   add at most 16 to a frame. */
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

NOINLINE void forward(void)
{
    NOTE_DEPTH();
    leaf();
}

NOINLINE void tail_calls(void)
{
    MANY_TIMES(forward();)
    KEEP(0);
}

static unsigned sum;

static __attribute__((noinline)) void tiny(void)
{
    sum++;
}

/* They are counted by groups, and are more than one group holds. */
NOINLINE void grouped_calls(void)
{
    NOTE_DEPTH();
    MANY_TIMES(tiny(); tiny();)
    KEEP(sum);
}

NOINLINE void library(void)
{
    NOTE_DEPTH();
    for (unsigned i = 0; i < 1000; i++) {
        void *block = malloc(24);
        KEEP(block);
        free(block);
    }
    KEEP(0);
}

/* The compiler does not see these bodies, so it puts their probes in the caller. */
MEMPROF_ALLOC(1) MEMPROF_HEAP("far") void *take_far(size_t size);
MEMPROF_FREE(1) MEMPROF_HEAP("far") void give_far(void *block);
__asm__(".text; .thumb_func; take_far: nop; .thumb_func; give_far: bx lr");

NOINLINE uint32_t frame_bytes(void)
{
    give_far(take_far(24));
    char *bottom;
    __asm__ volatile("mov %0, sp" : "=r"(bottom));
    return (uint32_t)((char *)__builtin_dwarf_cfa() - bottom);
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
    library(); /* the allocator itself takes more when the heap grows */
    MEASURE(library);
    MEASURE(flushes);
    board_print_number("frame", frame_bytes());
#ifndef MEMPROF_KEEP_EVENTS
    MEASURE(calls);
    MEASURE(tail_calls);
    MEASURE(grouped_calls);
#else
    board_print_number("calls", 0);
    board_print_number("tail_calls", 0);
    board_print_number("grouped_calls", 0);
#endif
    return 0;
}

/* { dg-final { foreach what {calls tail_calls grouped_calls allocations flushes} { check "$what take little stack" {[printed $what] <= 64} [printed $what] } } } */
/* { dg-final { check "the C library's allocators too" {[printed library] <= 64} [printed library] } } */
/* { dg-final { check "a frame of 8 bytes grows little" {[printed frame] <= 8 + 16} [printed frame] } } */
/* { dg-final { if {[counts-calls] && [printed grouped_calls]} { calls-are tiny 512 } } } */
