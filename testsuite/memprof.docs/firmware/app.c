/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <stdlib.h>

static void *volatile kept;

__attribute__((noinline)) static void take(void)
{
    kept = malloc(24);
}

int main(void)
{
    take();
    return 0;
}
