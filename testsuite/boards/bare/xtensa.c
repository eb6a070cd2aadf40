/* SPDX-License-Identifier: GPL-3.0-or-later */
/* QEMU's Xtensa simulator with an LX106: start-up code, the timer, and the system calls that
   picolibc needs. lint: GCC only */
#include "board.h"

#include <memprof/firmware.h>
#include <stdlib.h>

enum { SIMULATOR_EXIT = 1, SIMULATOR_WRITE = 4, CONSOLE = 1 };
enum { TIMER_INTERRUPT = 1 << 6, CAUSE_IS_INTERRUPT = 4 };

extern uint32_t board_data_source[], board_data[], board_data_end[], board_bss_end[];
void __libc_init_array(void);
int main(void);

static void (*timer_handler)(void);
static volatile uint32_t timer_ticks;

static UNPROBED void simulator_call(uintptr_t number, uintptr_t a, const void *b, size_t c)
{
    register uintptr_t result __asm__("a2") = number;
    register uintptr_t first __asm__("a3") = a;
    register const void *second __asm__("a4") = b;
    register size_t third __asm__("a5") = c;
    __asm__ volatile("simcall" : "+a"(result), "+a"(first) : "a"(second), "a"(third) : "memory");
}

UNPROBED void board_write(const void *bytes, size_t length)
{
    simulator_call(SIMULATOR_WRITE, CONSOLE, bytes, length);
}

UNPROBED void _exit(int status)
{
    for (;;)
        simulator_call(SIMULATOR_EXIT, (uintptr_t)status, NULL, 0);
}

UNPROBED void abort(void)
{
    _exit(134);
}

static UNPROBED void set_alarm(void)
{
    uint32_t now;
    __asm__ volatile("rsr %0, ccount" : "=a"(now));
    __asm__ volatile("wsr %0, ccompare0; wsr %1, intenable; rsync"
                     :
                     : "a"(now + timer_ticks), "a"(timer_ticks ? TIMER_INTERRUPT : 0)
                     : "memory");
}

UNPROBED void board_interrupt(void)
{
    uint32_t cause;
    __asm__ volatile("rsr %0, exccause" : "=a"(cause));
    if (cause != CAUSE_IS_INTERRUPT)
        _exit(139);
    memprof_interrupt_enter();
    if (timer_ticks)
        timer_handler();
    memprof_interrupt_exit();
    set_alarm();
}

UNPROBED void board_timer(void (*handler)(void), uint32_t ticks)
{
    if (ticks)
        timer_handler = handler;
    timer_ticks = ticks;
    set_alarm();
}

UNPROBED void board_start(void)
{
    const uint32_t *source = board_data_source;
    for (volatile uint32_t *word = board_data; word < board_bss_end; word++)
        *word = word < board_data_end ? *source++ : 0;
    __libc_init_array();
    exit(main());
}
