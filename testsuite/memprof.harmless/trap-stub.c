/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A stub in assembly moves to a stack of its own and calls C twice, as a kernel's port does. A
   callback with interrupts masked is no trap. */
/* lint: GCC only */
/* { dg-do run } */
/* { dg-require riscv } */
/* { dg-variants {-O0 -Os {-O2 -fplugin-arg-memprof-mode=heap}} } */
#include "../memprof.firmware/heap.h"

__attribute__((used, aligned(16))) char trap_stack[2048];

ALLOCATING(take, 8)

NOINLINE void handler(void)
{
    KEEP(take());
}

void stub(void);
__asm__(".text\n.balign 4\n"
        "stub: mv s11, sp\n"
        "la sp, trap_stack + 2048\n"
        "call handler\n"
        "call handler\n"
        "mv sp, s11\n"
        "csrr t0, mepc\n"
        "addi t0, t0, 4\n"
        "csrw mepc, t0\n"
        "mret");

NOINLINE void trapping(void)
{
    __asm__ volatile("csrw mtvec, %0\n\tecall"
                     :
                     : "r"(stub)
                     : "ra", "s11", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "a0", "a1", "a2",
                       "a3", "a4", "a5", "a6", "a7", "memory");
    KEEP(take());
}

UNPROBED NOINLINE void library(void (*callback)(void))
{
    callback();
    KEEP(0);
}

int main(void)
{
    trapping();
    trapping();
    library(handler);
    return 0;
}

/* { dg-final { path-is {take handler} allocations 4 } } */
/* { dg-final { path-is {take trapping main} allocations 2 } } */
/* { dg-final { path-is {... main} allocations 3 } } */
/* { dg-final { if {[counts-calls]} { stack-is "interrupt 1" {take handler} 16 128; jq-true {all(.threads[]; .stack_peak_bytes < 512)} } } } */
