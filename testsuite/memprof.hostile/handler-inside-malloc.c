/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A block that a handler takes while its thread is inside malloc is reported as missed. */
/* { dg-do run } */
/* { dg-require glibc } */
/* { dg-skip-variant -static } A static glibc takes no second malloc beside its own. */
#include "hostile.h"

#include <signal.h>

enum { INTERRUPTED_SIZE = 77 };

void *__libc_malloc(size_t size); /* NOLINT(bugprone-reserved-identifier) */

NOINLINE void *malloc(size_t size)
{
    if (size == INTERRUPTED_SIZE)
        raise(SIGUSR1);
    return __libc_malloc(size);
}

static void handler(int signal)
{
    KEEP(malloc((size_t)signal));
}

int main(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    KEEP(malloc(INTERRUPTED_SIZE));
    return 0;
}

/* { dg-final { complete-is false } } */
/* { dg-final { path-is {main} live_bytes 77; jq-true {.problems | any(test("^1 "))} } } */
