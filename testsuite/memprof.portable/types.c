/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Every board tells types, also through wrappers, and keeps its own code out of paths. */
/* { dg-do run } */
/* { dg-require libc } */
#include "check.h"

#include <memprof.h>
#include <stdlib.h>
#include <string.h>

struct node {
    char bytes[12];
};
struct edge {
    char bytes[20];
};
struct face {
    char bytes[28];
};

NOINLINE void *checked_malloc(size_t size)
{
    void *block = malloc(size);
    CHECK(block);
    return block;
}

static inline void *zeroed(size_t size)
{
    return calloc(1, size);
}

MEMPROF_EXCLUDE static inline void hidden(void)
{
    KEEP(malloc(3));
}

NOINLINE static void build(void)
{
    struct node *node = malloc(sizeof *node);
    KEEP(node);
    struct edge *edge = checked_malloc(sizeof *edge);
    KEEP(edge);
    struct face *face = zeroed(sizeof *face);
    KEEP(face);
    KEEP(checked_malloc(5));
}

int main(void)
{
    build();
    hidden();
    return 0;
}

/* { dg-final { type-is {struct node} 12; type-is {struct edge} 20; type-is {struct face} 28 } } */
/* { dg-final { jq-is {[.paths[] | select(.live_bytes | IN(3, 5)) | .type]} {["unknown","unknown"]} } } */
/* { dg-final { path-is {main} live_bytes 3 } } */
/* { dg-final { scan-report {build +types.c:42 +via checked_malloc, type struct edge} --view lines } } */
/* { dg-final { scan-report {build +types.c:44 +via zeroed, type struct face} --view lines } } */
