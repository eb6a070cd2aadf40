/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Loops, branches, a tail call, soft float, and a function that never runs. */
#include <check.h>

volatile unsigned long long divisor = 3;
int other_unit(int number);

NOINLINE int never_runs(int number)
{
    return number + 1;
}

static NOINLINE int classify(int number)
{
    if (number % 3 == 0)
        return other_unit(number);
    if (number < 0)
        return never_runs(number);
    return (unsigned)number / divisor > 10;
}

int main(void)
{
    int sum = 0;
    for (int i = 0; i < 100; i++)
        sum += classify(i);
    return sum == 0;
}
