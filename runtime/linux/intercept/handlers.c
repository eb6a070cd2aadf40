/* SPDX-License-Identifier: 0BSD */
/* Stands between the kernel and the program's signal handlers, so that a handler has counters of
   its own, and is not taken for a callback of the code that it interrupts. */
#include "intercept/handlers.h"

#include "arch.h"
#include "heap/quotas.h"
#include "intercept/interceptor.h"
#include "leak/exit_frames.h"
#include "process/fatal_signals.h"
#include "sample/sampling.h"
#include "sample/signals.h"
#include "thread/frames.h"
#include "thread/stack.h"
#include "thread/stack_peak.h"

#include <string.h>

typedef void plain_handler(int signal);
typedef void full_handler(int signal, void *information, void *ucontext);

enum { MOST_HANDLERS = 32 };
static _Atomic(plain_handler *) handlers[MOST_HANDLERS];
/* By signal: its handler runs with a sampling signal blocked. */
static atomic_bool delays_samples[_NSIG];
/* By signal: its handler was installed with SA_SIGINFO. */
static atomic_bool gets_ucontext[_NSIG];

static void note_ucontext(int signal, bool gets_it)
{
    if ((unsigned)signal < _NSIG)
        gets_ucontext[signal] = gets_it;
}

/* 0 if it is unknown, as when a sanitizer calls the handler. */
static uintptr_t interrupted_address(int signal, const void *ucontext, uintptr_t frame)
{
    bool is_given =
        MEMPROF_ARCH_ALWAYS_GIVES_UCONTEXT || ((unsigned)signal < _NSIG && gets_ucontext[signal]);
    return is_given && memprof_ucontext_above(frame, ucontext)
               ? memprof_arch_ucontext_address(ucontext)
               : 0;
}

/* The runtime may be halfway through anything. */
static MEMPROF_COLD void run_unrecorded(int signal, void *information, void *ucontext, int index)
{
    struct memprof_context *context = memprof_running_context;
    memprof_context_detach();
    memprof_lose(MEMPROF_LOST_CALLS);
    ((full_handler *)(void (*)(void))handlers[index])(signal, information, ucontext);
    memprof_context_switch(context);
}

/* Signals with values must keep their order. A handler that is for one time only is gone by now. */
static bool may_raise_again(int signal, const siginfo_t *information)
{
    struct memprof_kernel_action action;
    return memprof_may_defer(signal) &&
           (signal < SIGRTMIN || !information || information->si_code == SI_TKILL) &&
           memprof_swap_action(signal, NULL, &action) && !(action.flags & SA_RESETHAND);
}

/* See heap/deferred_signals.h. */
static MEMPROF_COLD bool defer(int signal, const siginfo_t *information, ucontext_t *ucontext)
{
    memprof_guard();
    bool is_raised = !memprof_guard_is_open() && may_raise_again(signal, information) &&
                     syscall(information ? SYS_rt_tgsigqueueinfo : SYS_tgkill, getpid(),
                             memprof_thread_id(), signal, information) == 0;
    if (is_raised)
        memprof_defer_signals(memprof_running_context, &ucontext->uc_sigmask);
    memprof_unguard();
    return is_raised;
}

/* Apart, as a handler that switches fibers may return in another thread. */
static MEMPROF_NOINLINE void put_top_back(uintptr_t top)
{
    MEMPROF_ABI(thread).top = top;
}

static MEMPROF_NOINLINE void run(int signal, void *information, void *ucontext, int index,
                                 const ucontext_t *saved)
{
    memprof_arch_claim_interruption((ucontext_t *)saved);
    if (memprof_guard_is_open()) {
        run_unrecorded(signal, information, ucontext, index);
        return;
    }
    uintptr_t top = MEMPROF_ABI(thread).top;
    struct memprof_context *context = memprof_running_context;
    uintptr_t frame = (uintptr_t)__builtin_dwarf_cfa();
    uintptr_t address = interrupted_address(signal, ucontext, frame);
    if (address && context != &memprof_no_context && !context->interrupts_allocator &&
        memprof_holds_up_others(context) &&
        defer(signal, gets_ucontext[signal] ? information : NULL, ucontext))
        return;
    unsigned level = memprof_counters_interrupt(context, frame, address, saved);
    bool was_interrupting = context->interrupts_allocator;
    if (context != &memprof_no_context)
        context->interrupts_allocator = context->in_allocator;
    /* The handler is neither a callback of the interrupted call nor one of its tail calls. */
    MEMPROF_ABI(thread).top = memprof_without_marks(top) & ~(uintptr_t)MEMPROF_LINK_EXTERNAL;
    memprof_note_signal_frame(level, saved);
    memprof_peak_wraps_handler(context, frame);
    ((full_handler *)(void (*)(void))handlers[index])(signal, information, ucontext);
    if ((unsigned)signal < _NSIG && delays_samples[signal])
        memprof_sampling_handler_returns((uintptr_t)handlers[index]);
    put_top_back(top);
    context->interrupts_allocator = was_interrupting;
    memprof_counters_return(context, level);
}

#define EVERY_INDEX(each)                                                                          \
    MEMPROF_EIGHT(each, 00) MEMPROF_EIGHT(each, 01) MEMPROF_EIGHT(each, 02) MEMPROF_EIGHT(each, 03)

