/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Compiled twice, as a.c and b.c, each with its own ENTRY and SIZE and its own "init". */
#include <check.h>
#include <stdlib.h>

#ifndef ENTRY
#define ENTRY entry
#define SIZE 100
#define INLINING
#endif

static void *volatile table;

static INLINING void init(void)
{
    KEEP(table);
    table = malloc(SIZE); /* init */
}

void ENTRY(void)
{
    init();
}

#ifdef OTHER
void OTHER(void);

int main(void)
{
    ENTRY();
    OTHER();
    return 0;
}
#endif
