/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What firmware adds to be sampled. */
#include <board.h>
#include <memprof/sample.h>

/* Under QEMU an instruction takes a nanosecond, and this is about one sample in 10,000. */
enum { HERTZ = 100000 };

#ifdef __arm__
#define on_timer SysTick_Handler
#endif

static uint32_t samples;

void on_timer(void)
{
    samples++;
    memprof_sample(HERTZ);
#ifndef FIXED_PERIOD
    board_timer(on_timer, memprof_sample_period(BOARD_TICKS_IN_10000_INSTRUCTIONS));
#endif
}

void start_sampling(void)
{
    board_timer(on_timer, BOARD_TICKS_IN_10000_INSTRUCTIONS);
}

void stop_sampling(void)
{
    board_timer(on_timer, 0);
    board_print_number("samples", samples);
}
