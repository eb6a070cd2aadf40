/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The judge of a bound: fills the stack, calls a function, and prints how far down it changed. */
#ifndef PAINT_H
#define PAINT_H

#include <stddef.h>
#include <stdint.h>

#if __has_include("board.h")
#ifdef __cplusplus
extern "C" {
#endif
#include "board.h"
#ifdef __cplusplus
}
#endif
#define PRINT_FIGURE(name, bytes) board_print_number(name, (uint32_t)(bytes))
#else
#include <stdio.h>
#define PRINT_FIGURE(name, bytes) printf("%s %ld\n", name, (long)(bytes))
#endif

#ifndef PAINTED_BYTES
#define PAINTED_BYTES 6000
#endif
#define PAINT 0xa5
#define APART __attribute__((noipa))

/* A frame of about that size, all of which is written. */
#define FRAME(size)                                                                                \
    volatile char frame[size];                                                                     \
    for (size_t byte = 0; byte < sizeof frame; byte++)                                             \
    frame[byte] = 1
/* After a call, it keeps the frame in use. */
#define STILL_NEEDED() (frame[0] = 2)

static APART char *stack_pointer_of_caller(void)
{
    return (char *)__builtin_dwarf_cfa();
}

#define MEASURE_AS(name, call)                                                                     \
    do {                                                                                           \
        volatile unsigned char *top = (unsigned char *)stack_pointer_of_caller(), *at;             \
        for (at = top - PAINTED_BYTES; at < top; at++)                                             \
            *at = PAINT;                                                                           \
        call;                                                                                      \
        for (at = top - PAINTED_BYTES; at < top && *at == PAINT;)                                  \
            at++;                                                                                  \
        PRINT_FIGURE(name, top - at);                                                              \
    } while (0)
#define MEASURE(function) MEASURE_AS(#function, function())

#endif
