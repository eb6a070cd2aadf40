/* SPDX-License-Identifier: 0BSD */
#include "leak/exit_frames.h"

#include "sys/runtime_stack.h"
#include "thread/frames.h"
#include "thread/stack_records.h"
#include "unwind/unwinder.h"

#include <memprof/special-calls.h>
#include <stdlib.h>

__thread struct memprof_way_out memprof_way_out;
static __thread struct memprof_signal_frame signal_frames[MEMPROF_MOST_SIGNAL_FRAMES];
/* A shared libc's own calls reach it past the interceptor. */
static uintptr_t libc_exit;

void memprof_exit_frames_start(void)
{
    libc_exit = (uintptr_t)exit;
}

MEMPROF_NOINLINE void memprof_note_signal_frame(unsigned level, const ucontext_t *saved)
{
    if (level < MEMPROF_MOST_SIGNAL_FRAMES)
        signal_frames[level] =
            (struct memprof_signal_frame){(uintptr_t)__builtin_dwarf_cfa(), saved};
    if (saved && memprof_own_stack && saved->uc_stack.ss_sp != memprof_hidden_stack.ss_sp &&
        (uintptr_t)saved - (uintptr_t)saved->uc_stack.ss_sp < saved->uc_stack.ss_size)
        memprof_own_stack->on_alternate = saved;
    /* The handler's frame will be here, and may have gaps. */
    MEMPROF_CLEAR_STACK(32 * sizeof(uintptr_t));
}

/* Where libc has no unwind tables, nothing tells its frames' gaps from the registers that they
   saved. Printing the message takes more stack than this. */
MEMPROF_EXPORT void MEMPROF_ABI(clear_stack)(void)
{
    MEMPROF_CLEAR_STACK(2048);
}

/* The stack pointer of the innermost function that has probes, or 0. */
static uintptr_t innermost_probed_frame(void)
{
    const struct memprof_context *context = memprof_running_context;
    return context != &memprof_no_context ? memprof_innermost_frame(context) : 0;
}

/* Other callers of exit than these may hold blocks, as argp_parse does. The program may mean
   something else by their names, so none is intercepted. */
#define DECLARE(name) extern char reporter_##name[] __asm__(#name) __attribute__((weak));
#define IS(name) || function == (uintptr_t)reporter_##name
MEMPROF_EACH_REPORTER(DECLARE)

static bool is_reporter(uintptr_t function)
{
    return function && (false MEMPROF_EACH_REPORTER(IS));
}

static bool calls_handler(const struct memprof_exit_frames *frames, uintptr_t stack_pointer)
{
    return frames->signal_count > 0 &&
           stack_pointer == frames->signal_frames[frames->signal_count - 1].start;
}

/* It stops as soon as it can: the outermost frame of a fiber may lead anywhere. */
static MEMPROF_NOINLINE bool unwind(struct memprof_exit_frames *frames)
{
    enum { MOST_OWN_FRAMES = 16, MOST_BETWEEN = 3 };
    struct memprof_registers registers = {0};
    struct memprof_unwinder unwinder = {.registers = &registers};
    if (!memprof_unwind_from_caller(&unwinder, memprof_running_context,
                                    (uintptr_t)__builtin_dwarf_cfa()))
        return false;
    uintptr_t probed_frame = innermost_probed_frame();
    bool has_found = false;
    for (int patience = MOST_OWN_FRAMES; patience > 0; patience--) {
        uintptr_t bottom = unwinder.frame.stack_pointer;
        if (bottom == probed_frame || calls_handler(frames, bottom) ||
            memprof_unwind(&unwinder) != MEMPROF_MOVED)
            break;
        uintptr_t top = unwinder.frame.stack_pointer;
        bool is_way_out = has_found               ? is_reporter(unwinder.function)
                          : memprof_way_out.frame ? memprof_way_out.frame - bottom < top - bottom
                                                  : unwinder.function == libc_exit;
        if (!is_way_out)
            continue;
        frames->live_from = top;
        for (unsigned number = 0; number < MEMPROF_MOST_REGISTERS; number++)
            if (memprof_is_known(&registers, number))
                frames->registers[number] = registers.values[number];
        has_found = true;
        patience = MOST_BETWEEN + 1;
    }
    return has_found;
}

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
