/* SPDX-License-Identifier: 0BSD */
#include "sample/signals.h"

#include "arch.h"
#include "sample/sampling.h"
#include "sys/runtime_stack.h"
#include "thread/stack_use.h"

#include <string.h>

enum { FIRST = MEMPROF_FIRST_SIGNAL, SECOND = MEMPROF_SECOND_SIGNAL };

static struct memprof_kernel_action ours;
static struct claim {
    bool is_wanted;
    /* The rest of its action may hold words from libc's stack, which would hide leaks. */
    memprof_own_handler *previous;
} claims[2];
static atomic_bool first_stands_in;
static atomic_uint handlers_running;

void (*memprof_after_sample)(ucontext_t *ucontext);

static uintptr_t take_sample(uintptr_t information, uintptr_t ucontext)
{
    memprof_sampling_tick((const siginfo_t *)information, (const ucontext_t *)ucontext);
    if (memprof_after_sample)
        memprof_after_sample((ucontext_t *)ucontext);
    return 0;
}

static void on_signal(int number, siginfo_t *information, void *ucontext)
{
    memprof_own_handler *previous = claims[number == SECOND].previous;
    if (memprof_is_timer_code(information->si_code)) {
        handlers_running++;
        /* Any stack of the program's may have no room for the unwinder. */
        if (memprof_stack_use_interrupted(memprof_arch_ucontext_stack_pointer(ucontext)) ||
            (uintptr_t)ucontext - (uintptr_t)memprof_hidden_stack.ss_sp >=
                memprof_hidden_stack.ss_size) {
            memprof_leave_program_stack(take_sample, (uintptr_t)information, (uintptr_t)ucontext);
        } else {
            take_sample((uintptr_t)information, (uintptr_t)ucontext);
            memprof_stack_use_tick();
        }
        handlers_running--;
    } else if ((uintptr_t)previous == (uintptr_t)SIG_DFL) {
        memprof_swap_action(number, &(struct memprof_kernel_action){0}, NULL);
        kill(getpid(), number);
    } else if ((uintptr_t)previous != (uintptr_t)SIG_IGN) {
        /* A cancellation does not return, and runs the program's cleanups. */
        const sigset_t *mask = &((ucontext_t *)ucontext)->uc_sigmask;
        if (number == FIRST)
            syscall(SYS_rt_sigprocmask, SIG_SETMASK, mask, NULL, MEMPROF_MASK_SIZE);
        previous(number, information, ucontext);
    }
}

/* Only libc knows the code that returns from a handler. So it fills in the
   action, for a signal that is blocked now and is put back at once. */
static bool prepare_action(void)
{
    struct sigaction wanted = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    memset(&wanted.sa_mask, 0xff, sizeof wanted.sa_mask);
    struct memprof_kernel_action borrowed;
    if (!memprof_libc_reserves_signals() ||
        !memprof_may_call(SYS_rt_sigaction, MEMPROF_SPARE_SIGNAL, &wanted, NULL,
                          MEMPROF_MASK_SIZE) ||
        !memprof_swap_action(MEMPROF_SPARE_SIGNAL, NULL, &borrowed) ||
        sigaction(MEMPROF_SPARE_SIGNAL, &wanted, NULL) != 0 ||
        !memprof_swap_action(MEMPROF_SPARE_SIGNAL, &borrowed, &ours))
        return false;
    /* A sanitizer puts in a handler of its own. */
    ours.handler = on_signal;
    return true;
}

void memprof_signal_replace(int number, memprof_own_handler *old, memprof_own_handler *handler)
{
    struct memprof_kernel_action found, wanted = {0};
    if ((!ours.handler && !prepare_action()) || !memprof_swap_action(number, NULL, &found) ||
        found.handler != old)
        return;
    if (handler) {
        wanted = ours;
        wanted.handler = handler;
        wanted.flags |= SA_ONSTACK;
    }
    /* Another thread may have installed one in between. */
    if (memprof_swap_action(number, &wanted, &found) && found.handler != old)
        memprof_swap_action(number, &found, NULL);
}

bool memprof_signal_has_hidden_stack(int number)
{
    return number == SECOND || first_stands_in;
}

