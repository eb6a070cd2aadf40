/* SPDX-License-Identifier: 0BSD */
#include "leak/other_threads.h"

#include "arch.h"
#include "sample/signals.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>

/* libc lets no thread block it. */
enum { STOP_SIGNAL = MEMPROF_SECOND_SIGNAL };

static struct memprof_kernel_action previous_action;

/* Which threads must wait in the handler. */
enum { NONE_WAIT, PROGRAM_WAITS, ALL_WAIT };
static atomic_int waiting, unanswered;

bool memprof_is_other_running_thread(const struct memprof_stack_record *stack)
{
    return stack != memprof_own_stack && !stack->ended_at && !stack->context->is_abandoned &&
           stack->context->thread == stack->thread;
}

/* After a handler the kernel restarts only some calls. */
static void undo_interruption(const struct memprof_sleeper *before, ucontext_t *ucontext)
{
    if (before->call >= 0 && before->address == memprof_arch_ucontext_address(ucontext) &&
        before->stack_pointer == memprof_arch_ucontext_stack_pointer(ucontext))
        memprof_arch_restart_call(ucontext->uc_mcontext, before->call, before->first_argument);
}

static void on_stop_signal(int number, siginfo_t *information, void *ucontext)
{
    struct memprof_stack_record *stack = memprof_own_stack;
    /* These signals queue, so it does not matter if libc's is taken for ours. */
    if (information->si_code != SI_TKILL || !stack || !atomic_exchange(&stack->is_awaited, false)) {
        previous_action.handler(number, information, ucontext);
        return;
    }
    int error = errno;
    undo_interruption(&stack->before_stop, ucontext);
    stack->stopped_at = ucontext;
    unanswered--;
    const struct memprof_context *context = memprof_running_context;
    bool is_in_runtime =
        memprof_holds_lock() || (context != &memprof_no_context && context->recording);
    for (int now; (now = waiting) >= (is_in_runtime ? ALL_WAIT : PROGRAM_WAITS);)
        syscall(SYS_futex, &waiting, FUTEX_WAIT_PRIVATE, now);
    errno = error;
}

/* Under whichever of the program's seccomp filters another thread has. */
static bool may_handle_signal(void)
{
    uint64_t own_filters = memprof_gate_filters();
    memprof_gate_inherit(UINT64_MAX);
    bool may = memprof_may_call(SYS_rt_sigreturn) &&
               memprof_may_call(SYS_futex, &waiting, FUTEX_WAIT_PRIVATE) &&
               memprof_may_call(SYS_tgkill, getpid(), getpid(), STOP_SIGNAL);
    memprof_gate_inherit(own_filters);
    return may;
}

static bool install_handler(void)
{
    struct memprof_kernel_action action;
    if (!memprof_libc_reserves_signals() || !memprof_swap_action(STOP_SIGNAL, NULL, &action))
        return false;
    /* The rest of an action is borrowed from the handler that is there. */
    if ((uintptr_t)action.handler <= (uintptr_t)SIG_IGN &&
        !(memprof_signals_claim_second() && memprof_swap_action(STOP_SIGNAL, NULL, &action)))
        return false;
    if (action.handler != on_stop_signal)
        previous_action = action;
    action.handler = on_stop_signal;
    return memprof_swap_action(STOP_SIGNAL, &action, NULL);
}

enum { NAP = 100000, PATIENCE = MEMPROF_CLOCK_RATE / 2 };

void memprof_await_moving_blocks(void)
{
    uint64_t since = memprof_coarse_clock();
    FOR_EACH_STACK_RECORD (stack)
        while (stack->is_copying && memprof_is_other_running_thread(stack) &&
               memprof_coarse_clock() - since < PATIENCE)
            memprof_sleep(NAP);
}

bool memprof_stop_other_threads(void)
{
    if (!may_handle_signal() || !install_handler())
        return false;
    waiting = ALL_WAIT;
    pid_t process = getpid();
    FOR_EACH_STACK_RECORD (stack) {
        if (!memprof_is_other_running_thread(stack))
            continue;
        memprof_find_sleeper(stack->thread, &stack->before_stop);
        stack->is_awaited = true;
        if (syscall(SYS_tgkill, process, stack->thread, STOP_SIGNAL) == 0)
            unanswered++;
        else
            stack->is_awaited = false;
    }
    /* One may be ending, or waiting for a child of vfork. */
    uint64_t since = memprof_coarse_clock();
    for (int left = unanswered; left > 0 && memprof_coarse_clock() - since < PATIENCE;) {
        memprof_sleep(NAP);
        if (left != unanswered)
            since = memprof_coarse_clock();
        left = unanswered;
    }
    return true;
}

static void let_go(int still_waiting)
{
    waiting = still_waiting;
    syscall(SYS_futex, &waiting, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void memprof_resume_other_threads(void)
{
    if (waiting != ALL_WAIT)
        return;
    FOR_EACH_STACK_RECORD (stack)
        stack->stopped_at = NULL;
    let_go(PROGRAM_WAITS);
}

void memprof_release_other_threads(void)
{
    if (waiting == NONE_WAIT)
        return;
    /* libc's own handler must not get a signal of ours that is still on its way. */
    if (unanswered == 0)
        memprof_swap_action(STOP_SIGNAL, &previous_action, NULL);
    let_go(NONE_WAIT);
}

void memprof_exit_if_threads_are_stopped(int status)
{
    if (waiting != NONE_WAIT)
        syscall(SYS_exit_group, status);
}
