/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Wrappers of malloc, functions that only look like them, and many paths to a few sites. Each
   block has SCALE times the size that it is written with. */
#include <check.h>
#include <memprof.h>
#include <stdlib.h>
#include <string.h>

/* With SEARCHED, the command line says where the library is. */
#ifdef SEARCHED
#include <vendor.h>
#else
#include "vendor/vendor.h"
#endif

#ifndef SCALE
#define SCALE 1
#endif

struct cell {
    char bytes[64];
};

void *volatile kept[200];
static int kept_count;

static void keep(void *block)
{
    kept[kept_count++] = block;
}

NOINLINE void *checked(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static inline void *cleared(size_t size)
{
    void *block = checked(size);
    memset(block, 0, size);
    return block;
}

NOINLINE void *fixed_buffer(int unused)
{
    void *block = malloc(300); /* fixed */
    KEEP(block);
    return block;
}

NOINLINE char *make_text(size_t length)
{
    char *text = checked(length + 1); /* text */
    *text = 0;
    return text;
}

NOINLINE void add_cell(void)
{
    struct cell *cell = cleared(SCALE * sizeof *cell); /* cell */
    keep(cell);
}

NOINLINE void descend(int depth)
{
    add_cell();
    if (depth > 1)
        descend(depth - 1);
    KEEP(depth);
}

int main(void)
{
    keep(fixed_buffer(0));
    keep(make_text(499)); /* caller */
    keep(checked(400));   /* steady */
#if SCALE > 1
    keep(checked(70)); /* added */
#endif
    keep(vendor_copy(600)); /* vendor */
    memprof_snapshot("before");
    descend(100);
    memprof_snapshot("after");
    return 0;
}
