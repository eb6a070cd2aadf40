/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each way for a process to end, and what can still happen by then. */
#include "modes.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>

static void *volatile kept;

NOINLINE static void lose(void)
{
    LEAK(100);
}

UNPROBED static void wipe_stack(void)
{
    char bytes[16 << 10];
    explicit_bzero(bytes, sizeof bytes);
}

NOINLINE static void work(void)
{
    lose();
    kept = malloc(20);
    CALL(wipe_stack());
}

#define ENDING(name, ...)                                                                          \
    MODE(by_##name)                                                                                \
    {                                                                                              \
        work();                                                                                    \
        __VA_ARGS__;                                                                               \
        abort();                                                                                   \
    }

static char *nothing[] = {"true", NULL};

ENDING(_exit, _exit(0))
ENDING(_Exit, _Exit(0))
ENDING(quick_exit, quick_exit(0))
ENDING(exit_group, syscall(SYS_exit_group, 0))
ENDING(daemon, CHECK(daemon(1, 1) == 0), _exit(0))
ENDING(execvp, execvp("true", nothing))
ENDING(execve, syscall(SYS_execve, "/bin/true", nothing, environ))
ENDING(second_exec, execvp("absent", nothing), execv("/", nothing), execvp("true", nothing))

/* What is lost at the failed exec is found again. */
MODE(after_failed_exec)
{
    static volatile uintptr_t hidden;
    hidden = ~(uintptr_t)malloc(100);
    wipe_stack();
    execvp("absent", nothing);
    kept = (void *)~hidden;
}

static int work_and_return(void *unused)
{
    work();
    return unused != NULL;
}

MODE(clone_returns)
{
    static _Alignas(16) char stack[256 << 10];
    await_success(clone(work_and_return, stack + sizeof stack, SIGCHLD, NULL));
}

NOINLINE static ssize_t write_late(void *unused, const char *bytes, size_t size)
{
    char *copy = malloc(size);
    KEEP(copy);
    KEEP(unused);
    KEEP(bytes);
    free(copy);
    return (ssize_t)size;
}

MODE(leaves_streams)
{
    work();
    ungetc('x', stdin);
    fputs("seven b", fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_late}));
}

static void *churn(void *unused)
{
    for (;;) {
        kept = malloc(16);
        free(kept);
    }
    return unused;
}

MODE(leaves_threads)
{
    start_thread(churn, NULL);
    while (!kept)
        sched_yield();
}

MODE(flushes_and_dies)
{
    work();
    memprof_flush();
    raise(SIGKILL);
}

MODE(dies)
{
    work();
    raise(SIGKILL);
}

MODE(grows_and_forks)
{
    spread(11);
    memprof_snapshot("grown");
    pid_t child = fork();
    work();
    if (child != 0)
        await_success(child);
}

MODE(runs)
{
    work();
    CHECK(system(arguments[2]) == 0);
}

static volatile int handled;

static void exec_and_fork(int signal)
{
    int error = errno;
    execv(++handled % 2 ? "absent" : "/", nothing);
    pid_t child = handled % 16 == 0 ? fork() : -1;
    /* The child takes up whatever was interrupted. */
    if (child == 0)
        handled = 1 << 20;
    else if (child > 0)
        await_success(child);
    KEEP(signal);
    errno = error;
}

static void end_now(int signal)
{
    _exit(signal != SIGALRM);
}

static void keep_busy(void (*handler)(int), long microseconds)
{
    signal(SIGALRM, handler);
    for (int round = 0, armed = -1; handled < 800; round++) {
        if (armed != handled) {
            armed = handled;
            ualarm((useconds_t)(microseconds + armed % 37), 0);
        }
        kept = malloc(16);
        memprof_mark("round");
        free(kept);
        if (round % 512 == 0)
            execv("/", nothing);
    }
    alarm(0);
}

MODE(handler_forks)
{
    CALL(keep_busy(exec_and_fork, 20));
}

MODE(handler_exits)
{
    for (long delay = 1; delay < 60; delay++) {
        pid_t child = fork();
        if (child == 0)
            keep_busy(end_now, delay * 7);
        await_success(child);
    }
}

static int count_lines(const char *name)
{
    FILE *file = fopen(name, "r");
    int count = 0;
    for (int byte; (byte = getc(file)) != EOF;)
        count += byte == '\n';
    fclose(file);
    return count;
}

static void *idle(void *unused)
{
    return unused;
}

static void repeat(int first, int end)
{
    for (int i = first; i < end; i++) {
        char name[32];
        sprintf(name, "name %d", i);
        memprof_snapshot(name);
        memprof_tag_push(name);
        memprof_tag_pop();
        if (i % 10 == 0)
            join_thread(start_thread(idle, NULL));
        if (i % 30 == 0)
            execv("/", nothing);
        pid_t child = i % 50 == 0 ? fork() : -1;
        if (child == 0)
            _exit(0);
        if (child > 0)
            await_success(child);
    }
}

MODE(repeats)
{
    work();
    repeat(0, 1000);
    int mappings = count_lines("/proc/self/maps"), descriptor = dup(0);
    close(descriptor);
    repeat(1000, 4000);
    CHECK(count_lines("/proc/self/maps") < mappings + 30 && dup(0) == descriptor);
}

/* Runs the rest of its arguments where, as on JFFS2, no file can be mapped shared. */
MODE(without_shared_mappings)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mmap, 0, 2),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[3])),
        BPF_JUMP(BPF_JMP | BPF_JSET, MAP_SHARED, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | ENODEV)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                &(struct sock_fprog){sizeof code / sizeof *code, code}) == 0);
    execvp(arguments[2], arguments + 2);
    abort();
}
