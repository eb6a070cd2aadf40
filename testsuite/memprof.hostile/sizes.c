/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Empty, failed and huge requests. */
/* { dg-do run } */
/* { dg-variants {-O2 {-O2 MEMPROF_RECORD=events}} } */
/* { dg-require native dynamic } */
#include "hostile.h"

#include <errno.h>
#include <stdint.h>

static volatile size_t too_much = SIZE_MAX / 2, huge = (size_t)5 << 30, nothing;

NOINLINE static void shrink_to_nothing(void)
{
    KEEP(realloc(malloc(10), nothing));
}

NOINLINE static void fail(void)
{
    void *kept = malloc(20);
    errno = 0;
    CHECK(!malloc(too_much) && errno == ENOMEM);
    CHECK(!calloc(too_much, 4) && !realloc(kept, too_much));
    CALL(free(kept));
}

NOINLINE static void exceed_four_gigabytes(void)
{
    void *block = malloc(huge);
    CHECK(block);
    CHECK(realloc(block, huge + 1));
}

int main(void)
{
    shrink_to_nothing();
    fail();
    exceed_four_gigabytes();
    return 0;
}

/* { dg-final { path-is {shrink_to_nothing main} allocations 1 frees 1 live_bytes 0 } } */
/* { dg-final { path-is {fail main} allocations 1 frees 1 bytes_allocated 20 } } */
/* { dg-final { heap-is bytes_allocated 10737418271 peak_bytes 5368709121 live_bytes 5368709121 } } */
/* { dg-final { jq-is {[.faults[] | [.kind, .frames[].function]] | unique} {[["failed_allocation","fail","main"]]} } } */
/* { dg-final { jq-is {[.faults[].count] | add} 3 } } */
