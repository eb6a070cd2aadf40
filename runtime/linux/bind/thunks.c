/* SPDX-License-Identifier: 0BSD */
/* The thunks are compiled beforehand: a process may be forbidden to make code. */
#include "bind/thunks.h"

#include "intercept/interceptor.h"

/* Applies EACH to the octal numbers 0000 to 0777. */
/* clang-format off */
#define SIXTY_FOUR(each, n) \
    MEMPROF_EIGHT(each, n##0) MEMPROF_EIGHT(each, n##1) MEMPROF_EIGHT(each, n##2) \
    MEMPROF_EIGHT(each, n##3) MEMPROF_EIGHT(each, n##4) MEMPROF_EIGHT(each, n##5) \
    MEMPROF_EIGHT(each, n##6) MEMPROF_EIGHT(each, n##7)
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
