/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An allocator without probes of its own keeps the lines and inlined frames of its callers. */
/* { dg-do run } */
#include "check.h"

#include <memprof.h>
#include <stddef.h>

static char pool[64];

NOINLINE MEMPROF_EXCLUDE MEMPROF_ALLOC(1) void *take(size_t size)
{
    return pool + size;
}

static inline __attribute__((always_inline)) void *take_pair(void)
{
    return take(2);
}

NOINLINE void use(void)
{
    KEEP(take_pair());
    KEEP(take(16));
}

int main(void)
{
    use();
    return 0;
}

/* { dg-final { path-is {take_pair use main} allocations 1 live_bytes 2 } } */
/* { dg-final { jq-true {[.paths[] | select(.live_bytes == 16).frames[0].line] == [24]} } } */
