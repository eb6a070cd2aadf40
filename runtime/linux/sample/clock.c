/* SPDX-License-Identifier: 0BSD */
#include "sample/clock.h"

#include "sys/system.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Kernels with POSIX_CPU_TIMERS_TASK_WORK raise the signal on the way back to
   the program, and others at the tick. The option has no prompt: it is on from
   the release whose Kconfig selects it for the architecture. */
static bool defers_timers(const struct utsname *system)
{
    static const struct {
        const char *machine;
        long major, minor;
    } since[] = {{"x86", 5, 9}, {"i686", 5, 9}, {"aarch64", 5, 16}, {"riscv", 6, 1}, {"arm", 7, 3}};
    /* Under an emulator, uname names the emulated machine. */
    char machine[32];
    if (!memprof_read_file("/proc/sys/kernel/arch", machine, sizeof machine))
        memcpy(machine, system->machine, sizeof machine);
    char *rest;
    long major = strtol(system->release, &rest, 10), minor = strtol(rest + 1, NULL, 10);
    for (size_t i = 0; i < sizeof since / sizeof *since; i++)
        if (strncmp(machine, since[i].machine, strlen(since[i].machine)) == 0)
            return major > since[i].major || (major == since[i].major && minor >= since[i].minor);
    return false;
}

/* The real-time patches for such kernels leave expired timers to another thread. */
static bool is_real_time(const struct utsname *system)
{
    return strstr(system->version, "PREEMPT_RT") || strstr(system->version, "PREEMPT RT");
}

/* These account for time exactly, and the thread may move to one. */
static bool has_tickless_processors(void)
{
    char list[2];
    memprof_read_file("/sys/devices/system/cpu/nohz_full", list, sizeof list);
    return *list >= '0' && *list <= '9';
}

static long sleeps_so_far(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* Where user time is counted in ticks, it grows only at a tick that finds the
   thread outside the kernel, and that tick raises the signal. A kernel that
   measures it exactly also adds it up whenever the thread sleeps. */
static bool counts_user_time_in_ticks(void)
{
    enum { TRIES = 5, TURNS = 1000, FIRST_NAP = 50000 };
    for (int tries = 0; tries < TRIES; tries++) {
        uint64_t before = memprof_read_clock(MEMPROF_USER_CLOCK);
        for (int turn = 0; turn < TURNS; turn++)
            __asm__ volatile("");
        long sleeps = sleeps_so_far();
        syscall(SYS_nanosleep, (long[]){0, FIRST_NAP << tries}, NULL);
        if (sleeps_so_far() > sleeps && memprof_read_clock(MEMPROF_USER_CLOCK) == before)
            return true;
    }
    return false;
}

bool memprof_find_harmless_clock(clockid_t *clock)
{
    static struct utsname system;
    if (uname(&system) != 0)
        return false;
    *clock = defers_timers(&system) ? CLOCK_THREAD_CPUTIME_ID : MEMPROF_USER_CLOCK;
    return *clock == CLOCK_THREAD_CPUTIME_ID ||
           (!is_real_time(&system) && !has_tickless_processors() && counts_user_time_in_ticks());
}
