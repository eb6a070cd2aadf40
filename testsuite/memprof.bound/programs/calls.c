/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each measured function takes its deepest path, by another kind of call or frame. lint: GCC only
 */
#include "paint.h"

#include <stdarg.h>

volatile int one = 1, five = 5, sink;
volatile long long wide = 1000000007;
volatile double real = 1.5;

APART void leaf(void)
{
    FRAME(400);
}

APART void small_leaf(void)
{
    FRAME(96); /* all in the red zone, where there is one */
}

APART void chain(void)
{
    FRAME(200);
    leaf();
    STILL_NEEDED();
}

APART void tail_call(void)
{
    sink = 1;
    chain();
}

APART void large_frame(void)
{
    FRAME(4200); /* too large for one instruction */
    leaf();
    STILL_NEEDED();
}

APART void realigned(void)
{
    volatile char frame[1000] __attribute__((aligned(64)));
    frame[0] = 1;
    leaf();
    STILL_NEEDED();
}

APART int takes_many(int count, ...)
{
    FRAME(300);
    va_list arguments;
    va_start(arguments, count);
    while (count-- > 0)
        sink = va_arg(arguments, int);
    va_end(arguments);
    return sink;
}

APART void outgoing_arguments(void)
{
    sink = takes_many(14, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14);
}

/* On 32-bit x86, the callee takes the address of its result off the stack. */
struct triple {
    int numbers[3];
};

APART struct triple gives_triple(void)
{
    FRAME(300);
    return (struct triple){{one, one, five}};
}

APART void large_results(void)
{
    for (int i = 0; i < five; i++)
        sink = gives_triple().numbers[i % 3];
}

APART void helpers(void)
{
    wide = wide / (five + 2) + wide % five;
#ifndef __XTENSA__ /* whose floating point is in a ROM */
    real = real * real / (real + one);
    sink = (int)real / five;
#endif
}

APART void by_switch(void)
{
    FRAME(100);
    switch (five) {
    case 0:
        sink = 3;
        break;
    case 1:
        sink += 5;
        break;
    case 2:
        sink *= 7;
        break;
    case 3:
        small_leaf();
        break;
    case 4:
        sink ^= 9;
        break;
    case 5:
        chain();
        break;
    case 6:
        sink -= one;
        break;
    case 7:
        sink <<= one;
    }
    STILL_NEEDED();
}

APART void by_computed_goto(void)
{
    static void *const places[] = {&&shallow, &&deep};
    goto *places[one];
shallow:
    sink = 1;
    return;
deep:
    chain();
    sink = 2;
}

__attribute__((cold)) APART void rarely(void)
{
    FRAME(500);
}

APART void by_cold_part(void)
{
    FRAME(100);
    if (one) {
        rarely();
        sink = five * 3;
    }
    STILL_NEEDED();
}

/* A pointer reaches the functions of its own type, and not this larger one of another. */
struct uart;
struct radio;
static APART int uart_small(struct uart *uart)
{
    return uart != 0;
}

static APART int uart_large(struct uart *uart)
{
    FRAME(500);
    return uart != 0;
}

static APART int radio_huge(struct radio *radio)
{
    FRAME(3000);
    return radio != 0;
}

int (*uart_drivers[])(struct uart *) = {uart_small, uart_large};
int (*volatile radio_driver)(struct radio *) = radio_huge;

APART void by_pointer(void)
{
    sink = uart_drivers[one](0) + 1;
}

APART int passes_on(struct uart *uart)
{
    return uart_drivers[one](uart);
}

APART void by_tail_pointer(void)
{
    sink = passes_on(0);
}

struct cast_from;
struct cast_to;
static APART void was_cast(struct cast_from *unused)
{
    FRAME(600);
    (void)unused;
}
void (*volatile cast_pointer)(struct cast_to *) = (void (*)(struct cast_to *))was_cast;

APART void by_cast(void)
{
    cast_pointer(0);
    sink = 1;
}

struct pun_from;
struct pun_to;
static APART void was_punned(struct pun_from *unused)
{
    FRAME(700);
    (void)unused;
}
volatile union {
    void (*from)(struct pun_from *);
    void (*to)(struct pun_to *);
} pun = {was_punned};

APART void by_union(void)
{
    pun.to(0);
    sink = 1;
}

/* GCC folds these two, and keeps the pointer's type of one. */
struct left;
struct right;
static __attribute__((noinline, noclone)) int call_left(int (*function)(struct left *, int))
{
    return function(0, 3) * 5;
}

static __attribute__((noinline, noclone)) int call_right(int (*function)(struct right *, int))
{
    return function(0, 3) * 5;
}

static int on_left(struct left *unused, int number)
{
    FRAME(760);
    return number + !unused;
}

static int on_right(struct right *unused, int number)
{
    FRAME(800);
    return number + !unused;
}
int (*volatile left_pointer)(struct left *, int) = on_left;
int (*volatile right_pointer)(struct right *, int) = on_right;

APART void by_folded_left(void)
{
    sink = call_left(left_pointer);
}

APART void by_folded_right(void)
{
    sink = call_right(right_pointer);
}

/* The other unit overrides one, and the linker wraps the other. */
__attribute__((weak)) void overridden(void) {}
void wrapped(void);
void other_name(void) __attribute__((alias("chain")));
void library_calls_back(long (*callback)(long, long));

APART void by_weak_symbol(void)
{
    overridden();
    sink = 1;
}

APART void by_alias(void)
{
    other_name();
    sink = 1;
}

APART void by_wrapper(void)
{
    wrapped();
    sink = 1;
}

static long called_back(long a, long b)
{
    FRAME(900);
    return a + b;
}

APART void by_library(void)
{
    library_calls_back(called_back);
    sink = 1;
}

void library_calls_hook(void);
float (*library_method(void))(float);

static short hooked(short number)
{
    FRAME(1000);
    return number;
}
short (*hook)(short) = hooked;

APART void by_hook(void)
{
    library_calls_hook();
    sink = 1;
}

APART void by_library_pointer(void)
{
    library_method()(1);
    sink = 1;
}

int main(void)
{
    MEASURE(by_hook);
    MEASURE(by_library_pointer);
    MEASURE(leaf);
    MEASURE(small_leaf);
    MEASURE(chain);
    MEASURE(tail_call);
    MEASURE(large_frame);
    MEASURE(realigned);
    MEASURE(outgoing_arguments);
    MEASURE(large_results);
    MEASURE(helpers);
    MEASURE(by_switch);
    MEASURE(by_computed_goto);
    MEASURE(by_cold_part);
    MEASURE(by_pointer);
    MEASURE(by_tail_pointer);
    MEASURE(by_cast);
    MEASURE(by_union);
    MEASURE(by_folded_left);
    MEASURE(by_folded_right);
    MEASURE(by_weak_symbol);
    MEASURE(by_alias);
    MEASURE(by_wrapper);
    MEASURE(by_library);
    return 0;
}
