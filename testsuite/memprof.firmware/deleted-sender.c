/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A flush loses nothing if the sender that it finds is deleted, or has met a fault. No exit
 * follows.
 */
/* { dg-do run } */
/* { dg-require cortex-m } */
/* { dg-options "-Wl,--wrap=memprof_port_emit" } */
/* { dg-variants {-Os {-Os -DMEMPROF_KEEP_EVENTS=0} {-Os -DFAULTS}} } */
#include "heap.h"

#include <memprof/storage.h>

enum { WORKERS = 60 };

__typeof__(memprof_port_emit) __real_memprof_port_emit;
void __real__exit(int status);
static volatile uint32_t bytes_to_cut, rounds, workers;
static void *scheduler[5];
static char worker_task, manager_task;

DECLARE_POOL

static UNPROBED NOINLINE void preempt(void)
{
#ifdef FAULTS
    if (workers == WORKERS)
        __builtin_trap();
#endif
    __builtin_longjmp(scheduler, 1);
}

UNPROBED void __wrap_memprof_port_emit(const void *bytes, size_t length)
{
    for (const uint8_t *byte = bytes; length > 0; length--) {
        if (bytes_to_cut && --bytes_to_cut == 0)
            preempt();
        __real_memprof_port_emit(byte++, 1);
    }
}

static UNPROBED void flush_and_stop(const void *dead)
{
    pool_take(5, 16);
    memprof_flush();
    memprof_task_delete(dead);
    board_print("\n"); /* the remains of chunks may be on this line */
    board_print_number("rounds", rounds);
    __real__exit(0);
}

UNPROBED void HardFault_Handler(void)
{
    flush_and_stop(NULL);
}

NOINLINE void worker(void)
{
    for (;;) {
        for (int i = 0; i < 3; i++, rounds++)
            pool_give(pool_take(8, 32));
        memprof_flush();
    }
}

static UNPROBED NOINLINE void run_worker(void)
{
    memprof_task_create(&worker_task, "worker");
    memprof_task_switch(&worker_task);
    bytes_to_cut = 1 + workers * workers * 7919 % 2000;
    if (!__builtin_setjmp(scheduler))
        worker();
    memprof_task_switch(&manager_task);
}

UNPROBED int main(void)
{
    memprof_task_create(&manager_task, "manager");
    /* Every other one is replaced by a task with its handle, and not deleted. */
    for (workers = 1; run_worker(), workers < WORKERS; workers++)
        if (workers % 2)
            memprof_task_delete(&worker_task);
    flush_and_stop(&worker_task);
}

/* { dg-final { jq-is {.heaps[1] | [.allocations, .live_bytes]} "\[[expr {[printed rounds] + 1}],5\]" } } */
/* { dg-final { calls-are worker 60 pool_give [printed rounds] } } */
