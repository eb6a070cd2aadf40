/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The registers that the tests use. */
#ifndef CORTEX_M_H
#define CORTEX_M_H

#include "../memprof.firmware/heap.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define BARRIER() __asm__ volatile("dsb\n\tisb" : : : "memory")
#define SET_CONTROL(value) __asm__ volatile("msr control, %0\n\tisb" : : "r"(value) : "memory")

enum { PRIVILEGED_ONLY = 1 << 24, ANYONE_READS = 2 << 24, ANYONE = 3 << 24, NO_CODE = 1 << 28 };
#define SET_REGION(number, start, size_bits, access)                                               \
    (REGISTER(0xe000ed9c) = (start) | 0x10 | (number),                                             \
     REGISTER(0xe000eda0) = (access) | ((size_bits)-1) << 1 | 1)
#define SET_MPU(is_on) (REGISTER(0xe000ed94) = (is_on) ? 5 : 0)

#endif
