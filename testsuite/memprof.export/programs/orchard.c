/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A little of all that an export must carry. It needs no operating system. */
#include <check.h>
#include <memprof.h>
#include <stdlib.h>

#ifdef FIRMWARE
#define MEMPROF_KEEP_EVENTS 1
#include <memprof/storage.h>
#endif

#ifndef TREES
#define TREES 3
#endif

static char *shed;
static size_t shed_used;
static void *volatile trees[TREES], *volatile basket;

/* Its first block has the address of the block that backs it. */
MEMPROF_ALLOC(1) MEMPROF_HEAP("shed") NOINLINE void *shed_take(size_t size)
{
    shed_used += size;
    return shed + shed_used - size;
}

static inline __attribute__((always_inline)) void *dig(void)
{
    return malloc(200);
}

NOINLINE void plant(int tree)
{
    memprof_tag_push("trees");
    trees[tree] = dig();
    memprof_tag_pop();
}

NOINLINE void branch(int depth)
{
    void *twig = malloc(10);
    KEEP(twig);
    if (depth > 0)
        branch(depth - 1);
    free(twig);
}

NOINLINE void pick(void)
{
    memprof_tag_push("harvest");
    memprof_tag_push("apples");
    for (size_t size = 16; size <= 256; size *= 2)
        basket = realloc(basket, size);
    memprof_tag_pop();
    memprof_tag_pop();
}

int main(void)
{
    shed = malloc(64);
    for (int i = 0; i < 2; i++)
        KEEP(shed_take(24));
    for (int tree = 0; tree < TREES; tree++)
        plant(tree);
    memprof_snapshot("planted");
    branch(4);
    memprof_mark("summer");
    pick();
    memprof_snapshot("picked");
    free(basket);
    trees[0] = NULL;
#ifdef ABANDON
    abort();
#endif
    return 0;
}
