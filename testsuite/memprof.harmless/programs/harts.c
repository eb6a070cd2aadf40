/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Three harts run the same code at once, each with traps of its own. lint: GCC only */
#include "../../memprof.firmware/heap.h"

enum { HARTS = 3, ROUNDS = 300, STACK_BYTES = 4096 };
__attribute__((used, aligned(16))) char stacks[HARTS][STACK_BYTES];
__attribute__((used)) volatile int may_start;
static volatile int has_finished[HARTS];
DECLARE_POOL

static UNPROBED uintptr_t hart(void)
{
    uintptr_t number;
    __asm__ volatile("csrr %0, mhartid" : "=r"(number));
    return number;
}

NOINLINE void shared(uintptr_t kind)
{
    pool_give(pool_take(8, 0x1000 * (hart() + 1) + kind));
    KEEP(0);
}

static __attribute__((interrupt, aligned(4))) void on_trap(void)
{
    shared(0x10);
    __asm__ volatile("csrr t0, mepc\n\taddi t0, t0, 4\n\tcsrw mepc, t0" : : : "t0");
}

NOINLINE void work(void)
{
    __asm__ volatile("csrw mtvec, %0" : : "r"(on_trap));
    for (int i = 0; i < ROUNDS; i++) {
        shared(0x20);
        __asm__ volatile("ecall" : : : "memory");
    }
    has_finished[hart()] = 1;
}

__attribute__((used)) void other_hart(void)
{
    work();
    for (;;)
        __asm__ volatile("wfi");
}

__asm__(".section .boot, \"ax\"\n.option push\n.option norelax\n.globl boot\n"
        "boot: csrr t0, mhartid\n"
        "bnez t0, 1f\n"
        "tail _start\n"
        "1: lw t1, may_start\n"
        "beqz t1, 1b\n"
        "la gp, __global_pointer$\n"
        "la sp, stacks + 4096\n"
        "slli t0, t0, 12\n"
        "add sp, sp, t0\n"
        "call other_hart\n"
        ".option pop\n.text");

int main(void)
{
    may_start = 1;
    work();
    for (int i = 0; i < HARTS; i++)
        while (!has_finished[i]) {
        }
    return 0;
}
