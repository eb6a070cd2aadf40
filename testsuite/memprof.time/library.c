/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Time in libc belongs to the function that was called, and not to the last one called. */
/* { dg-do run } */
/* { dg-variants {-O2 {-O2 -static}} } */
#include "spin.h"

#include <stdlib.h>
#include <string.h>

static char text[24 << 20];

static NOINLINE void fill(void)
{
    FOR_MILLISECONDS(200) KEEP(memset(text, 'x', sizeof text - 1));
}

static NOINLINE size_t measure(const char *string)
{
    return strlen(string);
}

static int compare(const void *left, const void *right)
{
    BUSY();
    return *(const char *)left - *(const char *)right;
}

int main(void)
{
    fill();
    FOR_MILLISECONDS(200) CHECK(measure(text) == sizeof text - 1);
    FOR_MILLISECONDS(200) qsort(text, 4, 1, compare);
    SPIN(200);
}

/* { dg-options -fno-builtin-memset } */
/* { dg-final { path-share-is {memset fill:14 main:30} 25 5 } } */
/* { dg-final { path-share-is {strlen measure:19 main:31} 25 5 } } */
/* { dg-final { path-share-is {compare qsort main:32} 25 5; path-share-is {main:33} 25 5 } } */
/* { dg-final { scan-report {memset\n.*ms .*from fill +library.c:14} --view library } } */
/* { dg-final { jq-is .notes {[]} } } */
