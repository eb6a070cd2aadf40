/* SPDX-License-Identifier: 0BSD */
/* The machine stacks of threads, also of those that have ended: libc keeps them for later threads.
   Hold the lock. */
#ifndef MEMPROF_THREAD_STACK_RECORDS_H
#define MEMPROF_THREAD_STACK_RECORDS_H

#include "containers/ranges.h"
#include "sys/proc.h"
#include "thread/context.h"

#include <ucontext.h>

struct memprof_stack_record {
    /* The address of a thread-local word, which points back here while the stack is this thread's.
       libc puts it just above the frames, except for the main thread. */
    struct memprof_link link;
    struct memprof_context *context;
    int thread;
    bool is_main;
    uintptr_t descriptor; /* its pthread_t */
    /* What the kernel saved on the program's alternate stack, when it last used one. */
    const ucontext_t *on_alternate;
    uintptr_t floor;    /* 0 if unknown, and may be up to a page too low */
    uintptr_t ended_at; /* no frame below it is live; 0 while the thread runs */
    uintptr_t left_at;  /* the stack pointer when it last switched to a fiber. Needs no lock */

    /* The block that realloc is at work on. It is in no table, but what it points to is not lost.
     */
    atomic_uintptr_t moving_start, moving_end;
    atomic_bool is_copying;

    /* leak/other_threads.c */
    atomic_int is_awaited; /* RISC-V has no exchange of a byte */
    _Atomic(const ucontext_t *) stopped_at;
    struct memprof_sleeper before_stop;
};

/* The calling thread's, or null. */
extern __thread struct memprof_stack_record *memprof_own_stack MEMPROF_HIDDEN;

/* Other thread-local variables are as far from it in every thread. The copy is volatile, or GCC may
   subtract it with an instruction that a static link rejects. */
MEMPROF_INLINE uintptr_t memprof_own_stack_address(void)
{
    volatile uintptr_t address = (uintptr_t)&memprof_own_stack;
    return address;
}

/* Needs no lock. */
MEMPROF_INLINE void memprof_note_moving(const void *block, size_t size, bool is_copying)
{
    struct memprof_stack_record *stack = memprof_own_stack;
    if (!stack)
        return;
    atomic_store_explicit(&stack->moving_start, (uintptr_t)block, memory_order_relaxed);
    atomic_store_explicit(&stack->moving_end, block ? (uintptr_t)block + size : 0,
                          memory_order_relaxed);
    atomic_store_explicit(&stack->is_copying, is_copying, memory_order_release);
}

void memprof_stack_record_begin(struct memprof_context *context);

/* In no useful order; null gives the first. */
struct memprof_stack_record *memprof_next_stack_record(const struct memprof_stack_record *stack);
#define FOR_EACH_STACK_RECORD(stack)                                                               \
    for (struct memprof_stack_record *stack = NULL; (stack = memprof_next_stack_record(stack));)

#endif
