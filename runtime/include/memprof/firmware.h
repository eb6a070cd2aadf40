/* SPDX-License-Identifier: 0BSD */
/* What bare metal adds to <memprof.h>. It vanishes in the same way. */
#ifndef MEMPROF_FIRMWARE_H
#define MEMPROF_FIRMWARE_H

#include <memprof.h>
#include <stddef.h>

#if defined __MEMPROF__ || defined MEMPROF_ENABLE

#ifdef __cplusplus
extern "C" {
#endif

/* Calls between the two belong to an interrupt, not to what it interrupted.
   They nest. Call them from the unprobed stub around a handler. Cortex-M needs
   neither, nor does a function with the interrupt attribute under the plugin. */
void memprof_interrupt_enter(void);
void memprof_interrupt_exit(void);

/* Gives a new name to TASK, or to the running task if that is null. */
void memprof_task_name(const void *task, const char *name);

/* Names the SIZE bytes at BASE as the stack of TASK, or of main if that is null, and fills the free
   part with a pattern. Call it after memprof_task_create, and before anything is put on a new
   stack. */
void memprof_task_stack(const void *task, void *base, size_t size);

/* Call this from the interrupt that memprof_port_clock's counter raises when it
   wraps, unless the firmware allocates or flushes at least once in each wrap. */
void memprof_clock_wrapped(void);

#ifdef __cplusplus
}
#endif

/* At file scope in one C file, on a Cortex-M with BASEPRI: the runtime masks only interrupts from
   this priority down. It is a value for that register, and not 0. */
#define MEMPROF_MASK_FROM(priority)                                                                \
    __asm__(".globl memprof_with_guard");                                                          \
    __attribute__((used)) const unsigned char memprof_masked_priority = (priority)

#else

#define MEMPROF_MASK_FROM(priority) struct memprof_masked_priority
#define memprof_interrupt_enter() ((void)0)
#define memprof_interrupt_exit() ((void)0)
#define memprof_task_name(task, name) (MEMPROF_UNUSED_(task), MEMPROF_UNUSED_(name))
#define memprof_task_stack(task, base, size)                                                       \
    (MEMPROF_UNUSED_(task), MEMPROF_UNUSED_(base), MEMPROF_UNUSED_(size))
#define memprof_clock_wrapped() ((void)0)

#endif

#endif
