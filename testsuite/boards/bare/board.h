/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the tests ask of a bare-metal board. */
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

#define UNPROBED __attribute__((no_instrument_function))

#if defined __riscv
#define BOARD_TICKS_IN_10000_INSTRUCTIONS 100
#elif defined __PPC__
#define BOARD_TICKS_IN_10000_INSTRUCTIONS 1000
#elif defined __XTENSA__
#define BOARD_TICKS_IN_10000_INSTRUCTIONS 400
#elif defined __thumb2__
#define BOARD_TICKS_IN_10000_INSTRUCTIONS 250
#else
#define BOARD_TICKS_IN_10000_INSTRUCTIONS 160
#endif

/* Calls HANDLER from an interrupt every TICKS of the board's clock; 0 stops it. */
void board_timer(void (*handler)(void), uint32_t ticks);
/* Writes to the serial port. */
void board_write(const void *bytes, size_t length);

static inline UNPROBED void board_print(const char *text)
{
    while (*text)
        board_write(text++, 1);
}

static inline UNPROBED void board_print_number(const char *name, uint32_t number)
{
    char digits[12], *digit = &digits[sizeof digits - 1];
    *digit = 0;
    *--digit = '\n';
    do
        *--digit = (char)('0' + number % 10);
    while ((number /= 10) != 0);
    board_print(name);
    board_print(" ");
    board_print(digit);
}

#endif
