/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A variable in a named register, as for a system call, lasts until the program's next call. */
/* { dg-do run } */
#include "programs/leak.h"

#ifdef __x86_64__
#define SCRATCH_REGISTER __asm__("r10")
#else
#define SCRATCH_REGISTER __asm__("r4")
#endif

static void *volatile block;

NOINLINE static long read_before_call(long value, int rare)
{
    register long held SCRATCH_REGISTER = value;
    if (__builtin_expect(!rare, 1))
        return 0;
    __asm__ volatile("" : "+r"(held));
    long seen = held;
    block = malloc(1);
    return seen;
}

int main(void)
{
    CHECK(read_before_call(42, 1) == 42);
}
/* { dg-final { path-is {read_before_call main} live_bytes 1 } } */
