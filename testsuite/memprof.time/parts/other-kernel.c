/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Makes the kernel look like the one that the environment describes. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

int uname(struct utsname *name)
{
    long result = syscall(SYS_uname, name);
    (void)snprintf(name->release, sizeof name->release, "%s", getenv("RELEASE"));
    (void)snprintf(name->version, sizeof name->version, "#1 SMP %s", getenv("PREEMPTION"));
    return (int)result;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock < 0 && getenv("EXACT_USER_TIME"))
        clock = CLOCK_THREAD_CPUTIME_ID;
    return (int)syscall(SYS_clock_gettime, clock, time);
}
