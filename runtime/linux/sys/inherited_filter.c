/* SPDX-License-Identifier: 0BSD */
/* A launcher such as systemd may have left a seccomp filter that kills. So children try each system
   call that the runtime makes, in a harmless form, and those that kill a child are forbidden. Calls
   that the loader has made already are left out. */
#include "sys/page_scan.h"
#include "sys/proc.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>

#ifdef SYS_ftruncate64
#define BY_WORD_SIZE(narrow, wide) SYS_##narrow
#else
#define BY_WORD_SIZE(narrow, wide) SYS_##wide
#endif

enum { NONE = -1, CORE_DUMP_STOPPERS = 2 };

/* prlimit64 gets a limit of zero. */
static const struct {
    long number, words[2];
} trials[] = {
    {SYS_prlimit64, {0, RLIMIT_CORE}},
    {SYS_prctl, {PR_SET_DUMPABLE}},
    {SYS_clock_getres, {CLOCK_MONOTONIC_COARSE}},
    {BY_WORD_SIZE(clock_gettime64, clock_gettime), {CLOCK_THREAD_CPUTIME_ID}},
    {SYS_faccessat, {NONE}},
    {SYS_fallocate, {NONE}},
    {SYS_fchmod, {NONE}},
    {SYS_fcntl, {NONE, F_DUPFD_CLOEXEC}},
    {SYS_flock, {NONE}},
    {BY_WORD_SIZE(fstat64, fstat), {NONE}},
    {BY_WORD_SIZE(fstatat64, newfstatat), {NONE}},
    {BY_WORD_SIZE(ftruncate64, ftruncate), {NONE}},
    {SYS_futex, {0, FUTEX_WAKE_PRIVATE}},
    {SYS_getcwd, {0}},
    {SYS_getdents64, {NONE}},
    {MEMPROF_USER_CALL(geteuid), {0}},
    {MEMPROF_USER_CALL(getuid), {0}},
    {SYS_getpid, {0}},
    {SYS_getppid, {0}},
    {SYS_getrusage, {RUSAGE_THREAD}},
    {SYS_gettid, {0}},
    {SYS_ioctl, {NONE, (long)SCAN_PAGES}},
    {SYS_kill, {0}},
    {SYS_lseek, {NONE}},
    {SYS_madvise, {0}},
    {SYS_mincore, {0}},
    {SYS_mremap, {0}},
    {SYS_msync, {0}},
    {SYS_munlock, {0}},
    {SYS_nanosleep, {0}},
    {SYS_pipe2, {0, O_CLOEXEC}},
    {SYS_pread64, {NONE}},
    {SYS_preadv, {NONE}},
    {SYS_process_vm_readv, {0}},
    {SYS_pwrite64, {NONE}},
    {SYS_pwritev, {NONE}},
    {SYS_readlinkat, {NONE}},
#ifdef SYS_renameat
    {SYS_renameat, {NONE}},
#endif
    {SYS_renameat2, {NONE}},
    {SYS_rt_sigaction, {SIGURG}},
    {SYS_rt_sigpending, {0}},
    {SYS_rt_sigprocmask, {SIG_BLOCK}},
    {SYS_rt_sigreturn, {0}},
    {SYS_rt_sigtimedwait, {0}},
    {SYS_rt_tgsigqueueinfo, {0}},
    {SYS_sched_yield, {0}},
    {SYS_sigaltstack, {0}},
    {SYS_sysinfo, {0}},
    {SYS_tgkill, {0}},
    {SYS_timer_create, {CLOCK_THREAD_CPUTIME_ID}},
    {SYS_timer_delete, {NONE}},
    {SYS_timer_settime, {NONE}},
    {SYS_uname, {0}},
    {SYS_unlinkat, {NONE}},
    {SYS_wait4, {0}},
    {SYS_writev, {NONE}},
    {SYS_close_range, {1}},
    {SYS_io_uring_enter, {NONE}},
};
enum { TRIALS = sizeof trials / sizeof *trials };

static long forbidden[TRIALS];
static size_t forbidden_count;

bool memprof_inherited_filter_forbids(long number)
{
    for (size_t i = 0; i < forbidden_count; i++)
        if (forbidden[i] == number)
            return true;
    return false;
}

static void do_nothing(MEMPROF_UNUSED int signal) {}

static void try(size_t index)
{
    static const struct rlimit64 zero;
    long number = trials[index].number;
    if (number != SYS_rt_sigreturn)
        syscall(number, trials[index].words[0], trials[index].words[1],
                number == SYS_prlimit64 ? &zero : NULL);
    else if (sigaction(SIGURG,
                       &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_SIGINFO},
                       NULL) == 0)
        kill(getpid(), SIGURG);
}

/* Returns the child, which has made the trials from *NEXT on. It leaves there the one that killed
   it. It shares no other memory, or its death could be ours, and its end raises no signal. */
static long try_in_child(volatile size_t *next)
{
    long child = syscall(SYS_clone, (long)(CLONE_UNTRACED | CLONE_VFORK));
    if (child != 0)
        return child;
    for (size_t i = 0; i < CORE_DUMP_STOPPERS && i < *next; i++)
        try(i);
    for (; *next < TRIALS; ++*next)
        try(*next);
    return syscall(SYS_exit_group);
}

/* The children are reaped last, when it is known whether that is allowed. */
static void examine(void)
{
    volatile size_t *next =
        mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (next == MAP_FAILED)
        return;
    long children[TRIALS];
    size_t count = 0;
    for (; *next < TRIALS && (children[count] = try_in_child(next)) > 0; count++)
        if (*next < TRIALS)
            forbidden[forbidden_count++] = trials[(*next)++].number;
    while (count > 0)
        count -= waitpid(children[count - 1], NULL, __WCLONE) >= 0 || errno != EINTR;
    munmap((void *)next, sizeof *next);
}

/* Without /proc, prctl would tell; but it is a call that may kill. */
static bool has_filter(void)
{
    static char status[8 << 10];
    return memprof_read_status("/proc/self/status", status, sizeof status) &&
           strstr(status, "\nSeccomp:\t2");
}

/* The first child in a new PID namespace is its init, and the namespace would end with it. */
static bool may_have_child(void)
{
    int namespace = open("/proc/self/ns/pid_for_children", O_RDONLY | O_CLOEXEC);
    return namespace >= 0 && close(namespace) == 0;
}

void memprof_inherited_filter_examine(void)
{
    int error = errno;
    if (has_filter() && may_have_child() && !memprof_is_under_valgrind())
        examine();
    errno = error;
}
