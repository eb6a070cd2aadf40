/* SPDX-License-Identifier: 0BSD */
#include "leak/exit_frames.h"

#include "registers.h"
#include "thread/context.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <unwind.h>

__thread uintptr_t memprof_exit_frame;
/* A shared libc's own calls reach it past the interceptor. */
static __attribute__((unused)) uintptr_t libc_exit;

void memprof_exit_frames_start(void)
{
    libc_exit = (uintptr_t)exit;
}

/* The stack pointer of the innermost function that has probes, or 0. */
static uintptr_t innermost_probed_frame(void)
{
    const struct memprof_context *context = memprof_running_context;
    return context != &memprof_no_context && context->probes->top > memprof_first_slot(context)
               ? context->probes->top[-1].stack_pointer
               : 0;
}

#ifdef MEMPROF_PRESERVED_REGISTERS

/* libc's functions that print a message and exit. Other callers of exit may hold blocks, as
   argp_parse does. The program may mean something else by these names, so none is intercepted. */
#define EACH_REPORTER(each)                                                                        \
    each(err) each(errx) each(verr) each(verrx) each(error) each(error_at_line) each(argp_error)   \
        each(argp_failure) each(argp_state_help)
#define DECLARE(name) extern char reporter_##name[] __asm__(#name) __attribute__((weak));
#define IS(name) || function == (uintptr_t)reporter_##name
EACH_REPORTER(DECLARE)

static bool is_reporter(uintptr_t function)
{
    return function && (false EACH_REPORTER(IS));
}

struct walk {
    struct memprof_exit_frames *frames;
    uintptr_t probed_frame, callee_frame;
    bool callee_is_way_out, has_found;
    int patience; /* how many more frames may come before a way out */
    size_t signal_count;
};

static void save_registers(uintptr_t *words, struct _Unwind_Context *frame, uint32_t mask)
{
    for (int number = 0; number < MEMPROF_MOST_REGISTERS; number++)
        words[number] = mask >> number & 1 ? _Unwind_GetGR(frame, number) : 0;
}

/* It stops as soon as it can: the outermost frame of a fiber may lead anywhere. */
static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *data)
{
    enum { MOST_BETWEEN = 3 };
    struct walk *walk = data;
    struct memprof_exit_frames *frames = walk->frames;
    uintptr_t stack_pointer = _Unwind_GetCFA(frame), function = _Unwind_GetRegionStart(frame);
    int was_interrupted;
    _Unwind_GetIPInfo(frame, &was_interrupted);
    if (walk->callee_is_way_out) {
        frames->live_from = stack_pointer;
        save_registers(frames->registers[0], frame, MEMPROF_PRESERVED_REGISTERS);
        walk->has_found = true;
        walk->patience = MOST_BETWEEN;
    }
    if (was_interrupted && frames->signal_count < walk->signal_count) {
        frames->signal_frames[frames->signal_count++] =
            (struct memprof_range){walk->callee_frame, stack_pointer};
        save_registers(frames->registers[frames->signal_count], frame, MEMPROF_GENERAL_REGISTERS);
    }
    if (was_interrupted || stack_pointer == walk->probed_frame)
        walk->patience = 0;
    walk->callee_frame = stack_pointer;
    walk->callee_is_way_out =
        walk->patience-- > 0 && (memprof_exit_frame ? stack_pointer <= memprof_exit_frame
                                                    : !walk->has_found && function == libc_exit);
    walk->callee_is_way_out |= walk->patience >= 0 && walk->has_found && is_reporter(function);
    return walk->patience >= 0 || frames->signal_count < walk->signal_count ? _URC_NO_REASON
                                                                            : _URC_NORMAL_STOP;
}

#ifdef MEMPROF_SHARED
enum { may_unwind = true };
#else
/* A static program registers its unwind tables, and libgcc allocates when it first searches those.
   They are taken off by the last destructor without a priority. */
static bool may_unwind;

static __attribute__((destructor(101))) void allow_unwinding(void)
{
    may_unwind = true;
}
#endif

static bool unwind(struct memprof_exit_frames *frames)
{
    enum { MOST_OWN_FRAMES = 12 };
    /* The unwinder begins with pthread_once, which wakes any waiters. */
    if (!memprof_may_call(SYS_futex, frames, FUTEX_WAKE_PRIVATE, INT_MAX))
        return false;
    /* Without tables for its own frame, the unwinder aborts. */
    if (!may_unwind || !_Unwind_FindEnclosingFunction((char *)_Unwind_Backtrace + 2))
        return false;
    size_t handlers = memprof_running_context->counters.level;
    struct walk walk = {frames, innermost_probed_frame(), .patience = MOST_OWN_FRAMES,
                        .signal_count = handlers < MEMPROF_MOST_SIGNAL_FRAMES
                                            ? handlers
                                            : MEMPROF_MOST_SIGNAL_FRAMES};
    _Unwind_Backtrace(look_at_frame, &walk);
    return walk.has_found;
}

#else
#define unwind(frames) false
#endif

void memprof_find_exit_frames(struct memprof_exit_frames *frames, uintptr_t lowest)
{
    if (unwind(frames))
        return;
    bool main_has_returned = memprof_running_context->index == 1 && !innermost_probed_frame();
    frames->live_from = memprof_exit_frame  ? memprof_exit_frame
                        : main_has_returned ? memprof_libc_main_stack_top()
                                            : lowest;
}
