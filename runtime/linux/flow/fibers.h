/* SPDX-License-Identifier: 0BSD */
/* Gives each fiber of makecontext a context, and knows it by its stack. */
#ifndef MEMPROF_FLOW_FIBERS_H
#define MEMPROF_FLOW_FIBERS_H

#include <stdint.h>
#include <ucontext.h>

/* UCONTEXT is about to be made, on the stack that it names. */
void memprof_fiber_add(const ucontext_t *ucontext);
/* The fiber whose stack holds ADDRESS has returned. */
void memprof_fiber_end(uintptr_t address);

/* The two halves of swapcontext. */
void memprof_ucontext_save(const ucontext_t *ucontext);
void memprof_ucontext_resume(const ucontext_t *ucontext);
/* setcontext, whose ucontext may come from getcontext, unseen. */
void memprof_ucontext_set(const ucontext_t *ucontext);

/* Control is about to jump to STACK_POINTER, on whichever stack that is. */
void memprof_resume_at(uintptr_t stack_pointer);

#endif
