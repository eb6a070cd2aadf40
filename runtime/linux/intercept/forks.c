/* SPDX-License-Identifier: 0BSD */
#include "intercept/forks.h"

#include "intercept/interceptor.h"
#include "process/process.h"
#include "thread/context.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/syscall.h>

/* glibc's lock on its list of streams. */
extern void _IO_list_lock(void), _IO_list_unlock(void), _IO_list_resetlock(void);

/* Under the lock, which is held across the fork. */
static struct memprof_context *forking_context;

/* If we were loaded late, other fork handlers run between these two, and must
   neither wait for the heap lock nor write to the parent's capture. */
static void begin(void)
{
    memprof_process_before_fork();
    forking_context = memprof_running_context;
    memprof_context_detach();
}

static void end(bool in_child)
{
    int error = errno;
    memprof_context_switch(forking_context);
    memprof_process_after_fork(in_child);
    errno = error;
}

/* fork takes the list's lock after its handlers, and the holder may be waiting
   for a stream whose user allocates. So that lock comes before ours. */
static void before_fork(void)
{
    _IO_list_lock();
    begin();
}

static void after_fork_in_parent(void)
{
    end(false);
    _IO_list_unlock();
}

static void after_fork_in_child(void)
{
    end(true);
    _IO_list_resetlock();
}

void memprof_forks_start(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* The rest run no handlers. */
#ifdef MEMPROF_SHARED
MEMPROF_INTERCEPTOR(pid_t, _Fork, (void))
{
    begin();
    pid_t child = real__Fork();
    end(child == 0);
    return child;
}
#endif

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
    return start->function(start->argument);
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
    begin();
    int child = real_clone(run_clone, stack, flags, &(struct clone_start){function, argument},
                           parent_id, storage, child_id);
    end(false);
    return child;
}

static bool copies_process(long number, const long *words)
{
#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
#ifdef SYS_clone3
    /* Programs ask with a null pointer whether the kernel has it. */
    if (number == SYS_clone3)
        return words[0] && words[1] >= 64 && is_like_fork(*(const uint64_t *)words[0]);
#endif
    /* One of the two is the flags, and the other a null stack. */
    return number == SYS_clone && !(words[0] && words[1]) &&
           is_like_fork((unsigned long)(words[0] | words[1]));
}

MEMPROF_INTERCEPTOR(long, syscall, (long number, ...))
{
    long words[7];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < 7; i++)
        words[i] = va_arg(list, long);
    va_end(list);
    bool forks = copies_process(number, words);
    if (forks)
        begin();
    long result =
        real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
    if (forks)
        end(result == 0);
    return result;
}
