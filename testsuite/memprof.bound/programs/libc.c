/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Paths through the C library of a firmware. lint: GCC only */
#include "paint.h"

#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

volatile int sink = 42;
volatile double real = 1e-30;
char text[80];
int numbers[20];
jmp_buf place;

APART void formats(void)
{
    sink = snprintf(text, sizeof text, "%d %s %f %g %lld", sink, "text", real, real, 5LL);
}

APART void parses(void)
{
    sink = sscanf("12 0x1f", "%d %i", numbers, numbers + 1) + (int)strtod("1.25e200", NULL);
}

APART void allocates(void)
{
    void *volatile block = malloc(100);
    free(realloc(block, 300));
}

APART void computes(void)
{
    real = sin(real + 1e10) + pow(real, 0.3);
}

static int compare(const void *left, const void *right)
{
    FRAME(600);
    return *(const int *)left - *(const int *)right;
}

APART void searches(void)
{
    sink = bsearch(numbers, numbers, 20, sizeof *numbers, compare) != NULL;
}

APART void sorts(void)
{
    qsort(numbers, 20, sizeof *numbers, compare);
    sink = 1;
}

static APART void jumps_back(void)
{
    FRAME(300);
    longjmp(place, 1);
}

static APART void after_jump(void)
{
    FRAME(700);
}

APART void jumps(void)
{
    if (setjmp(place))
        after_jump();
    else
        jumps_back();
    sink = 1;
}

int main(void)
{
    MEASURE(formats);
    MEASURE(parses);
    MEASURE(allocates);
    MEASURE(computes);
    MEASURE(searches);
    MEASURE(sorts);
    MEASURE(jumps);
    return 0;
}
