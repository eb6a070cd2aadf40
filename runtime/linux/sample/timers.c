/* SPDX-License-Identifier: 0BSD */
#include "sample/timers.h"

_Atomic(enum memprof_cpu_clock) memprof_timers_clock = MEMPROF_CPU_TIME;
long memprof_timers_period;

/* libc's timer_create allocates in some versions. */
bool memprof_timer_start(struct memprof_timer *timer)
{
    if (timer->is_running || !timer->signal || !memprof_may_call(SYS_rt_sigreturn) ||
        !memprof_may_call(SYS_timer_delete))
        return timer->is_running;
    /* The kernel's struct sigevent. libc has no public name for the thread. */
    struct {
        union sigval value;
        int signal, notify, thread, unused[12];
    } event = {.signal = timer->signal, .notify = SIGEV_THREAD_ID, .thread = timer->thread};
    clockid_t clock = memprof_thread_clock(timer->thread, memprof_timers_clock);
    if (syscall(SYS_timer_create, clock, &event, &timer->id) != 0)
        return false;
    timer->is_running = true;
    /* It first expires at the kernel's next tick, however soon that comes. */
    const long times[] = {memprof_timers_period / MEMPROF_CLOCK_RATE,
                          memprof_timers_period % MEMPROF_CLOCK_RATE, 0, 1};
    if (syscall(SYS_timer_settime, timer->id, 0, times, NULL) != 0)
        memprof_timer_stop(timer);
    return timer->is_running;
}

bool memprof_timer_stop(struct memprof_timer *timer)
{
    if (timer->is_running && syscall(SYS_timer_delete, timer->id) == 0)
        timer->is_running = false;
    return !timer->is_running;
}
