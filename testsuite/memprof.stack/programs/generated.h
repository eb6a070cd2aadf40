/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the programs of generator.tcl run on. On Linux each test has a thread, and in firmware
   the one test has the main stack. The plain build prints how much of each stack's paint has worn
   off. lint: GCC only */
#ifdef __linux__
#include "../paint.h"
#include <signal.h>
#else
#include "board.h"
#include "check.h"
#define CALL(call) ((call), ({ KEEP(0); }))
#define FILL(bytes, size)                                                                          \
    for (size_t i = 0; i < (size); i++)                                                            \
    ((volatile char *)(bytes))[i] = 1
#endif

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME(size)                                                                                \
    char frame[size];                                                                              \
    FILL(frame, size)
/* It is no tail call. */
#define AFTER(call)                                                                                \
    ({                                                                                             \
        int result = (call);                                                                       \
        KEEP(result);                                                                              \
        result;                                                                                    \
    })

volatile int sink, zero;
char text[64];
int numbers[2];
jmp_buf target;
int (*volatile callback)(int);

int compare(const void *left, const void *right)
{
    return AFTER(callback(left == right));
}

#ifdef __linux__
static void handler(int signal)
{
    CALL(callback(signal - SIGUSR1));
}

#define INTERRUPT(function) callback = (function), raise(SIGUSR1)
#define TEST(name) {#name, name},
#define RUN(list)                                                                                  \
    int main(void)                                                                                 \
    {                                                                                              \
        static const struct test tests[] = {list};                                                 \
        signal(SIGUSR1, handler);                                                                  \
        for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)                                  \
            run_in_thread(&tests[i], NULL);                                                        \
        return 0;                                                                                  \
    }
#else
enum { PAINTED_WORDS = 12000, PATTERN = 0x5a17c0de };
extern uint32_t board_stack_top[];

void handler(void)
{
    board_timer(NULL, 0);
    CALL(callback(0));
    callback = NULL;
}

#define INTERRUPT(function)                                                                        \
    for (callback = (function), board_timer(handler, BOARD_TICKS_IN_10000_INSTRUCTIONS); callback;)

#ifdef PAINT
#define TEST(name)                                                                                 \
    static volatile uint32_t *word;                                                                \
    for (word = (uint32_t *)__builtin_dwarf_cfa() - 16; word > board_stack_top - PAINTED_WORDS;)   \
        *--word = PATTERN;                                                                         \
    name();                                                                                        \
    while (*word == PATTERN)                                                                       \
        word++;                                                                                    \
    report((uint32_t)(board_stack_top - word) * 4);

NOINLINE static void report(uint32_t bytes)
{
    board_print_number("main", bytes);
}
#else
#define MEMPROF_ENABLE
#define MEMPROF_RAM 32768 /* for the frames of the deepest paths */
#include <memprof/storage.h>

#define TEST(name) name();
#endif
#define RUN(test)                                                                                  \
    int main(void)                                                                                 \
    {                                                                                              \
        test return 0;                                                                             \
    }
#endif
