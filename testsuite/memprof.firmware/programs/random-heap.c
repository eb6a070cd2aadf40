/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The same random use of the system heap and of two pools on every target, from SEED. The pools
   hand out the same few addresses, and no memory. */
#include "check.h"

#include <memprof.h>
#include <stdint.h>
#include <stdlib.h>

#ifndef SEED
#define SEED 1
#endif
#ifndef __linux__
#ifdef TOTALS
#define MEMPROF_KEEP_EVENTS 0
#define MEMPROF_RAM 131072
#endif
#ifdef MINIMAL
#include <memprof/minimal.h>
#else
#include <memprof/storage.h>
#endif
#endif

enum { OPERATIONS = 3000, SLOTS = 12, SPACING = 64, ARENAS = 3, SNAPSHOT_EVERY = 700 };

static uint32_t below(uint32_t bound)
{
    static uint32_t state = SEED * 2654435761U;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state % bound;
}

static size_t some_size(void)
{
    uint32_t bits = below(12);
    return 1 + below(1U << bits);
}

/* Often the same again, so that there are temporaries. */
static unsigned some_slot(void)
{
    static unsigned slot;
    return below(3) ? slot : (slot = below(SLOTS));
}

static NOINLINE void use_system_heap(void)
{
    static void *blocks[SLOTS];
    static volatile size_t too_much = SIZE_MAX / 2;
    void **block = &blocks[some_slot()];
    unsigned choice = below(20);
    if (choice == 0) {
        CHECK(!realloc(*block, too_much));
    } else if (choice < 4) {
        *block = realloc(*block, some_size());
    } else if (*block || choice == 4) {
        free(*block);
        *block = NULL;
    } else {
        *block = choice < 8 ? calloc(3, some_size()) : malloc(some_size());
    }
}

#ifndef SYSTEM_ONLY
static char *address_of(unsigned slot)
{
    return (char *)(uintptr_t)(SPACING * (slot + 1));
}

static char *some_result(void)
{
    return below(16) ? address_of(some_slot()) : NULL;
}

/* A pool's allocator may call itself, the other pool and the system heap. */
#define POOL(name, inner_call)                                                                     \
    NOINLINE MEMPROF_HEAP(#name) MEMPROF_ALLOC(2)                                                  \
        MEMPROF_ARENA(1) void *name##_take(uintptr_t arena, size_t size, char *result, int depth)  \
    {                                                                                              \
        if (depth > 0)                                                                             \
            KEEP(inner_call(arena, size + 1, address_of(0), depth - 1));                           \
        if (depth == 1)                                                                            \
            use_system_heap();                                                                     \
        return result;                                                                             \
    }                                                                                              \
    NOINLINE MEMPROF_HEAP(#name)                                                                   \
        MEMPROF_REALLOC(1, 2) void *name##_move(char *block, size_t size, char *result)            \
    {                                                                                              \
        KEEP(block + size);                                                                        \
        return result;                                                                             \
    }                                                                                              \
    NOINLINE MEMPROF_HEAP(#name) MEMPROF_FREE(1) void name##_give(char *block)                     \
    {                                                                                              \
        KEEP(block);                                                                               \
    }                                                                                              \
    NOINLINE MEMPROF_HEAP(#name)                                                                   \
        MEMPROF_FREE_ALL MEMPROF_ARENA(1) void name##_clear(uintptr_t arena)                       \
    {                                                                                              \
        KEEP(arena);                                                                               \
    }                                                                                              \
    NOINLINE MEMPROF_HEAP(#name)                                                                   \
        MEMPROF_FREE_RANGE(1, 2) void name##_release(char *start, size_t size)                     \
    {                                                                                              \
        KEEP(start + size);                                                                        \
    }                                                                                              \
    static NOINLINE void use_##name(void)                                                          \
    {                                                                                              \
        unsigned choice = below(FREES_ALL ? 20 : 18), arena = below(ARENAS);                       \
        int depth = below(8) ? 0 : (int)below(4);                                                  \
        size_t size = below(16) ? some_size() : 0;                                                 \
        char *block = address_of(some_slot()), *result = some_result();                            \
        if (choice < 8)                                                                            \
            KEEP(name##_take(arena, size, result, depth));                                         \
        else if (choice < 11)                                                                      \
            KEEP(name##_move(arena ? block : NULL, size, result));                                 \
        else if (choice < 18)                                                                      \
            name##_give(block);                                                                    \
        else if (choice == 18)                                                                     \
            name##_clear(arena);                                                                   \
        else                                                                                       \
            name##_release(block - 1, size);                                                       \
        KEEP(choice);                                                                              \
    }

#ifndef FREES_ALL
#define FREES_ALL 0
#endif
void *blue_take(uintptr_t arena, size_t size, char *result, int depth);
POOL(red, blue_take)
POOL(blue, red_take)
#endif

static NOINLINE void operate(unsigned depth)
{
    if (depth > 0)
        operate(depth - 1);
#ifndef SYSTEM_ONLY
    else if (below(3) == 0)
        use_red();
    else if (below(2) == 0)
        use_blue();
#endif
    else
        use_system_heap();
    KEEP(depth);
}

int main(void)
{
    for (unsigned i = 1; i <= OPERATIONS; i++) {
        operate(below(2));
#ifndef SYSTEM_ONLY
        if (i % SNAPSHOT_EVERY == 0)
            memprof_snapshot("now");
#endif
    }
    return 0;
}
