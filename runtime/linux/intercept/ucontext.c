/* SPDX-License-Identifier: 0BSD */
/* makecontext and its kin. A static program that uses none does not link this file. */

/* A saved ucontext can be resumed twice, so no frame of ours may stay under it:
   the interceptors need their tail calls in every build. */
#pragma GCC optimize("O2", "optimize-sibling-calls")

#include "arch.h"
#include "capture/storage.h"
#include "flow/fibers.h"
#include "intercept/interceptor.h"
#include "thread/stack_use.h"

#include <stdarg.h>

enum { MOST_ARGUMENTS = 32 };

#define EIGHT(at) (at)[0], (at)[1], (at)[2], (at)[3], (at)[4], (at)[5], (at)[6], (at)[7]
#define SPREAD(words) EIGHT(words), EIGHT((words) + 8), EIGHT((words) + 16), EIGHT((words) + 24)

static void take_arguments(long *arguments, long count, va_list list)
{
    for (long i = 0; i < MOST_ARGUMENTS; i++)
        arguments[i] = i < count ? va_arg(list, long) : 0;
}

/* The program may keep the stack, where old pointers would hide leaks. */
static MEMPROF_NOINLINE void clear_dead_frames(uintptr_t floor, size_t probed_peak)
{
    enum { BELOW_PROBES = 1536, MARGIN = 512 };
    size_t room = (uintptr_t)__builtin_dwarf_cfa() - floor, used = probed_peak + BELOW_PROBES;
    if (room > 2 * MARGIN)
        MEMPROF_CLEAR_STACK(used < room - MARGIN ? used : room - MARGIN);
}

/* Runs in the place of the fiber's function, to see it return. */
static void run_fiber(void (*function)(), const ucontext_t *link, long count, ...)
{
    long arguments[MOST_ARGUMENTS];
    va_list list;
    va_start(list, count);
    take_arguments(arguments, count, list);
    va_end(list);
    uintptr_t (*volatile find_entry)() = memprof_top_of_next_frame;
    uintptr_t entry = find_entry(SPREAD(arguments));
    memprof_stack_use_enter_fiber(entry);
    function(SPREAD(arguments));
    memprof_stack_use_leave_fiber();
    if (link) {
        const struct memprof_context *fiber = memprof_running_context;
        struct memprof_stack_bounds stack = fiber->stack;
        bool is_own =
            !fiber->thread && (uintptr_t)arguments - stack.floor < stack.ceiling - stack.floor;
        size_t peak = is_own ? (size_t)fiber->record->stack_peak_bytes : 0;
        memprof_ucontext_resume(link);
        memprof_fiber_end((uintptr_t)arguments);
        if (is_own)
            clear_dead_frames(stack.floor, peak);
    }
}

MEMPROF_INTERCEPTOR(void, makecontext,
                    (ucontext_t * ucontext, void (*function)(void), int count, ...))
{
    if (count > MOST_ARGUMENTS || ucontext->uc_stack.ss_size == 0) {
        memprof_lose(MEMPROF_LOST_PATHS);
#ifndef __clang__
        __builtin_return(__builtin_apply((void (*)())real_makecontext, __builtin_apply_args(),
                                         (size_t)(count + 8) * sizeof(long)));
#endif
    }
    long arguments[MOST_ARGUMENTS];
    va_list list;
    va_start(list, count);
    take_arguments(arguments, count, list);
    va_end(list);
    memprof_fiber_add(ucontext);
    real_makecontext(ucontext, (void (*)(void))run_fiber, count + 3, function, ucontext->uc_link,
                     (long)count, SPREAD(arguments));
}

typedef int swapper(ucontext_t *from, const ucontext_t *to);
static __attribute__((used)) swapper *prepare_swap(ucontext_t *from, const ucontext_t *to);

MEMPROF_INTERCEPTOR(int, swapcontext, (ucontext_t * from, const ucontext_t *to))
{
    MEMPROF_JUMP_TO_RESULT_OF(prepare_swap, from, to);
}

static swapper *prepare_swap(ucontext_t *from, const ucontext_t *to)
{
    memprof_ucontext_save(from);
    memprof_ucontext_resume(to);
    return real_swapcontext;
}

MEMPROF_INTERCEPTOR(int, setcontext, (const ucontext_t *to))
{
    memprof_ucontext_set(to);
    return real_setcontext(to);
}
