/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A timer interrupts the deepest frame. lint: GCC only */
#include "paint.h"

volatile int ticks;
volatile float real = 1.5F;

static void tick(void)
{
    FRAME(300);
    ticks++;
#ifdef UNMASKS
    __asm__ volatile("csrsi mstatus, 8");
#endif
}

APART void waits(void)
{
    FRAME(200);
    board_timer(tick, BOARD_TICKS_IN_10000_INSTRUCTIONS);
    while (ticks < 3) {
#ifdef __ARM_FP
        real = real * real;
#endif
    }
    board_timer(tick, 0);
    STILL_NEEDED();
}

int main(void)
{
#ifdef __ARM_FP
    *(volatile uint32_t *)0xe000ed88 = 0xf << 20; /* turns the FPU on */
#endif
    MEASURE(waits);
    return 0;
}
