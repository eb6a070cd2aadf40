/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Pointers to functions that change their type with no cast of their own. Each case has types of
   its own, so that none is bounded thanks to another. lint: GCC only */
#include "paint.h"

volatile int sink;

#define CASE(name, size)                                                                           \
    struct name##_device;                                                                          \
    struct name##_uart;                                                                            \
    struct name##_device_methods {                                                                 \
        char before[size / 10];                                                                    \
        void (*open)(struct name##_device *);                                                      \
    };                                                                                             \
    struct name##_uart_methods {                                                                   \
        char before[size / 10];                                                                    \
        void (*open)(struct name##_uart *);                                                        \
    };                                                                                             \
    static APART void name##_open(struct name##_uart *unused)                                      \
    {                                                                                              \
        FRAME(size);                                                                               \
        (void)unused;                                                                              \
    }                                                                                              \
    struct name##_uart_methods name##_methods = {.open = name##_open}

CASE(untyped, 400);
void *volatile untyped = &untyped_methods;

APART void by_void_pointer(void)
{
    ((struct untyped_device_methods *)untyped)->open(0);
    sink = 1;
}

CASE(opaque, 560);
struct handle *volatile handle = (struct handle *)&opaque_methods;

APART void by_opaque_handle(void)
{
    ((struct opaque_device_methods *)handle)->open(0);
    sink = 1;
}

CASE(copied, 720);
struct copied_device_methods copy;

static APART void transfer(void *to, const void *from, size_t size)
{
    while (size--)
        ((volatile char *)to)[size] = ((const char *)from)[size];
}

APART void by_copy(void)
{
    transfer(&copy, &copied_methods, sizeof copy);
    copy.open(0);
    sink = 1;
}

CASE(derived, 880);
struct base {
    struct derived_device_methods *methods;
};
struct derived {
    struct derived_uart_methods *methods;
} derived = {&derived_methods};
struct base *volatile base = (struct base *)&derived;

APART void by_base_class(void)
{
    base->methods->open(0);
    sink = 1;
}

CASE(passed, 1040);
typedef void taker(void (*)(struct passed_uart *));

static APART void open_device(void (*open)(struct passed_device *))
{
    open(0);
    sink = 1;
}
taker *volatile take = (taker *)open_device;

APART void by_argument(void)
{
    take(passed_open);
    sink = 1;
}

/* Two layers whose structures look alike. Clearing them does not make a layer call itself. */
struct upper {
    int (*write)(struct upper *);
} upper;
struct lower {
    int (*write)(struct lower *);
} lower;

static APART int write_lower(struct lower *self)
{
    FRAME(200);
    return !self;
}

static APART int write_upper(struct upper *self)
{
    return lower.write(&lower) + !self;
}

APART void by_layers(void)
{
    __builtin_memset(&upper, 0, sizeof upper);
    __builtin_memset(&lower, 0, sizeof lower);
    upper.write = write_upper;
    lower.write = write_lower;
    __asm__ volatile("" ::: "memory");
    sink = upper.write(&upper);
}

int main(void)
{
    MEASURE(by_void_pointer);
    MEASURE(by_opaque_handle);
    MEASURE(by_copy);
    MEASURE(by_base_class);
    MEASURE(by_argument);
    MEASURE(by_layers);
    return 0;
}
