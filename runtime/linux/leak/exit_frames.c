/* SPDX-License-Identifier: 0BSD */
#include "leak/exit_frames.h"

#include "registers.h"
#include "thread/context.h"
#include "thread/frames.h"

#include <limits.h>
#include <linux/futex.h>
#include <memprof/special-calls.h>
#include <stdlib.h>
#include <unwind.h>

__thread struct memprof_way_out memprof_way_out;
__thread bool memprof_is_unwinding;
static __thread struct memprof_signal_frame signal_frames[MEMPROF_MOST_SIGNAL_FRAMES];
/* A shared libc's own calls reach it past the interceptor. */
static __attribute__((unused)) uintptr_t libc_exit;

void memprof_exit_frames_start(void)
{
    libc_exit = (uintptr_t)exit;
}

__attribute__((noinline)) void memprof_note_signal_frame(unsigned level, const ucontext_t *saved)
{
    if (level < MEMPROF_MOST_SIGNAL_FRAMES)
        signal_frames[level] =
            (struct memprof_signal_frame){(uintptr_t)__builtin_dwarf_cfa(), saved};
    /* The handler's frame will be here, and may have gaps. */
    uintptr_t words[32] = {0};
    __asm__ volatile("" : : "r"(words) : "memory");
}

/* Where libc has no unwind tables, nothing tells its frames' gaps from the registers that they
   saved. Printing the message takes more stack than this. */
MEMPROF_EXPORT void MEMPROF_ABI(clear_stack)(void)
{
    enum { WORDS = 2048 / sizeof(uintptr_t) };
    volatile uintptr_t words[WORDS];
    for (size_t i = 0; i < WORDS; i++)
        words[i] = 0;
    (void)words;
}

/* The stack pointer of the innermost function that has probes, or 0. */
static uintptr_t innermost_probed_frame(void)
{
    const struct memprof_context *context = memprof_running_context;
    return context != &memprof_no_context ? memprof_innermost_frame(context) : 0;
}

#if defined MEMPROF_PRESERVED_REGISTERS && MEMPROF_LIBC_HAS_UNWIND_TABLES

/* Other callers of exit than these may hold blocks, as argp_parse does. The program may mean
   something else by their names, so none is intercepted. */
#define DECLARE(name) extern char reporter_##name[] __asm__(#name) __attribute__((weak));
#define IS(name) || function == (uintptr_t)reporter_##name
MEMPROF_EACH_REPORTER(DECLARE)

static bool is_reporter(uintptr_t function)
{
    return function && (false MEMPROF_EACH_REPORTER(IS));
}

struct walk {
    struct memprof_exit_frames *frames;
    uintptr_t probed_frame;
    bool callee_is_way_out, has_found;
    int patience; /* how many more frames may come before a way out */
};

static bool calls_handler(const struct memprof_exit_frames *frames, uintptr_t stack_pointer)
{
    return frames->signal_count > 0 &&
           stack_pointer == frames->signal_frames[frames->signal_count - 1].start;
}

/* It stops as soon as it can: the outermost frame of a fiber may lead anywhere, and on some
   processors the unwinder aborts at a signal's. */
static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *data)
{
    enum { MOST_BETWEEN = 3 };
    struct walk *walk = data;
    struct memprof_exit_frames *frames = walk->frames;
    uintptr_t stack_pointer = _Unwind_GetCFA(frame), function = _Unwind_GetRegionStart(frame);
    if (walk->callee_is_way_out) {
        frames->live_from = stack_pointer;
        for (int number = 0; number < MEMPROF_MOST_REGISTERS; number++)
            if (MEMPROF_PRESERVED_REGISTERS >> number & 1)
                frames->registers[number] = _Unwind_GetGR(frame, number);
        walk->has_found = true;
        walk->patience = MOST_BETWEEN;
    }
    if (stack_pointer == walk->probed_frame || calls_handler(frames, stack_pointer) ||
        walk->patience-- == 0)
        return _URC_NORMAL_STOP;
    walk->callee_is_way_out = memprof_way_out.frame ? stack_pointer <= memprof_way_out.frame
                                                    : !walk->has_found && function == libc_exit;
    walk->callee_is_way_out |= walk->has_found && is_reporter(function);
    return _URC_NO_REASON;
}

static bool unwind(struct memprof_exit_frames *frames)
{
    enum { MOST_OWN_FRAMES = 12 };
    /* The unwinder takes the loader's lock, which a thread of the parent's may have held. */
    if (memprof_header->flags & MEMPROF_FORKED && !memprof_is_single_threaded())
        return false;
    /* The unwinder begins with pthread_once, which wakes any waiters. */
    if (!memprof_may_call(SYS_futex, frames, FUTEX_WAKE_PRIVATE, INT_MAX))
        return false;
    struct walk walk = {frames, innermost_probed_frame(), .patience = MOST_OWN_FRAMES};
    memprof_is_unwinding = true;
    /* Without tables for its own frame, the unwinder aborts. */
    if (_Unwind_FindEnclosingFunction((char *)_Unwind_Backtrace + 2))
        _Unwind_Backtrace(look_at_frame, &walk);
    memprof_is_unwinding = false;
    return walk.has_found;
}

#else
#define unwind(frames) false
#endif

void memprof_find_exit_frames(struct memprof_exit_frames *frames, uintptr_t lowest)
{
    size_t handlers = memprof_running_context->counters.level;
    frames->signal_frames = signal_frames;
    frames->signal_count =
        handlers < MEMPROF_MOST_SIGNAL_FRAMES ? handlers : MEMPROF_MOST_SIGNAL_FRAMES;
    if (unwind(frames))
        return;
    bool main_has_returned = memprof_running_context->index == 1 && !innermost_probed_frame();
    frames->live_from = memprof_way_out.frame ? memprof_way_out.frame
                        : main_has_returned   ? memprof_libc_main_stack_top()
                                              : lowest;
}
