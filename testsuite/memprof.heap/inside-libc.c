/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Blocks that libc allocates belong to the call that asked it, and a callback's to the callback. */
/* { dg-do run } */
/* { dg-options "-D_GNU_SOURCE" } */
#include "check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

NOINLINE static char *copy(const char *text)
{
    return strdup(text);
}

NOINLINE static void format(void)
{
    char *text;
    CHECK(asprintf(&text, "%0300d", 1) == 300);
}

NOINLINE static void read_nothing(void)
{
    FILE *file = fopen("/dev/null", "r");
    CHECK(file && fgetc(file) == EOF && fclose(file) == 0);
}

static int compare(const void *left, const void *right)
{
    KEEP(malloc(5));
    return *(const int *)left - *(const int *)right;
}

NOINLINE static void sort(void)
{
    int pair[] = {2, 1};
    qsort(pair, 2, sizeof *pair, compare);
    CHECK(pair[0] == 1);
}

int main(void)
{
    KEEP(copy("twelve chars"));
    format();
    read_nothing();
    sort();
    return puts("done") == EOF;
}

/* { dg-output "^done" } */
/* { dg-final { path-is {copy main} allocations 1 live_bytes 13 } } */
/* { dg-final { path-is {format main} live_blocks 1 live_bytes 301 } } */
/* musl has the stream and its buffer in one block. */
/* { dg-final { path-is {read_nothing main} allocations [expr {1 + [board-has glibc]}] live_blocks 0 } } */
/* { dg-final { path-is "compare [if-unwound qsort] sort main" allocations 1 live_bytes 5 } } */
/* { dg-final { calls-are compare 1 qsort 1; judge-memcheck } } */
