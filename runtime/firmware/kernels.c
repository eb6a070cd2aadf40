/* SPDX-License-Identifier: 0BSD */
/* The C that the rules of runtime/rtos need. */
#define MEMPROF_ENABLE
#include <memprof/firmware.h>
#include <memprof/port.h>

#pragma weak memprof_port_core

extern void *volatile pxCurrentTCB __attribute__((weak));
extern void *volatile pxCurrentTCBs[] __attribute__((weak));
extern void *_tx_thread_current_ptr[] __attribute__((weak));
/* Only the ThreadX for several cores has this. */
extern char _tx_thread_smp_protection[] __attribute__((weak));

/* Keeps default/no-kernel.c out of the link. */
__attribute__((weak)) const void *const memprof_kernel_or_none = NULL;

static unsigned running_core(void)
{
    return memprof_port_core ? memprof_port_core() : 0;
}

void *memprof_freertos_task(void)
{
    return &pxCurrentTCB ? pxCurrentTCB : pxCurrentTCBs[running_core()];
}

/* ThreadX calls the rest with TX_ENABLE_EXECUTION_CHANGE_NOTIFY. */
void _tx_execution_initialize(void) {}
void _tx_execution_thread_exit(void) {}

void _tx_execution_thread_enter(void)
{
    memprof_task_switch(_tx_thread_current_ptr[_tx_thread_smp_protection ? running_core() : 0]);
}

/* Where the hardware names the interrupt, handlers need not call these in pairs. */
void _tx_execution_isr_enter(void)
{
    if (!memprof_port_interrupt())
        memprof_interrupt_enter();
}

void _tx_execution_isr_exit(void)
{
    if (!memprof_port_interrupt())
        memprof_interrupt_exit();
}
