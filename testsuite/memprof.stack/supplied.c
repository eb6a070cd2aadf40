/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A stack that the program supplies may hold anything, and keeps the program's paint and canary. */
/* { dg-do run } */
/* { dg-options "-Wl,--no-warn-rwx-segments -Wl,-z,now" } PowerPC's static makecontext has one. */
/* { dg-variants {-O2} } */
#include "paint.h"

#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { SIZE = 256 << 10, OWN_PAINT = 0x5a, CANARY = 0x77 };

static ucontext_t caller, fiber;
static volatile size_t depth;

UNPROBED static void takes(void)
{
    size_t size = depth;
    char *bytes = __builtin_alloca(size);
    FILL(bytes, size);
}

NOINLINE static void work(void)
{
    CALL(takes());
}

static void run_on(unsigned char *stack, const char *name, size_t bytes)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstack(&attributes, stack, SIZE) == 0);
    depth = bytes;
    run_in_thread(&(struct test){name, work}, &attributes);
}

static void never_returns(void)
{
    MEASURE("fiber", work());
    swapcontext(&fiber, &caller);
}

static unsigned char *new_stack(void)
{
    return mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(void)
{
    unsigned char *stack = new_stack();
    run_on(stack, "fresh", 30000);
    run_on(stack, "same_again", 30000);
    run_on(stack, "shallower", 3000);

    stack = new_stack();
    for (size_t i = 0; i < SIZE; i++)
        stack[i] = (unsigned char)rand();
    CHECK(mprotect(stack, (size_t)getpagesize(), PROT_NONE) == 0);
    run_on(stack, "junk", 10000);

    stack = memset(new_stack(), OWN_PAINT, SIZE);
    stack[0] = CANARY;
    run_on(stack, "painted", 20000);
    run_on(stack, "painted_again", 5000);
    CHECK(stack[0] == CANARY);
#ifdef __MEMPROF__
    size_t unused = 1;
    while (stack[unused] == OWN_PAINT)
        unused++;
    CHECK(SIZE - unused > 20000 && SIZE - unused < 30000);
#endif

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack = new_stack(), .ss_size = SIZE};
    makecontext(&fiber, never_returns, 0);
    depth = 7000;
    swapcontext(&caller, &fiber);
    munmap(stack, SIZE);
    return 0;
}

/* { dg-final { peaks-match-paint } } */
/* { dg-final { jq-is {[.threads[1:][].stack_size_bytes] | unique} {[262144]} } } */
