/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Past the limits on signal handlers a count may be wrong, so the capture says that it is not
   complete. The program runs as it would. */
/* { dg-do run } */
/* { dg-require native } */
/* { dg-variants {-O2 {-O2 -DNESTED}} } */
#include "check.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t sum;

#define EIGHT(each, tens)                                                                          \
    each(tens##0) each(tens##1) each(tens##2) each(tens##3) each(tens##4) each(tens##5)            \
        each(tens##6) each(tens##7)
#define FORTY(each) EIGHT(each, 1) EIGHT(each, 2) EIGHT(each, 3) EIGHT(each, 4) EIGHT(each, 5)
#define DEFINE(number)                                                                             \
    static void add_##number(int signal)                                                           \
    {                                                                                              \
        sum += signal == SIGUSR1 && (number) > 0;                                                  \
    }
#define RUN(number) CHECK(signal(SIGUSR1, add_##number) != SIG_ERR && raise(SIGUSR1) == 0);

#ifdef NESTED
static void nest(int signal)
{
    if (++sum < 40)
        raise(signal);
}
#else
FORTY(DEFINE)
#endif

int main(void)
{
#ifdef NESTED
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = nest, .sa_flags = SA_NODEFER}, NULL);
    raise(SIGUSR1);
#else
    FORTY(RUN)
#endif
    CHECK(sum == 40);
}

/* { dg-final { complete-is false } } */
