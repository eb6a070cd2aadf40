/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One callee does all the work of three callers that call it equally often. They reach it by
   a call, by a tail call, and by two tail calls. */
/* { dg-do run } */
/* { dg-variants {-O2 {-O2 -flto}} } */
#include "spin.h"

static NOINLINE void leaf(void)
{
    BUSY();
}

static NOINLINE void work(int milliseconds)
{
    FOR_MILLISECONDS(milliseconds) leaf();
}

static NOINLINE void most(void)
{
    work(840);
    __asm__ volatile("");
}

static NOINLINE void some(void)
{
    work(240);
}

static NOINLINE void between(void)
{
    work(120);
}

static NOINLINE void least(void)
{
    between();
}

int main(void)
{
    most();
    some();
    least();
}

/* { dg-final { time-share-is total most 70; time-share-is total some 20 } } */
/* { dg-final { time-share-is total least 10; time-share-is total work 100 } } */
/* { dg-final { path-share-is {leaf work between:31 least:36 main:43} 10 4 } } */
