/* SPDX-License-Identifier: 0BSD */
#include "process/fatal_signals.h"

#include "arch.h"
#include "record/last_paths.h"
#include "resident/resident.h"
#include "sample/signals.h"
#include "sys/runtime_stack.h"
#include "thread/stack_use.h"

#include <errno.h>

static const unsigned char watched[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL,  SIGTRAP, SIGABRT,
                                        SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGALRM};
static enum { NOT_STARTED, WATCHING, STOPPED } state;

static uintptr_t save(uintptr_t is_fault)
{
    if (memprof_is_recorded_process() && !(memprof_header->flags & MEMPROF_SEALED)) {
        memprof_save_last_paths();
        memprof_stacks_catch_up(false);
        /* Whatever caused a fault may have damaged the lists that a census follows. */
        if (!is_fault)
            memprof_resident_finish();
    }
    return 0;
}

static bool is_fault_that_recurs(int number, const siginfo_t *information)
{
    /* Later codes include faults that the processor reports after the instruction. */
    enum { LAST_CODE = 3 };
    return (number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL) &&
           information->si_code > 0 && information->si_code <= LAST_CODE;
}

/* The signal comes again when this returns, with the same registers for a core dump. */
static void on_fatal_signal(int number, siginfo_t *information, void *ucontext)
{
    int error = errno;
    memprof_stack_use_interrupted(memprof_arch_ucontext_stack_pointer(ucontext));
    if (!memprof_holds_lock())
        memprof_under_lock(save, is_fault_that_recurs(number, information));
    memprof_signal_replace(number, on_fatal_signal, NULL);
    if (!is_fault_that_recurs(number, information))
        syscall(SYS_tgkill, getpid(), memprof_thread_id(), number);
    /* sigsuspend, say, would block it again. */
    sigdelset(&((ucontext_t *)ucontext)->uc_sigmask, number);
    errno = error;
}

bool memprof_is_fatal_signal_handler(void (*handler)(int))
{
    return (uintptr_t)handler == (uintptr_t)on_fatal_signal;
}

void memprof_fatal_signals_start(void)
{
    if (state != NOT_STARTED)
        return;
    /* The first process takes only the signals that it has a handler for. */
    bool may_watch = getpid() != 1 && memprof_may_call(SYS_tgkill, getpid(), getpid(), SIGTERM) &&
                     memprof_may_call(SYS_rt_sigreturn);
    state = may_watch ? WATCHING : STOPPED;
    for (size_t i = 0; may_watch && i < sizeof watched; i++)
        memprof_signal_replace(watched[i], NULL, on_fatal_signal);
}

void memprof_fatal_signals_stop(void)
{
    for (size_t i = 0; state == WATCHING && i < sizeof watched; i++)
        memprof_signal_replace(watched[i], on_fatal_signal, NULL);
    state = STOPPED;
}

void memprof_fatal_signal_is_default(int number)
{
    for (size_t i = 0; state == WATCHING && i < sizeof watched; i++)
        if (watched[i] == number)
            memprof_signal_replace(number, NULL, on_fatal_signal);
}
