/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Code without probes and the kernel's signal frames count, and frame records do not. */
/* { dg-do run } */
/* { dg-options -Wl,-z,now } */
/* { dg-variants {-O0 -O2 {-O2 -static}} } */
#include "paint.h"

#include <signal.h>
#include <sys/mman.h>

#ifdef __x86_64__
enum { IS_EMULATED = 0 };
#else
enum { IS_EMULATED = 1 };
#endif

static char text[64];
static void *volatile block;
static volatile double number = 1.5;

UNPROBED static void takes(size_t size)
{
    char *bytes = __builtin_alloca(size);
    FILL(bytes, size);
}

/* Only its last byte shows that it was there. */
UNPROBED static void skips(void)
{
    volatile char bytes[70000];
    bytes[0] = 1;
    (void)bytes;
}

/* Zeros show only as pages that came in, and under QEMU that sign is missing. */
UNPROBED static void clears(void)
{
    volatile char bytes[60000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = IS_EMULATED;
}

UNPROBED static void calls_back(void (*function)(void))
{
    char bytes[3000];
    FILL(bytes, sizeof bytes);
    CALL(function());
}

UNPROBED static void handler(int signal)
{
    KEEP(signal);
}

NOINLINE static void formats(void)
{
    CALL(snprintf(text, sizeof text, "%f", number));
}

NOINLINE static void leaf(void)
{
    char bytes[1000];
    FILL(bytes, sizeof bytes);
}

NOINLINE static void recurse(int depth, void (*function)(void))
{
    if (depth > 0)
        CALL(recurse(depth - 1, function));
    else if (function)
        CALL(function());
}

NOINLINE static void recurse_to_library(int depth)
{
    if (depth > 0)
        CALL(recurse_to_library(depth - 1));
    else
        CALL(snprintf(text, sizeof text, "%f", number));
}

NOINLINE static void large_leaf(void)
{
    char bytes[12000];
    FILL(bytes, sizeof bytes);
}

/* It needs more than the recursion, but not as much as that does with its records. */
NOINLINE static void hidden_leaf(void)
{
    char bytes[11000];
    FILL(bytes, sizeof bytes);
}

NOINLINE static void tail_calls(void)
{
    if (number > 0)
        recurse(300, NULL);
    else
        leaf();
}

/* The runtime takes its lock for this, on the thread's stack. */
NOINLINE static void maps(void)
{
    CALL(munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1));
}

/* The runtime has more to do for each new path than malloc has. */
NOINLINE static void branches(int depth)
{
    CALL(free(block = malloc(16)));
    if (depth > 0) {
        CALL(branches(depth - 1));
        CALL(branches(depth - 1));
    }
}

NOINLINE static void allocates_often(void)
{
    char bytes[4000];
    FILL(bytes, sizeof bytes);
    CALL(branches(10));
}

/* clang-format off */
#define EACH_TEST(each) \
    each(cleared, clears()) \
    each(library, formats()) \
    each(skipped, skips()) \
    each(again, formats()) \
    each(small, takes(900)) \
    each(callback, calls_back(leaf)) \
    each(signal, raise(SIGUSR1)) \
    each(records, recurse(300, NULL)) \
    each(tail, tail_calls()) \
    each(deep_library, recurse_to_library(300)) \
    each(covered, recurse(300, NULL); takes(12000)) \
    each(overtaken, large_leaf(); recurse(300, NULL)) \
    each(before, takes(12000); recurse(300, NULL)) \
    each(runtime, takes(900); maps()) \
    each(paths, allocates_often()) \
    each(hidden, recurse(300, NULL); hidden_leaf(); recurse(300, NULL))
/* clang-format on */
#define DEFINE(name, calls)                                                                        \
    NOINLINE static void test_##name(void)                                                         \
    {                                                                                              \
        CALL(calls);                                                                               \
    }
#define LIST(name, calls) {#name, test_##name},
EACH_TEST(DEFINE)
static const struct test tests[] = {EACH_TEST(LIST)};

int main(void)
{
    signal(SIGUSR1, handler);
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        run_in_thread(&tests[i], NULL);
    pthread_setname_np(pthread_self(), "main");
    MEASURE("main", takes(20000));
    return 0;
}

/* { dg-final { peaks-match-paint } } */
/* { dg-final { peak-path-is library {snprintf formats test_library run_test} } } */
/* { dg-final { peak-path-is callback {leaf (other code) test_callback run_test} } } */
/* { dg-final { jq-is {.threads[] | select(.name == "deep_library") | .stack_peak_frames | [.[0].function, .[0].without_probes, length]} {["snprintf",true,304]} } } */
