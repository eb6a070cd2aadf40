/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A library that is built without memprof. */
#include "library.h"

#include "check.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NO_TAIL_CALL() KEEP(0)

static void *volatile kept;

NOINLINE void library_malloc(size_t size)
{
    kept = malloc(size);
}

NOINLINE void session_new(size_t size)
{
    library_malloc(size);
    NO_TAIL_CALL();
}

/* Its frame is as large as that of session_new, so only return addresses tell the two apart. */
NOINLINE void session_resume(size_t size)
{
    library_malloc(size);
    NO_TAIL_CALL();
}

NOINLINE void handshake(size_t size, int resumes)
{
    (resumes ? session_resume : session_new)(size);
    NO_TAIL_CALL();
}

NOINLINE void by_tail_call(size_t size)
{
    session_new(size);
}

NOINLINE void under_alloca(size_t size)
{
    static size_t room;
    KEEP(__builtin_alloca(room += 48));
    session_new(size);
    NO_TAIL_CALL();
}

NOINLINE void under_realigned(size_t size)
{
    _Alignas(128) char aligned[128];
    KEEP(aligned);
    KEEP(__builtin_alloca(size));
    under_alloca(size);
    NO_TAIL_CALL();
}

NOINLINE void under_large_frame(size_t size)
{
    char large[100000];
    KEEP(large);
    session_new(size);
    NO_TAIL_CALL();
}

NOINLINE void under_recursion(size_t size, int depth)
{
    if (depth > 1)
        under_recursion(size, depth - 1);
    else
        session_new(size);
    NO_TAIL_CALL();
}

static volatile size_t size_for_handler;

static NOINLINE void on_signal(int number)
{
    (void)number;
    session_new(size_for_handler);
    NO_TAIL_CALL();
}

NOINLINE void under_signal(size_t size)
{
    static char stack[1 << 16];
    size_for_handler = size;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

NOINLINE void copy_name(const char *name)
{
    kept = strdup(name);
}

static NOINLINE void dispatch_idle(callback *work, size_t size)
{
    work(size);
    NO_TAIL_CALL();
}

static NOINLINE void dispatch_input(callback *work, size_t size)
{
    work(size);
    NO_TAIL_CALL();
}

NOINLINE void main_loop(callback *work, size_t size, int is_idle)
{
    (is_idle ? dispatch_idle : dispatch_input)(work, size);
    NO_TAIL_CALL();
}

static NOINLINE void inner_loop(void)
{
    for (unsigned i = 0; i < 3000000; i++)
        KEEP(i);
}

NOINLINE void compute(void)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 5;)
        inner_loop();
}
