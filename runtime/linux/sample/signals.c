/* SPDX-License-Identifier: 0BSD */
#include "sample/signals.h"

#include "intercept/handlers.h"
#include "intercept/interceptor.h"
#include "sample/sampling.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ON_ORDINARY_STACK = __SIGRTMIN, ON_HIDDEN_STACK, KERNEL_MASK_SIZE = 8 };

/* The kernel's struct sigaction. Only its start is the same everywhere. */
struct action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    unsigned long rest[4];
};

static struct action ours;
static struct claim {
    bool is_wanted;
    struct action previous;
} claims[2];
static __thread char *hidden_stack;

static bool swap_action(int number, const struct action *action, struct action *old)
{
    return syscall(SYS_rt_sigaction, number, action, old, KERNEL_MASK_SIZE) == 0;
}

static void on_signal(int number, siginfo_t *information, void *ucontext)
{
    const struct action *previous = &claims[number - __SIGRTMIN].previous;
    if (information->si_code == SI_TIMER) {
        memprof_sampling_tick(ucontext);
    } else if ((uintptr_t)previous->handler == (uintptr_t)SIG_DFL) {
        swap_action(number, previous, NULL);
        kill(getpid(), number);
    } else if ((uintptr_t)previous->handler != (uintptr_t)SIG_IGN) {
        /* A cancellation does not return, and runs the program's cleanups. */
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &((ucontext_t *)ucontext)->uc_sigmask, NULL,
                KERNEL_MASK_SIZE);
        previous->handler(number, information, ucontext);
    }
}

/* Only libc knows the code that returns from a handler. So it fills in the
   action, for a signal that is blocked now and is put back at once. */
static bool prepare_action(void)
{
    struct sigaction wanted = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    memset(&wanted.sa_mask, 0xff, sizeof wanted.sa_mask);
    struct action borrowed;
    if (!swap_action(SIGSTKFLT, NULL, &borrowed) || sigaction(SIGSTKFLT, &wanted, NULL) != 0 ||
        !swap_action(SIGSTKFLT, &borrowed, &ours))
        return false;
    /* A sanitizer puts in a handler of its own. */
    ours.handler = on_signal;
    return true;
}

static bool claim(int number)
{
    struct claim *claim = &claims[number - __SIGRTMIN];
    struct action action = ours, found;
    action.flags |= number == ON_HIDDEN_STACK ? SA_ONSTACK : 0;
    claim->is_wanted = swap_action(number, NULL, &found);
    if (!claim->is_wanted || found.handler == on_signal)
        return claim->is_wanted;
    claim->previous = found;
    claim->is_wanted = swap_action(number, &action, &found);
    /* Another thread may have installed one in between. */
    claim->previous = found;
    return claim->is_wanted;
}

void memprof_signals_reclaim(void)
{
    memprof_lock();
    for (int number = ON_ORDINARY_STACK; number <= ON_HIDDEN_STACK; number++)
        if (claims[number - __SIGRTMIN].is_wanted)
            claim(number);
    memprof_unlock();
}

size_t memprof_signal_stack_size(void)
{
    return memprof_affordable(8 << 20) + memprof_whole_pages(64 << 10);
}

static bool install_hidden_stack(stack_t *kept)
{
    size_t size = memprof_signal_stack_size();
    size_t guard = memprof_whole_pages(1);
    if (!kept->ss_sp) {
        char *pages = memprof_map(guard + size, PROT_READ | PROT_WRITE);
        if (!pages)
            return false;
        mprotect(pages, guard, PROT_NONE);
        *kept = (stack_t){.ss_sp = pages + guard, .ss_size = size};
    }
    hidden_stack = kept->ss_sp;
    return syscall(SYS_sigaltstack, kept, NULL) == 0;
}

int memprof_signal_for_thread(stack_t *stack)
{
    stack_t present;
    if ((!ours.handler && !prepare_action()) || syscall(SYS_sigaltstack, NULL, &present) != 0)
        return 0;
    bool is_hidden =
        present.ss_flags & SS_DISABLE ? install_hidden_stack(stack) : present.ss_sp == hidden_stack;
    int number = is_hidden ? ON_HIDDEN_STACK : ON_ORDINARY_STACK;
    memprof_signals_reclaim();
    return claims[number - __SIGRTMIN].is_wanted || claim(number) ? number : 0;
}

MEMPROF_INTERCEPTOR(int, sigaltstack, (const stack_t *wanted, stack_t *old))
{
    bool was_sampled = wanted && memprof_sampling_suspend();
    int result = real_sigaltstack(wanted, old);
    if (result == 0 && old && hidden_stack && old->ss_sp == hidden_stack)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (was_sampled)
        memprof_sampling_resume();
    return result;
}

/* sigaddset refuses this signal. */
static void set_blocked(sigset_t *signals, bool blocked)
{
    unsigned long bit = 1UL << (ON_ORDINARY_STACK - 1);
    signals->__val[0] = blocked ? signals->__val[0] | bit : signals->__val[0] & ~bit;
}

/* A sample must not come on top of a handler on the program's alternate stack. */
MEMPROF_INTERCEPTOR(int, sigaction,
                    (int number, const struct sigaction *wanted, struct sigaction *old))
{
    struct sigaction guarded;
    if (wanted) {
        guarded = *wanted;
        guarded.sa_handler = memprof_handler_wrap(wanted->sa_handler);
        if (wanted->sa_flags & SA_ONSTACK)
            set_blocked(&guarded.sa_mask, true);
        wanted = &guarded;
    }
    int result = real_sigaction(number, wanted, old);
    if (result == 0 && old)
        old->sa_handler = memprof_handler_unwrap(old->sa_handler);
    if (result == 0 && old && old->sa_flags & SA_ONSTACK)
        set_blocked(&old->sa_mask, false);
    return result;
}

MEMPROF_INTERCEPTOR(int, pthread_cancel, (pthread_t thread))
{
    int result = real_pthread_cancel(thread);
    memprof_signals_reclaim();
    return result;
}
