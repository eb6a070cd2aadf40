/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The heap "mmap" follows each way in which a program maps and unmaps. */
/* { dg-do run } */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "check.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { UNIT = 64 << 10, MANY = 500 };

#define MAP(address, units, flags)                                                                 \
    mmap(address, (size_t)(units)*UNIT, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | (flags), -1, 0)
#define MAPPER(name, flags)                                                                        \
    static NOINLINE char *name(char *address, int units)                                           \
    {                                                                                              \
        char *pages = MAP(address, units, flags);                                                  \
        CHECK(pages != MAP_FAILED);                                                                \
        return pages;                                                                              \
    }

MAPPER(kept, MAP_PRIVATE)
MAPPER(shared, MAP_SHARED)
MAPPER(freed, MAP_PRIVATE)
MAPPER(trimmed, MAP_PRIVATE)
MAPPER(covered, MAP_PRIVATE)
MAPPER(covering, MAP_PRIVATE | MAP_FIXED)
MAPPER(before_growing, MAP_PRIVATE)
MAPPER(cannot_grow, MAP_PRIVATE)
MAPPER(piece, MAP_PRIVATE | MAP_FIXED)

static NOINLINE void grow(char *pages)
{
    CHECK(mremap(pages, UNIT, 9 * UNIT, MREMAP_MAYMOVE) != MAP_FAILED);
}

int main(int count, char **arguments)
{
    (void)count;
    CHECK(munmap(kept(NULL, 3) + 1, UNIT) != 0);
    shared(NULL, 2);
    munmap(freed(NULL, 5), 5 * UNIT);

    char *pages = trimmed(NULL, 10);
    munmap(pages, UNIT);
    munmap(pages + 8 * UNIT, 2 * UNIT);
    munmap(pages + 4 * UNIT, UNIT);

    pages = covered(NULL, 8);
    covering(pages + 2 * UNIT, 3);
    int file = open(arguments[0], O_RDONLY);
    CHECK(mmap(pages, UNIT, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) == pages);

    grow(before_growing(NULL, 1));
    CHECK(mremap(cannot_grow(NULL, 2), UNIT, 2 * UNIT, 0) == MAP_FAILED);

    /* In no order; then one call takes half of them. */
    pages = freed(NULL, MANY);
    for (int i = 0; i < MANY; i++)
        piece(pages + i * 7 % MANY * UNIT, 1);
    munmap(pages + 100 * UNIT, MANY / 2 * UNIT);

    /* The allocator's mappings are not the program's. */
    KEEP(malloc(1 << 20));
    return 0;
}

/* { dg-final { path-is {kept main} live_bytes 196608 allocations 1 } } */
/* { dg-final { path-is {shared main} live_bytes 131072 } } */
/* { dg-final { path-is {freed main} live_bytes 0 live_blocks 0 } } */
/* { dg-final { path-is {trimmed main} live_bytes 393216 live_blocks 2 } } */
/* { dg-final { path-is {covered main} live_bytes 262144 } } */
/* { dg-final { path-is {covering main} live_bytes 196608 } } */
/* { dg-final { path-is {before_growing main} live_bytes 0 } } */
/* { dg-final { path-is {grow main} live_bytes 589824 } } */
/* { dg-final { path-is {cannot_grow main} live_bytes 131072 } } */
/* { dg-final { path-is {piece main} allocations 500 live_blocks 250 } } */
/* { dg-final { jq-is {.heaps[] | select(.name == "mmap") | .live_bytes / 65536} 279 } } */
