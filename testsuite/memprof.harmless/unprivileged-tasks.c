/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Two unprivileged tasks preempt each other under an MPU that leaves the RAM open. With a lock that
   masks interrupts through a supervisor call, as the manual shows it, all that they do is
   recorded. lint: GCC only */
/* { dg-do run } */
/* { dg-require thumb2 } */
/* { dg-options "-fplugin-arg-memprof-rules=@DIR@/programs/open-mpu.rules" } */
#include "cortex-m.h"

#include <memprof/port.h>

enum { ROUNDS = 500, STACK_WORDS = 400, SAVED_WORDS = 16 };
static struct task {
    uint32_t *stack_pointer, stack[STACK_WORDS];
} __attribute__((aligned(8))) tasks[2], *running;
static volatile unsigned finished[2], switches;
DECLARE_POOL

UNPROBED __attribute__((naked)) void SVC_Handler(void)
{
    __asm__("tst lr, #4\n\tite eq\n\tmrseq r1, msp\n\tmrsne r1, psp\n\t"
            "ldr r0, [r1]\n\tmrs r2, basepri\n\tstr r2, [r1]\n\tmsr basepri, r0\n\tbx lr");
}

static UNPROBED uintptr_t swap_basepri(uintptr_t value)
{
    register uintptr_t r0 __asm__("r0") = value;
    __asm__ volatile("svc 0" : "+r"(r0) : : "memory");
    return r0;
}

UNPROBED uintptr_t memprof_port_lock(void)
{
    return swap_basepri(0x20);
}

UNPROBED void memprof_port_unlock(uintptr_t state)
{
    swap_basepri(state);
}

NOINLINE void shared(size_t size)
{
    pool_give(pool_take(size, size));
    KEEP(0);
}

NOINLINE void work(uintptr_t index)
{
    for (int i = 0; i < ROUNDS; i++)
        shared(8 + 8 * index);
    for (finished[index] = 1;;) {
    }
}

void _exit(int status);

__attribute__((used)) uint32_t *switch_tasks(uint32_t *stack_pointer)
{
    if (running)
        running->stack_pointer = stack_pointer;
    if (finished[0] && finished[1])
        _exit(switches < 20);
    running = &tasks[switches++ % 2];
    memprof_task_switch(running);
    SET_CONTROL(1);
    return running->stack_pointer;
}

__attribute__((naked)) void SysTick_Handler(void)
{
    __asm__("mrs r0, psp\n\tstmdb r0!, {r4-r11}\n\tbl switch_tasks\n\t"
            "ldmia r0!, {r4-r11}\n\tmsr psp, r0\n\tmvn lr, #2\n\tbx lr");
}

NOINLINE void protect_flash(void)
{
    SET_REGION(0, 0, 22, ANYONE_READS);
    SET_REGION(1, 0x20000000, 22, ANYONE);
    SET_MPU(1);
}

int main(void)
{
    static uint32_t scratch[SAVED_WORDS];
    for (uintptr_t i = 0; i < 2; i++) {
        uint32_t *frame = tasks[i].stack_pointer = &tasks[i].stack[STACK_WORDS - SAVED_WORDS];
        frame[8] = i;
        frame[14] = (uintptr_t)work & ~1U;
        frame[15] = 1 << 24; /* Thumb */
        memprof_task_create(&tasks[i], i ? "second" : "first");
    }
    protect_flash();
    __asm__ volatile("msr psp, %0" : : "r"(scratch + SAVED_WORDS));
    REGISTER(0xe000ed20) = 0xffU << 24; /* SysTick is the least urgent */
    board_timer(NULL, 251);
    for (;;) {
    }
}

/* { dg-final { calls-are shared 1000 work 2 } } */
/* { dg-final { path-is {shared work} allocations 1000 live_bytes 0 } } */
/* { dg-final { jq-is {[.threads[] | select(.kind == "task") | [.name, .bytes_allocated]]} {[["first",4000],["second",8000]]} } } */
