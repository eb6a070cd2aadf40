/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Three harts run the same code at once, each with traps of its own. lint: GCC only */
#include "../../memprof.firmware/heap.h"

#include <memprof/port.h>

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

#ifdef EXITS_DURING_SEND
static volatile int emitters, is_holding, is_exiting;
static volatile uintptr_t hart_to_hold;
__typeof__(memprof_port_emit) __real_memprof_port_emit;

/* Holds hart 1 in the middle of a chunk, for that many turns after main has returned. */
UNPROBED void __wrap_memprof_port_emit(const void *bytes, size_t length)
{
    if (emitters++ == 1)
        board_print_number("overtaken", 1);
    __real_memprof_port_emit(bytes, length / 2);
    if (hart_to_hold && hart() == hart_to_hold) {
        hart_to_hold = 0;
        for (is_holding = 1; !is_exiting;) {
        }
        for (volatile uint64_t turns = EXITS_DURING_SEND; turns > 0; turns--) {
        }
    }
    __real_memprof_port_emit((const char *)bytes + length / 2, length - length / 2);
    emitters--;
}
#endif

static UNPROBED void wait_for_all(void)
{
    for (int i = 0; i < HARTS; i++)
        while (!has_finished[i]) {
        }
}

__attribute__((used)) void other_hart(void)
{
    work();
#ifdef EXITS_DURING_SEND
    if (hart() == 1) {
        wait_for_all();
        for (hart_to_hold = 1; hart_to_hold;)
            memprof_flush();
    }
#endif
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
    wait_for_all();
#ifdef EXITS_DURING_SEND
    while (!is_holding) {
    }
    pool_take(5, 0x100);
    is_exiting = 1;
#endif
    return 0;
}
