/* SPDX-License-Identifier: 0BSD */
#include "sys/system.h"

#include <errno.h>

#ifdef SYS_clock_gettime64
enum { READ_CLOCK = SYS_clock_gettime64 };
#else
enum { READ_CLOCK = SYS_clock_gettime };
#endif

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * MEMPROF_CLOCK_RATE + (uint64_t)now.tv_nsec;
}

uint64_t memprof_read_clock(clockid_t clock)
{
    memprof_gate_enter();
    uint64_t now = memprof_may_call(READ_CLOCK, clock, &clock) ? read_clock(clock) : 0;
    memprof_gate_leave();
    return now;
}

static uint64_t start_time;
atomic_bool memprof_counter_is_barred;

void memprof_clock_start(void)
{
    start_time = read_clock(memprof_counter_is_barred ? CLOCK_MONOTONIC_COARSE : CLOCK_MONOTONIC);
}

uint64_t memprof_clock_origin(void)
{
    return start_time;
}

uint64_t memprof_clock(void)
{
    /* Only the coarse clock never enters the kernel, nor reads the processor's counter, which
       strict mode forbids too. */
    bool may_be_fine =
        !memprof_counter_is_barred && memprof_may_call(READ_CLOCK, CLOCK_MONOTONIC, &start_time);
    uint64_t now = read_clock(may_be_fine ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_COARSE);
    return now > start_time ? now - start_time : 0;
}

uint64_t memprof_coarse_clock(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

void memprof_sleep(long nanoseconds)
{
    /* The kernel's struct timespec. libc's may have wider times. */
    const long time[] = {nanoseconds / MEMPROF_CLOCK_RATE, nanoseconds % MEMPROF_CLOCK_RATE};
    int error = errno;
    syscall(SYS_nanosleep, time, NULL);
    errno = error;
}
