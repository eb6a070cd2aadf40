/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Recording starts before any constructor and ends after the last destructor. */
/* { dg-do run } */
#include "check.h"

#include <stdlib.h>

static void *blocks[3];

static void before_all(void)
{
    blocks[0] = malloc(1);
}
__attribute__((used, section(".preinit_array"))) static void (*const preinit)(void) = before_all;

__attribute__((constructor(101))) static void first_constructor(void)
{
    blocks[1] = malloc(20);
}

static void at_exit(void)
{
    blocks[2] = malloc(300);
}

__attribute__((destructor(101))) static void last_destructor(void)
{
    for (int i = 0; i < 3; i++)
        free(blocks[i]);
    KEEP(malloc(4));
}

int main(void)
{
    KEEP(blocks);
    return atexit(at_exit);
}

/* musl runs no .preinit_array. */
/* { dg-final { if {[board-has glibc]} {path-is {before_all} bytes_allocated 1 peak_bytes 1 live_blocks 0} } } */
/* { dg-final { path-is {first_constructor} bytes_allocated 20 peak_bytes 20 live_blocks 0 } } */
/* { dg-final { path-is {at_exit} bytes_allocated 300 peak_bytes 300 live_blocks 0 } } */
/* { dg-final { path-is {last_destructor} live_bytes 4 } } */
