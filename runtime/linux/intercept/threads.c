/* SPDX-License-Identifier: 0BSD */
/* Calls that start and name threads. */

/* Clean-up handlers then use setjmp, and need no unwinder at link time. */
#undef __EXCEPTIONS

#include "capture/file_name.h"
#include "heap/mappings.h"
#include "intercept/system_calls.h"
#include "leak/stacks.h"
#include "sample/sampling.h"
#include "sample/signals.h"
#include "thread/stack.h"
#include "thread/stack_use.h"

#include <stdarg.h>
#include <string.h>
#include <threads.h>

enum { LONGEST_NAME = 15 };

struct start {
    void *(*function)(void *);
    int (*c11_function)(void *); /* in its place */
    void *argument;
    stack_t stack; /* its address is that of the program's own, if it gave one */
    uint64_t filters;
};

static struct memprof_spares spare_starts;

/* Outside the arena, as the leak check must find the argument of a thread that has yet to start. */
static struct start *take_start(void)
{
    enum { AT_ONCE = 64 };
    memprof_lock();
    struct start *more =
        spare_starts.first ? NULL : memprof_map(AT_ONCE * sizeof *more, PROT_READ | PROT_WRITE);
    for (size_t i = 0; more && i < AT_ONCE; i++)
        memprof_spares_add(&spare_starts, &more[i]);
    struct start *start = memprof_spares_take(&spare_starts, sizeof *start);
    memprof_unlock();
    return start;
}

static void give_back(struct start *start)
{
    start->argument = NULL;
    memprof_lock();
    memprof_spares_add(&spare_starts, start);
    memprof_unlock();
}

/* pthread_exit and cancellation pop nothing, and destructors run after them. */
static void drop_frames(MEMPROF_UNUSED void *data)
{
    memprof_context_switch(NULL);
    MEMPROF_ABI(thread).top = MEMPROF_LINK_EXTERNAL;
}

static void describe_stack(stack_t stack, uintptr_t entry)
{
    uintptr_t descriptor = memprof_libc_thread_stack_top(stack.ss_size);
    if (!descriptor)
        return;
    memprof_thread_stack =
        (struct memprof_stack_bounds){descriptor - stack.ss_size, descriptor, false};
    bool is_libcs = entry - (uintptr_t)stack.ss_sp >= stack.ss_size;
    uintptr_t storage = (uintptr_t)&memprof_thread_stack;
    uintptr_t top = is_libcs ? memprof_whole_pages(MAX(storage, descriptor) + 1)
                             : (uintptr_t)stack.ss_sp + stack.ss_size;
    /* Storage that lies above the descriptor may reach into another page. The guard tells. */
    if (is_libcs && storage > descriptor &&
        memprof_access((void *)memprof_whole_pages(top - stack.ss_size), 1) == MEMPROF_FAULTS)
        top += memprof_whole_pages(1);
    if (is_libcs)
        memprof_mappings_add_stack(top, stack.ss_size);
    memprof_stack_use_prepare((struct memprof_stack_extent){top, stack.ss_size, entry,
                                                            top - memprof_thread_frames_end, 0},
                              is_libcs);
}

static void *run_thread(void *data)
{
    const struct start start = *(struct start *)data;
    memprof_gate_inherit(start.filters);
    /* libc would keep it for as long as it keeps the thread's stack, and the block with it. */
    static __thread void *volatile argument;
    argument = start.argument;
    give_back(data);
    memprof_thread_frames_end = (uintptr_t)__builtin_dwarf_cfa();
    memprof_thread_function =
        start.function ? (uintptr_t)start.function : (uintptr_t)start.c11_function;
    describe_stack(start.stack, memprof_top_of_next_frame());
    /* No probe will, and it may never allocate. */
    if (memprof_is_preloaded)
        memprof_context_here();
    void *volatile result = NULL;
    pthread_cleanup_push(drop_frames, NULL);
    result = start.function ? start.function(argument)
                            : (void *)(intptr_t)start.c11_function(start.argument);
    pthread_cleanup_pop(0);
    memprof_sampling_thread_returns();
    return result;
}

static stack_t stack_for(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    stack_t stack = {0};
    pthread_attr_init(&defaults);
    if (attributes)
        pthread_attr_getstack(attributes, &stack.ss_sp, &stack.ss_size);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &stack.ss_size);
    pthread_attr_destroy(&defaults);
    return stack;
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
        *start =
            (struct start){function, NULL, argument, stack_for(attributes), memprof_gate_filters()};
    int error = real_pthread_create(thread, attributes, start ? run_thread : function,
                                    start ? start : argument);
    if (error && start)
        give_back(start);
    if (start)
        memprof_sampling_threads_changed();
    return error;
}

static int run_c11_thread(void *data)
{
    return (int)(intptr_t)run_thread(data);
}

MEMPROF_INTERCEPTOR(int, thrd_create, (thrd_t * thread, thrd_start_t function, void *argument))
{
    struct start *start = take_start();
    if (!start)
        return real_thrd_create(thread, function, argument);
    *start = (struct start){NULL, function, argument, stack_for(NULL), memprof_gate_filters()};
    int result = real_thrd_create(thread, run_c11_thread, start);
    if (result != thrd_success)
        give_back(start);
    memprof_sampling_threads_changed();
    return result;
}

/* The first call installs glibc's handler over ours. */
MEMPROF_INTERCEPTOR(int, pthread_cancel, (pthread_t thread))
{
    memprof_signals_before_cancel();
    int result = real_pthread_cancel(thread);
    memprof_lock();
    memprof_signals_reclaim();
    memprof_unlock();
    return result;
}

/* At once, as a crash leaves no time for it later. */
static void note_name(pthread_t thread, const char *name)
{
    int number = memprof_thread_number(thread);
    if (number == 0)
        return;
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
    const struct memprof_call call = {
        SYS_prctl, {option, (long)words[0], (long)words[1], (long)words[2], (long)words[3]}};
    if (option == PR_SET_SECCOMP)
        return (int)memprof_install_filter(&call);
    memprof_note_confinement(&call);
    int result = real_prctl(option, words[0], words[1], words[2], words[3]);
    if (option == PR_SET_NAME && result == 0)
        note_name(pthread_self(), (const char *)words[0]);
    return result;
}
