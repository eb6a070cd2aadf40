/* SPDX-License-Identifier: 0BSD */
#include "heap/deferred_signals.h"

/* A fault cannot wait, and libc keeps its own two signals open. */
bool memprof_may_defer(int signal)
{
    return signal != SIGSEGV && signal != SIGBUS && signal != SIGFPE && signal != SIGILL &&
           signal != SIGTRAP && signal != SIGSYS && signal != MEMPROF_FIRST_SIGNAL &&
           signal != MEMPROF_SECOND_SIGNAL;
}

/* All of them wait, as the return from another handler would bring this mask back. */
void memprof_defer_signals(struct memprof_context *context, sigset_t *mask)
{
    for (int signal = 1; signal < _NSIG; signal++) {
        bool waits = memprof_may_defer(signal) && !memprof_mask_has(mask, signal);
        memprof_mask_set(context->deferred_signals, signal, waits);
        if (waits) {
            memprof_mask_set(mask, signal, true);
            memprof_guard_leave_blocked(signal, true);
        }
    }
    context->has_deferred_signals = true;
}

void memprof_take_signals(struct memprof_context *context)
{
    memprof_guard();
    for (int signal = 1; signal < _NSIG; signal++)
        if (memprof_mask_has(context->deferred_signals, signal))
            memprof_guard_leave_blocked(signal, false);
    context->has_deferred_signals = false;
    memprof_unguard();
}
