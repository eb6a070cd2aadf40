/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Allocates, moves and frees in runs and at random, over many chunks of events. Prints the
   address of the last block. */
#include "check.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { SLOTS = 5000, RUNS = 3000, LONGEST_RUN = 40 };

static void *slots[SLOTS];

static size_t below(size_t limit)
{
    static uint32_t state;
    state = state * 1664525 + 1013904223;
    return (state >> 8) % limit;
}

NOINLINE static void change(void **slot, size_t size)
{
    if (*slot && size % 5 > 0) {
        free(*slot);
        *slot = NULL;
    } else {
        *slot = realloc(*slot, size + 1);
        CHECK(*slot);
    }
}

int main(void)
{
    for (int run = 0; run < RUNS; run++) {
        size_t first = below(SLOTS), stride = below(3), size = below(run % 100 ? 40 : 300000);
        for (size_t i = below(LONGEST_RUN); i > 0; i--)
            change(&slots[(first + i * stride) % SLOTS], size);
    }
    printf("%ju\n", (uintmax_t)(uintptr_t)malloc(12345));
    return 0;
}
