/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each board's free-running counter as the port's clock. lint: GCC only */
#ifndef CLOCK_H
#define CLOCK_H

#include "board.h"
#include "check.h"

#include <memprof/port.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SPEND(instructions) __asm__ volatile(".rept " #instructions "\n\tnop\n\t.endr")

uint32_t memprof_port_clock(void)
{
#if defined __riscv
    return REGISTER(0x200bff8);
#elif defined __PPC__
    return (uint32_t)__builtin_ppc_mftb();
#elif defined __XTENSA__
    uint32_t cycles;
    __asm__ volatile("rsr %0, ccount" : "=a"(cycles));
    return cycles;
#elif defined __thumb2__
    if (!REGISTER(0x40000000)) {
        REGISTER(0x40000008) = UINT32_MAX; /* reload */
        REGISTER(0x40000000) = 1;          /* enable */
    }
    return ~REGISTER(0x40000004);
#else
    if (!REGISTER(0x40008508)) {
        REGISTER(0x40008508) = 3; /* 32 bits */
        REGISTER(0x40008510) = 0; /* no prescaler */
        REGISTER(0x40008000) = 1; /* start */
    }
    REGISTER(0x40008040) = 1; /* capture */
    return REGISTER(0x40008540);
#endif
}

uint64_t memprof_port_clock_rate(void)
{
    return BOARD_TICKS_IN_10000_INSTRUCTIONS * UINT64_C(100000);
}

#endif
