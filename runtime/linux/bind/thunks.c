/* SPDX-License-Identifier: 0BSD */
/* The thunks are compiled beforehand: a process may be forbidden to make code. */
#include "bind/thunks.h"

/* Applies EACH to the octal numbers 0000 to 0777. */
/* clang-format off */
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) \
                       each(n##4) each(n##5) each(n##6) each(n##7)
#define SIXTY_FOUR(each, n) EIGHT(each, n##0) EIGHT(each, n##1) EIGHT(each, n##2) EIGHT(each, n##3) \
                            EIGHT(each, n##4) EIGHT(each, n##5) EIGHT(each, n##6) EIGHT(each, n##7)
#define EVERY_THUNK(each) \
    SIXTY_FOUR(each, 00) SIXTY_FOUR(each, 01) SIXTY_FOUR(each, 02) SIXTY_FOUR(each, 03) \
    SIXTY_FOUR(each, 04) SIXTY_FOUR(each, 05) SIXTY_FOUR(each, 06) SIXTY_FOUR(each, 07)
/* clang-format on */

static struct memprof_allocator allocators[01000];
static unsigned used;

#define DEFINE(n) static uintptr_t thunk_##n MEMPROF_WORDS MEMPROF_FORWARD_TO(&allocators[n])
EVERY_THUNK(DEFINE)

/* An array would have to be relocated at every start. */
static uintptr_t thunk(unsigned index)
{
#define CASE(n)                                                                                    \
    case n:                                                                                        \
        return (uintptr_t)thunk_##n;
    switch (index) {
        EVERY_THUNK(CASE)
    default:
        return 0;
    }
}

uintptr_t memprof_thunk_for(struct memprof_allocator allocator)
{
    unsigned index = 0;
    while (index < used && allocators[index].real != allocator.real)
        index++;
    if (index == sizeof allocators / sizeof *allocators)
        return 0;
    used += index == used;
    allocators[index] = allocator;
    return thunk(index);
}
