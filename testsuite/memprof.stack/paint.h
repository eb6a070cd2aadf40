/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Measures a stack in the plain build: fills it, runs a function, and finds what changed. The
   profiled build only runs the function. */
#include "hostile.h"

#include <stdint.h>
#include <stdio.h>

enum { PATTERN = 0xa5, PAINTED_BYTES = 96 << 10 };

/* A test's deepest function writes all of its frame with this, which calls nothing. */
#define FILL(bytes, size)                                                                          \
    for (size_t i = 0; i < (size); i++)                                                            \
    ((volatile char *)(bytes))[i] = 1

static struct result {
    const char *name;
    long bytes;
} results[32];
static int result_count;

#ifdef __MEMPROF__
#define MEASURE(name, call) CALL(call)
#else
NOINLINE static volatile unsigned char *paint(void)
{
    enum { OWN_FRAME = 96 };
    volatile unsigned char *end = (unsigned char *)__builtin_dwarf_cfa() - OWN_FRAME;
    for (volatile unsigned char *at = end - PAINTED_BYTES; at < end; at++)
        *at = PATTERN;
    return end - PAINTED_BYTES;
}

/* For the function that a thread or a fiber starts with. Its variables are not in the frame. */
#define MEASURE(label, call)                                                                       \
    do {                                                                                           \
        static __thread volatile unsigned char *byte;                                              \
        byte = paint();                                                                            \
        CALL(call);                                                                                \
        while (*byte == PATTERN)                                                                   \
            byte++;                                                                                \
        results[result_count].name = (label);                                                      \
        results[result_count++].bytes = (char *)__builtin_dwarf_cfa() - (char *)byte;              \
    } while (0)
#endif

/* The profiled build has none, and so calls nothing. */
__attribute__((destructor)) UNPROBED static void print_results(void)
{
    for (int i = 0; i < result_count; i++)
        printf("%s %ld\n", results[i].name, results[i].bytes);
}

struct test {
    const char *name;
    void (*function)(void);
};

static pthread_barrier_t is_named;

__attribute__((unused)) static void *run_test(void *data)
{
    pthread_barrier_wait(&is_named);
    MEASURE(((const struct test *)data)->name, ((const struct test *)data)->function());
    return NULL;
}

/* Each has a thread of its own, which gets the stack of the one before. */
static inline void run_in_thread(const struct test *test, const pthread_attr_t *attributes)
{
    pthread_t thread;
    pthread_barrier_init(&is_named, NULL, 2);
    CHECK(pthread_create(&thread, attributes, run_test, (void *)test) == 0);
    pthread_setname_np(thread, test->name);
    pthread_barrier_wait(&is_named);
    join_thread(thread);
    pthread_barrier_destroy(&is_named);
}