#define DEFINE_WRAPPER(index)                                                                      \
    static void wrapper_##index(int signal, void *information, void *ucontext)                     \
    {                                                                                              \
        run(signal, information, ucontext, index,                                                  \
            memprof_saved_context(__builtin_dwarf_cfa(), information, ucontext));                  \
        MEMPROF_END_OF_HANDLER();                                                                  \
    }
#define LIST_WRAPPER(index) (plain_handler *)(void (*)(void))wrapper_##index,

EVERY_INDEX(DEFINE_WRAPPER)
static plain_handler *const wrappers[MOST_HANDLERS] = {EVERY_INDEX(LIST_WRAPPER)};

static plain_handler *unwrap(plain_handler *installed)
{
    for (size_t i = 0; i < MOST_HANDLERS; i++)
        if (wrappers[i] == installed)
            return handlers[i];
    return memprof_is_fatal_signal_handler(installed) ? SIG_DFL : installed;
}

/* What to install in HANDLER's place. It runs that handler for ever, so it does no harm if the
   program gets hold of it. */
static plain_handler *wrap(plain_handler *handler)
{
    /* The holder of the lock installs one of the runtime's own. */
    if (handler == SIG_DFL || handler == SIG_IGN || handler == SIG_HOLD || handler == SIG_ERR ||
        memprof_holds_lock())
        return handler;
    handler = unwrap(handler);
    for (size_t i = 0; i < MOST_HANDLERS; i++) {
        plain_handler *known = NULL;
        if (atomic_compare_exchange_strong(&handlers[i], &known, handler) || known == handler)
            return wrappers[i];
    }
    memprof_lose(MEMPROF_LOST_CALLS);
    return handler;
}

/* A handler that is not wrapped may have run already, and has left no sign of that. */
static bool may_be_for_handler(int number, const ucontext_t *ucontext)
{
    struct memprof_kernel_action action;
    if (!memprof_swap_action(number, NULL, &action))
        return true;
    plain_handler *handler = (plain_handler *)(void (*)(void))action.handler;
    if (handler == SIG_DFL || handler == SIG_IGN)
        return false;
    return unwrap(handler) == handler ||
           (memprof_signal_is_pending(number) && !sigismember(&ucontext->uc_sigmask, number));
}

void memprof_restart_sampled_call(ucontext_t *ucontext)
{
    long call = memprof_arch_interrupted_wait(ucontext);
    if (call < 0)
        return;
    int error = errno, number = 1;
    while (number < _NSIG &&
           (memprof_is_sampling_signal(number) || !may_be_for_handler(number, ucontext)))
        number++;
    if (number == _NSIG)
        memprof_arch_restart_call(ucontext->uc_mcontext, call, 0);
    errno = error;
}

#define INSTALLER(name)                                                                            \
    MEMPROF_INTERCEPTOR(plain_handler *, name, (int signal, plain_handler *handler))               \
    {                                                                                              \
        note_ucontext(signal, false);                                                              \
        plain_handler *old = real_##name(signal, wrap(handler));                                   \
        if (handler == SIG_DFL && old != SIG_ERR)                                                  \
            memprof_fatal_signal_is_default(signal);                                               \
        return unwrap(old);                                                                        \
    }

INSTALLER(signal)
INSTALLER(bsd_signal)
INSTALLER(__sysv_signal)
INSTALLER(sigset)
#if MEMPROF_LIBC_HAS_GNU_NAMES
INSTALLER(sysv_signal)
#endif

static void show_as_installed(struct sigaction *action)
{
    if (memprof_is_fatal_signal_handler(action->sa_handler)) {
        *action = (struct sigaction){.sa_handler = SIG_DFL};
        return;
    }
    action->sa_handler = unwrap(action->sa_handler);
    /* Past the kernel's signals, glibc copies from its stack, whose stale pointers hide leaks. */
    memset((char *)&action->sa_mask + MEMPROF_MASK_SIZE, 0,
           sizeof action->sa_mask - MEMPROF_MASK_SIZE);
    if (action->sa_flags & SA_ONSTACK)
        memprof_signals_set_ordinary(&action->sa_mask, false);
}

/* A sample must not come on top of a handler on the program's alternate stack. */
MEMPROF_INTERCEPTOR(int, sigaction,
                    (int number, const struct sigaction *wanted, struct sigaction *old))
{
    struct sigaction guarded;
    if (wanted) {
        note_ucontext(number, false);
        guarded = *wanted;
        guarded.sa_handler = wrap(wanted->sa_handler);
        if (wanted->sa_flags & SA_ONSTACK)
            memprof_signals_set_ordinary(&guarded.sa_mask, true);
        wanted = &guarded;
    }
    int result = real_sigaction(number, wanted, old);
    if (result != 0)
        return result;
    if (wanted) {
        note_ucontext(number, wanted->sa_flags & SA_SIGINFO);
        delays_samples[number] = memprof_signals_are_in(&wanted->sa_mask);
        if (wanted->sa_handler == SIG_DFL)
            memprof_fatal_signal_is_default(number);
    }
    if (old)
        show_as_installed(old);
    return 0;
}

MEMPROF_INTERCEPTOR(int, sigaltstack, (const stack_t *wanted, stack_t *old))
{
    if (wanted)
        memprof_sampling_suspend();
    int result = real_sigaltstack(wanted, old);
    if (result == 0 && old && memprof_is_hidden_stack(old))
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (wanted)
        memprof_sampling_resume();
    return result;
}
