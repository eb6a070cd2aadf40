/* SPDX-License-Identifier: 0BSD */
/* The hooks of -finstrument-functions, for compilers that cannot load plugins. */
#include "frames.h"

NEEDS_ARCS;

int main(void) __attribute__((weak));

/* An address in FUNCTION that can stand for a return address. */
MEMPROF_INLINE uintptr_t inside(const void *function)
{
    return (uintptr_t)function + 2;
}

void __cyg_profile_func_enter(void *function, void *call_site)
{
    if ((uintptr_t)function == (uintptr_t)main)
        MEMPROF_ABI(begin)();
    if (!memprof_has_begun())
        return;
    uintptr_t stack_pointer = CALLERS_STACK_POINTER();
    uintptr_t caller = (uintptr_t)call_site;
    uintptr_t lock = memprof_settle_and_lock();
    /* An inlined function is given the call site of the one around it. */
    const struct memprof_frame *outer =
        memprof_running_context() ? MEMPROF_ABI(top)->previous : NULL;
    if (outer && memprof_frame_stack_pointer(outer) == stack_pointer &&
        outer->function != (uintptr_t)function)
        caller = inside((void *)outer->function);
    memprof_open(caller, (uintptr_t)function, stack_pointer, stack_pointer);
    memprof_unlock(lock);
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
    if (!memprof_has_begun())
        return;
    uintptr_t lock = memprof_settle_and_lock();
    if (memprof_running_context()) {
        uintptr_t stack_pointer = CALLERS_STACK_POINTER();
        struct memprof_frame *top = memprof_live_top(MEMPROF_ABI(top), stack_pointer);
        const struct memprof_frame *frame = top->previous;
        /* A tail call of this hook has given up its frame already, and a
           function that found no room for one has none to close. */
        if (RETURN_ADDRESS() != (uintptr_t)call_site && frame &&
            frame->function == (uintptr_t)function &&
            (top != top->context->overflow || memprof_frame_stack_pointer(frame) == stack_pointer))
            top = top->previous;
        MEMPROF_ABI(top) = top;
    }
    memprof_unlock(lock);
    if ((uintptr_t)function == (uintptr_t)main)
        MEMPROF_ABI(end)();
}
