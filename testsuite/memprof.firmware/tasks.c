/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A preemptive scheduler, hooked as FreeRTOS is, with tasks that share code. */
/* { dg-do run } */
/* { dg-require cortex-m } */
/* { dg-variants {-Os {-O2 -fplugin-arg-memprof-mode=heap}} } */
#include "heap.h"

#undef __linux__ /* clang-tidy reads this file as host code */
#include <memprof/freertos.h>
#include <stdlib.h>

#define MEMPROF_RAM 8192
#include <memprof/storage.h>

enum { ROUNDS = 400, STACK_WORDS = 240, SAVED_WORDS = 16 };

static struct task {
    uint32_t *stack_pointer;
    const char *pcTaskName;
    uint32_t stack[STACK_WORDS];
} tasks[2], *volatile pxCurrentTCB;
static volatile unsigned switches;
static volatile int second_is_done;
DECLARE_POOL

NOINLINE void shared(size_t size)
{
    pool_give(pool_take(size, size));
    KEEP(0);
}

NOINLINE void buffered(void)
{
    char buffer[200];
    KEEP(buffer);
    shared(32);
}

NOINLINE void second(void *unused)
{
    for (int i = 0; i < ROUNDS; i++)
        buffered();
    __asm__ volatile("cpsid i" ::: "memory");
    traceTASK_DELETE(pxCurrentTCB);
    second_is_done = 1;
    __asm__ volatile("cpsie i" ::: "memory");
    for (;;)
        KEEP(unused);
}

NOINLINE void create(struct task *task, const char *name, void (*entry)(void *))
{
    uint32_t *frame = &task->stack[STACK_WORDS - SAVED_WORDS];
    frame[13] = 0;
    frame[14] = (uintptr_t)entry & ~1U;
    frame[15] = 1 << 24; /* Thumb */
    task->pcTaskName = name;
    traceTASK_CREATE(task);
    task->stack_pointer = frame;
}

NOINLINE void first(void *unused)
{
    for (int life = 0; life < 2; life++) {
        create(&tasks[1], "second", second);
        for (int i = 0; i < ROUNDS; i++)
            shared(16);
        while (!second_is_done)
            KEEP(unused);
        tasks[1].stack_pointer = NULL;
        second_is_done = 0;
    }
    board_timer(NULL, 0);
    CHECK(switches > 100);
    exit(0);
}

__attribute__((used)) NOINLINE uint32_t *schedule(uint32_t *stack_pointer)
{
    if (pxCurrentTCB)
        pxCurrentTCB->stack_pointer = stack_pointer;
    pxCurrentTCB = &tasks[pxCurrentTCB == tasks && tasks[1].stack_pointer && !second_is_done];
    traceTASK_SWITCHED_IN();
    board_timer(NULL, BOARD_TICKS_IN_10000_INSTRUCTIONS / 4 + ++switches % 31);
    return pxCurrentTCB->stack_pointer;
}

__attribute__((naked)) void SysTick_Handler(void)
{
    __asm__(".syntax unified\n"
            "mrs r0, psp; subs r0, #32; mov r1, r0; stm r1!, {r4-r7}\n"
            "mov r4, r8; mov r5, r9; mov r6, r10; mov r7, r11; stm r1!, {r4-r7}\n"
            "bl schedule\n"
            "mov r1, r0; adds r0, #16; ldm r0!, {r4-r7}; msr psp, r0\n"
            "mov r8, r4; mov r9, r5; mov r10, r6; mov r11, r7; ldm r1!, {r4-r7}\n"
            "movs r0, #2; mvns r0, r0; bx r0"); /* to thread mode, on the process stack */
}

NOINLINE int xPortStartScheduler(void)
{
    static uint32_t discarded[SAVED_WORDS];
    __asm__ volatile("msr psp, %0" : : "r"(&discarded[SAVED_WORDS]));
    pxCurrentTCB = NULL;
    board_timer(NULL, 100);
    for (;;)
        KEEP(0);
}

int main(void)
{
    create(&tasks[0], "first", first);
    pxCurrentTCB = tasks;
    traceTASK_SWITCHED_IN();
    KEEP(xPortStartScheduler());
}

/* { dg-final { path-is {shared first} allocations 800 bytes_allocated 12800 live_bytes 0 } } */
/* { dg-final { path-is {shared buffered second} allocations 800 bytes_allocated 25600 } } */
/* { dg-final { jq-is {.paths | length} 2 } } */
/* { dg-final { jq-is {[.threads[].name] | sort} {["first","interrupt 15","main","second"]} } } */
/* { dg-final { if {[counts-calls]} { calls-are shared 1600 second 2; arc-is first shared 800 } } } */
/* { dg-final { if {[counts-calls]} { stack-is second {... shared buffered second} 200 320 } } } */
