/* SPDX-License-Identifier: GPL-3.0-or-later */
/* QEMU's 40p machine with a 603e: start-up code, devices, and the little of a C
   library that the tests need. The capture and the exit status leave by the
   serial port. lint: GCC only */
#include "board.h"

#include <memprof/firmware.h>
#include <memprof/port.h>

#define PORT(number) (*(volatile uint8_t *)(0x80000000 + (number)))

extern uint32_t board_data_source[], board_data[], board_data_end[], board_bss_end[];
extern void (*const __init_array_start[])(void), (*const __init_array_end[])(void);
int main(void);

static void (*timer_handler)(void);
static volatile uint32_t timer_ticks;

UNPROBED void board_write(const void *bytes, size_t length)
{
    for (const uint8_t *byte = bytes; length > 0; length--) {
        while (!(PORT(0x3fd) & 0x20)) {
        }
        PORT(0x3f8) = *byte++;
    }
}

void memprof_port_emit(const void *bytes, size_t length)
{
    board_write(bytes, length);
}

UNPROBED void board_interrupt(void)
{
    memprof_interrupt_enter();
    if (timer_ticks)
        timer_handler();
    memprof_interrupt_exit();
    __asm__ volatile("mtdec %0" : : "r"(timer_ticks ? timer_ticks : INT32_MAX));
}

UNPROBED void board_timer(void (*handler)(void), uint32_t ticks)
{
    int was_stopped = !timer_ticks;
    timer_ticks = ticks;
    if (ticks)
        timer_handler = handler;
    if (ticks && was_stopped)
        __asm__ volatile("mtdec %0; mtmsr %1" : : "r"(ticks), "r"(0xa040) : "memory");
    if (!ticks)
        __asm__ volatile("mtdec %0" : : "r"(INT32_MAX));
}

UNPROBED void exit(int status)
{
    board_print_number("\nexit status", (uint32_t)status);
    for (;;)
        PORT(0x64) = 0xfe; /* a reset, which ends QEMU */
}

UNPROBED void abort(void)
{
    exit(134);
}

UNPROBED void board_start(void)
{
    PORT(0x21) = PORT(0xa1) = 0xff; /* mask the interrupt controllers */
    const uint32_t *source = board_data_source;
    for (volatile uint32_t *word = board_data; word < board_bss_end; word++)
        *word = word < board_data_end ? *source++ : 0;
    for (void (*const *constructor)(void) = __init_array_start; constructor < __init_array_end;)
        (*constructor++)();
    exit(main());
}