static bool claim(int number)
{
    struct claim *claim = &claims[number == SECOND];
    struct memprof_kernel_action action = ours, found;
    action.flags |= memprof_signal_has_hidden_stack(number) ? SA_ONSTACK : 0;
    if (!memprof_swap_action(number, NULL, &found))
        return false;
    if (found.handler != on_signal)
        claim->previous = found.handler;
    if ((found.handler != on_signal || (found.flags ^ action.flags) & SA_ONSTACK) &&
        !memprof_swap_action(number, &action, &found))
        return false;
    /* Another thread may have installed one in between. */
    if (found.handler != on_signal)
        claim->previous = found.handler;
    return claim->is_wanted = true;
}

void memprof_signals_reclaim(void)
{
    for (int i = 0; i < 2; i++)
        if (claims[i].is_wanted)
            claim(i ? SECOND : FIRST);
}

bool memprof_signals_claim_second(void)
{
    return (ours.handler || prepare_action()) && claim(SECOND);
}

static void end_standing_in(void)
{
    if (first_stands_in) {
        first_stands_in = false;
        memprof_signals_reclaim();
    }
}

void memprof_signals_before_cancel(void)
{
    memprof_lock();
    end_standing_in();
    memprof_unlock();
}

bool memprof_is_hidden_stack(const stack_t *stack)
{
    return memprof_hidden_stack.ss_sp && stack->ss_sp == memprof_hidden_stack.ss_sp;
}

static bool install_hidden_stack(stack_t *kept)
{
    if (!kept->ss_sp) {
        size_t size = memprof_signal_stack_size(), guard = memprof_whole_pages(1);
        char *pages = memprof_map(guard + size, PROT_READ | PROT_WRITE);
        if (!pages)
            return false;
        mprotect(pages, guard, PROT_NONE);
        *kept = (stack_t){.ss_sp = pages + guard, .ss_size = size};
    }
    memprof_hidden_stack = *kept;
    return syscall(SYS_sigaltstack, kept, NULL) == 0;
}

static __thread bool is_standing_in;

int memprof_signal_for_thread(stack_t *stack)
{
    stack_t present;
    if ((!ours.handler && !prepare_action()) || syscall(SYS_sigaltstack, NULL, &present) != 0)
        return 0;
    bool is_hidden = present.ss_flags & SS_DISABLE ? install_hidden_stack(stack)
                                                   : memprof_is_hidden_stack(&present);
    bool was_standing_in = is_standing_in;
    is_standing_in = is_hidden && memprof_is_single_threaded();
    if (is_standing_in)
        first_stands_in = true;
    else if (was_standing_in || !is_hidden)
        end_standing_in();
    int number = is_hidden && !is_standing_in ? SECOND : FIRST;
    return claim(number) ? number : 0;
}

bool memprof_signal_suits(int number)
{
    return number != FIRST || !is_standing_in || memprof_is_single_threaded();
}

bool memprof_is_sampling_signal(long number)
{
    return number == FIRST || number == SECOND;
}

/* NUMBER 0 stands for both. */
static bool has(const sigset_t *set, int number)
{
    return number ? memprof_mask_has(set, number)
                  : memprof_mask_has(set, FIRST) || memprof_mask_has(set, SECOND);
}

bool memprof_signals_are_in(const sigset_t *mask)
{
    return has(mask, 0);
}

void memprof_signals_set_ordinary(sigset_t *mask, bool is_member)
{
    memprof_mask_set(mask, FIRST, is_member);
}

bool memprof_signal_is_pending(int number)
{
    sigset_t pending;
    return syscall(SYS_rt_sigpending, &pending, MEMPROF_MASK_SIZE) == 0 && has(&pending, number);
}

bool memprof_signal_is_blocked(int number)
{
    sigset_t blocked;
    return syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, MEMPROF_MASK_SIZE) == 0 &&
           has(&blocked, number);
}

/* Nothing tells when a thread has entered its handler, or left it. The naps are for those steps. */
void memprof_signals_drain(void)
{
    enum { NAP = 10000000, QUIET_NAPS = 3, MOST_NAPS = 100 };
    for (int naps = 0, quiet = 0; naps < MOST_NAPS && quiet < QUIET_NAPS; naps++) {
        quiet = handlers_running ? 0 : quiet + 1;
        memprof_sleep(NAP);
    }
}
