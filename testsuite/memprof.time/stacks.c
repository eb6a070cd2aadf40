/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A sample writes nothing on a fiber's stack, nor on the program's alternate stack. */
/* { dg-do run } */
/* { dg-require glibc } */
/* { dg-env LD_BIND_NOW=1 } */
/* { dg-variants {-O2 {-O2 -static}} } */
/* PowerPC's static makecontext draws a warning from the linker. */
/* { dg-skip-variant {-Os -static} } */
#include "spin.h"

#include <signal.h>
#include <string.h>
#include <ucontext.h>

static _Alignas(64) char stack[64 << 10];

static inline __attribute__((always_inline)) void paint_below(const char *end)
{
    for (volatile char *byte = stack; byte < end; byte++)
        *byte = 0x55;
}

static inline __attribute__((always_inline)) void check_paint(const char *end)
{
    for (const volatile char *byte = stack; byte < end; byte++)
        CHECK(*byte == 0x55);
}

/* The first turn takes the probes' slow paths, which do use the stack. */
static NOINLINE void spin_on_little(void)
{
    const char *end = (char *)__builtin_frame_address(0) - 512;
    for (int turn = 0; turn < 2; turn++) {
        paint_below(end);
        SPIN(turn ? 60 : 1);
    }
    check_paint(end);
}

static void on_signal(int number)
{
    (void)number;
    spin_on_little();
}

static NOINLINE void with_alternate_stack(void)
{
    paint_below(stack + sizeof stack);
    SPIN(60);
    check_paint(stack + sizeof stack);
}

static NOINLINE void without_it_again(void)
{
    SPIN(60);
}

int main(void)
{
    ucontext_t home, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &home;
    makecontext(&fiber, spin_on_little, 0);
    swapcontext(&home, &fiber);

    stack_t old;
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, &old) == 0);
    CHECK(old.ss_flags == SS_DISABLE && !old.ss_sp && old.ss_size == 0);
    with_alternate_stack();
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, found;
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR1, NULL, &found) == 0);
    CHECK(found.sa_handler == on_signal && memcmp(&found.sa_mask, &action.sa_mask, 8) == 0);
#ifdef __riscv
    /* qemu-riscv64 ignores a handler's mask, in a plain build too. */
    SPIN(60);
#else
    raise(SIGUSR1);
#endif
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &old) == 0 && old.ss_sp == stack);
    CHECK(sigaltstack(NULL, &old) == 0 && old.ss_flags == SS_DISABLE);
    without_it_again();
}

/* { dg-final { time-share-is total spin_on_little 25 8 } } */
/* { dg-final { time-share-is total with_alternate_stack 25 8 } } */
/* { dg-final { time-share-is total without_it_again 25 8 } } */
