/* SPDX-License-Identifier: 0BSD */
/* Sees every copy of the process that libc makes. */
#include "intercept/system_calls.h"
#include "leak/other_threads.h"
#include "process/fork.h"
#include "process/process.h"
#include "thread/frames.h"

#include <errno.h>
#include <stdarg.h>

static __thread bool is_in_daemon;

static void end(bool in_child)
{
    int error = errno;
    memprof_fork_end(in_child);
    errno = error;
}

static void before_fork(void)
{
    memprof_guard();
    memprof_libc_lock_streams();
    memprof_fork_begin();
}

static void after_fork(bool in_child)
{
    int error = errno;
    memprof_fork_end(in_child);
    memprof_libc_unlock_streams(in_child);
    memprof_unguard();
    if (is_in_daemon && !in_child)
        memprof_process_may_end(MEMPROF_EXITED);
    errno = error;
}

static void after_fork_in_parent(void)
{
    after_fork(false);
}

static void after_fork_in_child(void)
{
    after_fork(true);
}

void memprof_forks_start(void)
{
    /* It may allocate. */
    memprof_guard();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    memprof_unguard();
}

/* Its parent ends by a call of _exit inside libc, which may fork twice. */
MEMPROF_INTERCEPTOR(int, daemon, (int keeps_directory, int keeps_descriptors))
{
    is_in_daemon = true;
    int result = real_daemon(keeps_directory, keeps_descriptors);
    if (result != 0)
        memprof_process_goes_on();
    is_in_daemon = false;
    return result;
}

/* The rest run no handlers. */
MEMPROF_IN_NEWER_LIBC(_Fork)
MEMPROF_INTERCEPTOR(pid_t, _Fork, (void))
{
    /* In a static program, fork itself comes here. */
    if (memprof_holds_lock())
        return real__Fork();
    memprof_fork_begin();
    pid_t child = real__Fork();
    end(child == 0);
    return child;
}

/* A child with thread-local storage of its own could not run probes at all. */
static bool is_like_fork(uint64_t flags)
{
    return !(flags & (CLONE_VM | CLONE_SETTLS));
}

struct clone_start {
    int (*function)(void *);
    void *argument;
};

static int run_clone(void *data)
{
    const struct clone_start *start = data;
    end(true);
    memprof_frames_go_on_elsewhere();
    int status = start->function(start->argument);
    memprof_process_exiting();
    memprof_exit_if_threads_are_stopped(status);
    return status;
}

MEMPROF_INTERCEPTOR(int, clone,
                    (int (*function)(void *), void *stack, int flags, void *argument, ...))
{
    va_list list;
    va_start(list, argument);
    void *parent_id = va_arg(list, void *), *storage = va_arg(list, void *);
    void *child_id = va_arg(list, void *);
    va_end(list);
    if (!function || !is_like_fork((unsigned)flags))
        return real_clone(function, stack, flags, argument, parent_id, storage, child_id);
    memprof_fork_begin();
    int child = real_clone(run_clone, stack, flags, &(struct clone_start){function, argument},
                           parent_id, storage, child_id);
    end(false);
    return child;
}

bool memprof_copies_process(long number, long first, long second)
{
#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
    if (number == SYS_clone3)
        return second >= 64 && memprof_may_read((const void *)first, sizeof(uint64_t)) &&
               is_like_fork(*(const uint64_t *)first);
    /* One of the two is the flags, and the other a null stack. */
    return number == SYS_clone && !(first && second) &&
           is_like_fork((unsigned long)(first | second));
}

long memprof_copy_process(const struct memprof_call *call)
{
    memprof_fork_begin();
    long result = memprof_call_kernel(call);
    end(result == 0);
    return result;
}
