/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A thread's first probes, indirect call and allocation take little of its stack. */
/* { dg-do run } */
/* { dg-require native } */
/* { dg-options -Wl,-z,now } */
#include "hostile.h"

#include <stdio.h>
#include <string.h>

enum { STACK = 128 << 10, PAINT = 0xa5 };

static _Alignas(4096) unsigned char stack[STACK];
static unsigned char *lowest_frame;

NOINLINE static void inner(void)
{
    KEEP(0);
}

static void (*volatile pointer)(void) = inner;

NOINLINE static void probes(void)
{
    lowest_frame = __builtin_alloca(16);
    CALL(pointer());
}

NOINLINE static void allocates(void)
{
    lowest_frame = __builtin_alloca(16);
    LEAK(24); /* NOLINT(clang-analyzer-core.StackAddressEscape): only the address is used */
}

UNPROBED static long depth_of(void (*function)(void))
{
    unsigned char *end = __builtin_alloca(16);
    for (volatile unsigned char *byte = stack; byte < end - 128; byte++)
        *byte = PAINT;
    function();
    unsigned char *byte = stack;
    while (*byte == PAINT)
        byte++;
    return lowest_frame - byte;
}

UNPROBED static void *run(void *depths)
{
    ((long *)depths)[0] = depth_of(probes);
    /* malloc sets a thread up on a deeper stack than the runtime's. */
    void *volatile block = malloc(24);
    free(block);
    ((long *)depths)[1] = depth_of(allocates);
    return NULL;
}

int main(void)
{
    long depths[2];
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstack(&attributes, stack, STACK) == 0);
    CHECK(pthread_create(&thread, &attributes, run, depths) == 0);
    join_thread(thread);
    printf("%ld %ld", depths[0], depths[1]);
    return 0;
}

/* { dg-final { check "the probes' bytes" {[lindex $::case(output) 0] <= 256} $::case(output) } } */
/* { dg-final { check "the allocation's bytes" {[lindex $::case(output) 1] <= 256} $::case(output) } } */
/* { dg-final { path-is allocates live_bytes 24; arc-is probes inner 1 } } */
