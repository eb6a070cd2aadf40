/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A huge block that lives for one operation among thousands, then a failure and a crash. */
#include <check.h>
#include <stdint.h>
#include <stdlib.h>

static void *volatile blocks[5000];

NOINLINE static void spike(void)
{
    void *block = malloc(50 << 20);
    KEEP(block);
    free(block);
}

NOINLINE static void give_up(void)
{
    blocks[0] = malloc(PTRDIFF_MAX / 2 + 1);
    abort();
}

int main(void)
{
    for (int i = 0; i < 5000; i++) {
        blocks[i] = malloc(200);
        if (i == 2502)
            spike();
    }
    give_up();
    return 0;
}
