/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Work of a known CPU time, however busy the machine is. */
#ifndef SPIN_H
#define SPIN_H

#include <check.h>
#include <time.h>

static inline __attribute__((always_inline)) long long microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

#define cpu_microseconds() microseconds(CLOCK_THREAD_CPUTIME_ID)

struct deadline {
    long long cpu, earliest;
};

/* Reading the CPU clock lets the scheduler end a time slice. On a busy machine, a thread that does
   so often can run between the kernel's ticks, which is where samples are taken. */
static inline __attribute__((always_inline)) int has_passed(struct deadline *deadline)
{
    long long now = microseconds(CLOCK_MONOTONIC);
    if (now < deadline->earliest)
        return 0;
    deadline->earliest = now + deadline->cpu - cpu_microseconds();
    return deadline->earliest <= now;
}

#define FOR_MILLISECONDS(count)                                                                    \
    for (struct deadline end = {cpu_microseconds() + (count)*1000LL, 0}; !has_passed(&end);)

#define TURN(times)                                                                                \
    for (int turn = 0; turn < (times); turn++)                                                     \
    __asm__ volatile("")

#define BUSY() TURN(1500000)

#define SPIN(milliseconds) FOR_MILLISECONDS(milliseconds) BUSY()

/* Most kernels count user time in whole ticks. On a busy machine that is far from the CPU time, so
   work for the "user" clock is measured by that clock. Linux gives the thread's this number. */
#define user_microseconds() microseconds((clockid_t)-3)

#define SPIN_IN_USER_TIME(milliseconds)                                                            \
    for (long long end = user_microseconds() + (milliseconds)*1000LL; user_microseconds() < end;)  \
    TURN(200000)

#endif
