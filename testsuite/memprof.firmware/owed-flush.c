/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A flush that interrupts a send is made as soon as that ends. */
/* { dg-do run } */
/* { dg-require cortex-m } */
/* { dg-options "-Wl,--wrap=memprof_port_emit" } */
#include "heap.h"

#include <memprof/port.h>

__typeof__(memprof_port_emit) __real_memprof_port_emit;
void __real__exit(int status);
static volatile unsigned sends;

UNPROBED void __wrap_memprof_port_emit(const void *bytes, size_t length)
{
    if (sends++ == 0)
        memprof_flush();
    __real_memprof_port_emit(bytes, length);
}

int main(void)
{
    unsigned rounds = 0;
    for (; !sends; rounds++) {
        void *block = malloc(8);
        KEEP(block);
        free(block);
    }
    board_print_number("rounds", rounds);
    __real__exit(0); /* with no flush of its own */
}

/* { dg-final { calls-are main 1 } } */
/* { dg-final { jq-true ".heap.allocations >= [printed rounds] - 1" } } */
