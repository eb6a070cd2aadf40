/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Loses blocks of many sizes, after the allocator has filled its caches, and keeps some through
   pages of its own, which lie among the allocator's. */
#include "check.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifndef LARGEST
#define LARGEST (5 << 20)
#endif

enum { MANY = 3000 };
static void *volatile blocks[MANY];
void *unwritten[50], *reused[30], **next_reused = reused;

static NOINLINE void churn(void)
{
    for (int i = 0; i < MANY; i++)
        blocks[i] = calloc(1, 104);
    for (int i = 0; i < MANY; i++) {
        free(blocks[i]);
        blocks[i] = NULL;
    }
}

static NOINLINE void lose(int count, size_t size)
{
    while (count-- > 0)
        KEEP(calloc(1, size < LARGEST ? size : LARGEST));
}

static NOINLINE void lose_recycled(void)
{
    churn();
    for (int i = 0; i < MANY; i++)
        KEEP(calloc(1, 104));
}

static NOINLINE void lose_behind_freed(void)
{
    void *volatile *holder = malloc(3000);
    holder[20] = calloc(1, 77);
    free((void *)holder);
}

/* A free list may still link each kept block to the lost one after it. */
static NOINLINE void lose_behind_unwritten(void)
{
    for (int i = 0; i < 50; i++) {
        unwritten[i] = malloc(200);
        KEEP(malloc(200));
    }
}

/* The same, for a block that is the first in its part of the address space. */
static NOINLINE void lose_behind_pioneers(void)
{
    static void *volatile pioneers[100];
    size_t count = 0, latest_part = 0;
    for (int lost = 0; lost < LARGEST / 400;) {
        void *block = malloc(1000);
        size_t part = (size_t)block >> 20;
        if (part != latest_part && count < 100)
            pioneers[count++] = block;
        else
            lost++;
        latest_part = part;
    }
    KEEP(pioneers);
}

/* The memory of each freed holder goes to a block that is kept, and never written. */
static NOINLINE void lose_behind_reused(size_t size)
{
    for (int i = 0; i < 10; i++) {
        void *volatile *holder = malloc(size);
        holder[size / sizeof *holder - 1] = calloc(1, 33);
        free((void *)holder);
        *next_reused++ = i % 2 ? malloc(size) : aligned_alloc(16, size);
    }
}

static NOINLINE void keep(void **place)
{
    CHECK(place != (void *)-1);
    place[5] = calloc(1, 11);
}

static void *map(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                0);
}

static NOINLINE void *work(void *unused)
{
    lose_recycled();
    lose(1000, 40);
    keep(map(4096));
    lose(20, 4096);
    lose(20, 65536);
    keep(map(4 << 20));
    lose(3, 1 << 20);
    lose(1, 5 << 20);
    lose_behind_freed();
    return unused;
}

int main(void)
{
    keep(map(4096));
    lose_behind_reused(48);
    lose_behind_reused(4000);
    lose_behind_reused(20000);
    lose_behind_unwritten();
    lose_behind_pioneers();
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    work(NULL);
    return 0;
}
