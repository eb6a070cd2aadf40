/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Memory that the program takes from the system, or protects, by itself. */
/* { dg-do run } */
/* { dg-require glibc } */
#include "check.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void *protected_block;

int main(void)
{
    size_t page = (size_t)getpagesize();
    KEEP(malloc(1));
    void **own = sbrk((intptr_t)page);
    CHECK(own != (void *)-1);
    own[8] = calloc(1, 100);
    CHECK(posix_memalign(&protected_block, page, 100) == 0);
    CHECK(mprotect(protected_block, page, PROT_NONE) == 0);
    return 0;
}

/* { dg-final { jq-is .leaks_checked true } } */
/* { dg-final { jq-true {.heap.lost_bytes <= 1 and .heap.live_bytes >= 201} } } */
