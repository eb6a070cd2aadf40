/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Counts the sleeps that are cut short, then works 70, 20 and 10 outside the kernel. */
#include "../spin.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

/* A tick is likely to come while poll looks through these, before it sleeps. */
static struct pollfd nothing[900];

static NOINLINE int sleep_often(void)
{
    int ends[2], failures = 0;
    CHECK(pipe(ends) == 0);
    for (size_t i = 0; i < sizeof nothing / sizeof *nothing; i++)
        nothing[i] = (struct pollfd){ends[0], POLLIN, 0};
    FOR_MILLISECONDS(SLEEPY_MILLISECONDS)
    {
        failures += poll(nothing, sizeof nothing / sizeof *nothing, 1) != 0;
        failures += nanosleep(&(struct timespec){0, 1000}, NULL) != 0;
    }
    return failures;
}

#define WORKER(name, milliseconds)                                                                 \
    static NOINLINE void name(void)                                                                \
    {                                                                                              \
        SPIN_IN_USER_TIME(milliseconds);                                                           \
    }

WORKER(most, 700)
WORKER(some, 200)
WORKER(least, 100)

int main(void)
{
    printf("cut short: %d\n", sleep_often());
    most();
    some();
    least();
    return 0;
}
