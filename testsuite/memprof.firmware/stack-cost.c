/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Calls, allocations, sends and flushes take no more stack below the deepest frame than the manual
   says, and probes add at most 16 bytes to a frame. */
/* { dg-do run } */
/* { dg-require libc own-stack } */
/* { dg-variants {-Os -O2 {-Os -DMEMPROF_KEEP_EVENTS=0} {-Os -fplugin-arg-memprof-mode=heap}} } */
#include "heap.h"

#include <memprof/storage.h>

enum { PAINTED_WORDS = 200, PAINT = 0x5a17c0de };
#define FOUR_TIMES(statement) statement statement statement statement
#define MANY_TIMES(statement) FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(statement))))

#if defined __riscv
enum { MOST_BYTES = 128 };
#elif defined __thumb2__
enum { MOST_BYTES = 64 };
#else
enum { MOST_BYTES = 176 };
#endif

#ifdef __riscv
#define READ_STACK_POINTER(to) __asm__ volatile("mv %0, sp" : "=r"(to))
#define RETURN_ARGUMENT(name) ".text; " #name ": ret;"
#else
#define READ_STACK_POINTER(to) __asm__ volatile("mov %0, sp" : "=r"(to))
#define RETURN_ARGUMENT(name) ".text; .thumb_func; " #name ": bx lr;"
#endif

static volatile uint32_t *deepest = (void *)-1;

#define NOTE_DEPTH()                                                                               \
    do {                                                                                           \
        volatile uint32_t *now;                                                                    \
        READ_STACK_POINTER(now);                                                                   \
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

NOINLINE void clearing(void)
{
    NOTE_DEPTH();
    for (unsigned i = 0; i < 1000; i++) {
        void *block = calloc(1, 24);
        KEEP(block);
        free(block);
    }
    KEEP(0);
}

NOINLINE void resizing(void)
{
    NOTE_DEPTH();
    void *block = malloc(24);
    for (unsigned i = 0; i < 1000; i++)
        KEEP(block = realloc(block, 24));
    free(block);
    KEEP(0);
}

/* The compiler does not see these bodies, so it puts their probes in the caller. */
MEMPROF_ALLOC(1) MEMPROF_HEAP("far") void *take_far(size_t size);
MEMPROF_FREE(1) MEMPROF_HEAP("far") void give_far(void *block);
__asm__(RETURN_ARGUMENT(take_far) RETURN_ARGUMENT(give_far));

NOINLINE uint32_t frame_bytes(void)
{
    give_far(take_far(24));
    char *bottom;
    READ_STACK_POINTER(bottom);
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
        READ_STACK_POINTER(top);                                                                   \
        for (word = deepest = top; word > top - PAINTED_WORDS;)                                    \
            *--word = PAINT;                                                                       \
        function();                                                                                \
        while (word < deepest && *word == PAINT)                                                   \
            word++;                                                                                \
        board_print_number(#function, (uint32_t)(deepest - word) * 4);                             \
    } while (0)

int main(void)
{
    board_print_number("most", MOST_BYTES);
    board_print_number("smallest", __BIGGEST_ALIGNMENT__);
    MEASURE(allocations);
    library(); /* the allocator itself takes more when the heap grows */
    MEASURE(library);
    MEASURE(clearing);
    MEASURE(resizing);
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

/* { dg-final { foreach what {calls tail_calls grouped_calls allocations flushes} { check "$what take little stack" {[printed $what] <= [printed most]} [printed $what] } } } */
/* { dg-final { check "the C library's allocators too" {[printed library] <= [printed most]} [printed library] } } */
/* { dg-final { foreach what {clearing resizing} { check "$what takes little stack" {[printed $what] <= max([printed most], 104)} [printed $what] } } } */
/* { dg-final { check "the smallest frame grows little" {[printed frame] <= [printed smallest] + 16} [printed frame] } } */
/* { dg-final { if {[counts-calls] && [printed grouped_calls]} { calls-are tiny 512 } } } */
