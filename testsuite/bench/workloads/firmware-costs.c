/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Counts instructions on a Cortex-M3 under QEMU's -icount shift=0, where SysTick
   moves once in 40. The bench subtracts the counts of a plain build. lint: GCC only */
#include "board.h"
#include "check.h"

#include <memprof/port.h>
#include <stdlib.h>

#ifdef MINIMAL
#define MEMPROF_EVENT_BYTES 32768
#include <memprof/minimal.h>
#elif defined EVENTS
#define MEMPROF_KEEP_EVENTS 1
#define MEMPROF_RAM 262144
#include <memprof/storage.h>
#endif

#define SYSTICK ((volatile uint32_t *)0xe000e010)
enum { ROUNDS = 1000, INSTRUCTIONS_A_TICK = 40 };

static NOINLINE void leaf(void)
{
    KEEP(0);
}

static NOINLINE UNPROBED void unprobed(void)
{
    KEEP(0);
}

static void (*volatile opaque)(void) = unprobed;

static NOINLINE void inner(void)
{
    opaque();
    KEEP(0);
}

static NOINLINE void tail(void)
{
    leaf();
}

static NOINLINE void busy(void)
{
    opaque();
    opaque();
    opaque();
    KEEP(0);
}

static NOINLINE void late_tail(void)
{
    opaque();
    leaf();
}

static NOINLINE void *allocate(void)
{
    return malloc(24);
}

#define EIGHT_TIMES(call) (call, call, call, call, call, call, call, call)
#define MEASURE(name, statement)                                                                   \
    do {                                                                                           \
        uint32_t start = 0;                                                                        \
        for (int round = -1; round < ROUNDS; round++) {                                            \
            if (round == 0)                                                                        \
                start = SYSTICK[2];                                                                \
            statement;                                                                             \
        }                                                                                          \
        uint32_t instructions = ((start - SYSTICK[2]) & 0xffffff) * INSTRUCTIONS_A_TICK;           \
        board_print_number(name, (instructions + ROUNDS / 2) / ROUNDS);                            \
    } while (0)

int main(void)
{
    SYSTICK[1] = 0xffffff;
    SYSTICK[0] = 5; /* count, with no interrupt */
    MEASURE("leaf", EIGHT_TIMES(leaf()));
    MEASURE("inner", EIGHT_TIMES(inner()));
    MEASURE("tail", tail());
    MEASURE("pair", void *block = malloc(24); KEEP(block); free(block));
    MEASURE("wrapped", free(allocate()));
    MEASURE("busy", EIGHT_TIMES(busy()));
    MEASURE("late-tail", late_tail());
    return 0;
}
