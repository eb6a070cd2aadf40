/* SPDX-License-Identifier: 0BSD */
/* Calls that start and name threads. */

/* Clean-up handlers then use setjmp, and need no unwinder at link time. */
#undef __EXCEPTIONS

#include "intercept/interceptor.h"
#include "sample/signals.h"
#include "thread/stack.h"

#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <sys/prctl.h>

enum { LONGEST_NAME = 15 };

struct start {
    void *(*function)(void *);
    void *argument;
    size_t stack_size;
};

static struct memprof_spares spare_starts;

static struct start *take_start(void)
{
    memprof_lock();
    struct start *start = memprof_spares_take(&spare_starts, sizeof *start);
    memprof_unlock();
    return start;
}

static void give_back(struct start *start)
{
    memprof_lock();
    memprof_spares_add(&spare_starts, start);
    memprof_unlock();
}

/* pthread_exit and cancellation pop nothing, and destructors run after them. */
static void drop_frames(void *unused)
{
    (void)unused;
    memprof_context_switch(NULL);
    if (memprof_running_context != &memprof_no_context)
        memprof_running_context->probes->top = memprof_first_slot(memprof_running_context);
}

static void *run_thread(void *data)
{
    const struct start start = *(struct start *)data;
    give_back(data);
    /* glibc keeps a thread's descriptor at the top of its stack. */
    uintptr_t top = (uintptr_t)pthread_self();
    memprof_thread_stack = (struct memprof_stack_bounds){top - start.stack_size, top};
    void *volatile result = NULL;
    pthread_cleanup_push(drop_frames, NULL);
    result = start.function(start.argument);
    pthread_cleanup_pop(0);
    return result;
}

static size_t stack_size_for(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    size_t size = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

/* With -fsplit-stack, libgcc's own must win: it prepares the new thread's stack. */
#ifndef MEMPROF_SHARED
__asm__(".weak __wrap_pthread_create");
#endif

MEMPROF_INTERCEPTOR(int, pthread_create,
                    (pthread_t * thread, const pthread_attr_t *attributes,
                     void *(*function)(void *), void *argument))
{
    /* The holder of the lock starts a thread of the runtime's own. */
    struct start *start = memprof_holds_lock() ? NULL : take_start();
    if (start)
        *start = (struct start){function, argument, stack_size_for(attributes)};
    int error = real_pthread_create(thread, attributes, start ? run_thread : function,
                                    start ? start : argument);
    if (error && start)
        give_back(start);
    memprof_signals_reclaim();
    return error;
}

/* At once, as a crash leaves no time for it later. */
static void note_name(pthread_t thread, const char *name)
{
    clockid_t clock;
    if (pthread_getcpuclockid(thread, &clock) != 0)
        return;
    /* The kernel's number for the thread is in that of its clock. */
    int number = ~clock >> 3;
    char cut[LONGEST_NAME + 1] = "";
    memcpy(cut, name, strnlen(name, LONGEST_NAME));
    memprof_lock();
    memprof_contexts_rename(number, cut);
    memprof_unlock();
}

MEMPROF_INTERCEPTOR(int, pthread_setname_np, (pthread_t thread, const char *name))
{
    int error = real_pthread_setname_np(thread, name);
    if (!error)
        note_name(thread, name);
    return error;
}

MEMPROF_INTERCEPTOR(int, prctl, (int option, ...))
{
    unsigned long words[4];
    va_list list;
    va_start(list, option);
    for (size_t i = 0; i < 4; i++)
        words[i] = va_arg(list, unsigned long);
    va_end(list);
    int result = real_prctl(option, words[0], words[1], words[2], words[3]);
    if (option == PR_SET_NAME && result == 0)
        note_name(pthread_self(), (const char *)words[0]);
    return result;
}
