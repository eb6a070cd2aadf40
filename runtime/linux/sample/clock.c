/* SPDX-License-Identifier: 0BSD */
#include "sample/clock.h"

#include "sys/proc.h"

#include <errno.h>
#include <string.h>
#include <sys/utsname.h>

/* Kernels with POSIX_CPU_TIMERS_TASK_WORK raise the signal on the way back to
   the program, and others at the tick. The option has no prompt: it is on from
   the release whose Kconfig selects it for the architecture. */
static bool defers_timers(const struct utsname *system)
{
    static const struct {
        const char *machine;
        unsigned major, minor;
    } since[] = {{"x86", 5, 9}, {"i686", 5, 9}, {"aarch64", 5, 16}, {"riscv", 6, 1}, {"arm", 7, 3}};
    /* Under an emulator, uname names the emulated machine. */
    char machine[32];
    if (!memprof_read_file("/proc/sys/kernel/arch", machine, sizeof machine))
        memcpy(machine, system->machine, sizeof machine);
    const char *release = system->release;
    uint64_t major = memprof_take_digits(&release, 10);
    release += *release == '.';
    uint64_t minor = memprof_take_digits(&release, 10);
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
    /* The kernel's struct rusage. libc's may have wider times. */
    struct {
        long before[16], sleeps, preemptions;
    } usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.sleeps;
}

/* Where user time is counted in ticks, it grows only at a tick that finds the
   thread outside the kernel, and that tick raises the signal. A kernel that
   measures it exactly also adds it up whenever the thread sleeps. */
static bool counts_user_time_in_ticks(void)
{
    enum { TRIES = 5, TURNS = 1000, FIRST_NAP = 50000 };
    clockid_t clock = memprof_thread_clock(0, MEMPROF_USER_TIME);
    for (int tries = 0; tries < TRIES; tries++) {
        uint64_t before = memprof_read_clock(clock);
        for (int turn = 0; turn < TURNS; turn++)
            __asm__ volatile("");
        long sleeps = sleeps_so_far();
        memprof_sleep(FIRST_NAP << tries);
        if (sleeps_so_far() > sleeps && memprof_read_clock(clock) == before)
            return true;
    }
    return false;
}

/* Null if it is forbidden to ask. */
static const struct utsname *kernel(void)
{
    static struct utsname system;
    return memprof_may_call(SYS_uname, &system) && uname(&system) == 0 ? &system : NULL;
}

bool memprof_cpu_time_is_harmless(void)
{
    const struct utsname *system = kernel();
    return system && defers_timers(system);
}

bool memprof_user_time_is_harmless(void)
{
    const struct utsname *system = kernel();
    return system && (defers_timers(system) || !is_real_time(system)) &&
           !has_tickless_processors() && counts_user_time_in_ticks();
}

/* It makes its system calls without libc. */
bool memprof_has_liburing(void)
{
    extern void io_uring_queue_init_params(void) __attribute__((weak, visibility("default")));
    return io_uring_queue_init_params;
}

/* Since Linux 5.18, a call that does nothing fails with EINVAL only in a thread without rings. */
bool memprof_thread_has_io_uring(void)
{
    enum { LAST_REGISTERED_RING = 15, ENTER_REGISTERED_RING = 16 };
    return syscall(SYS_io_uring_enter, LAST_REGISTERED_RING, 0, 0, ENTER_REGISTERED_RING) == 0 ||
           errno == EBADF;
}

long memprof_kernel_tick(void)
{
    enum { SHORTEST = 500000, LONGEST = 10000000 };
    struct timespec tick = {0};
    if (memprof_may_call(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &tick))
        clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec >= SHORTEST ? tick.tv_nsec : LONGEST;
}
