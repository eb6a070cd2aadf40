/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef LOSE_H
#define LOSE_H

#include "check.h"

#include <stdlib.h>

/* The words nearest the caller's frame are spared, as the next function's may leave gaps there. */
#ifndef SPARED_WORDS
#define SPARED_WORDS 32
#endif

static NOINLINE void litter(void *block)
{
    void *volatile copies[512];
    for (int i = 0; i < 512; i++)
        copies[i] = i < 512 - SPARED_WORDS ? block : NULL;
    KEEP(copies);
}

/* Takes the address out of the scratch registers, which memcheck searches. */
static NOINLINE void forget(void *first, ...)
{
    KEEP(first);
}

/* Loses 100 bytes, whose address stays all over the dead stack. */
static NOINLINE void lose(void)
{
    void *volatile block = calloc(1, 100);
    litter(block);
    block = NULL;
    forget(block, 0L, 0L, 0L, 0L, 0L);
}

#endif
