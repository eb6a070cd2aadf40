/* SPDX-License-Identifier: 0BSD */
/* Goes from a machine frame to its caller's. It reads only a known stack, or pages that the kernel
   has just said are there, and goes only upwards but for a signal's frame.

   Most frames need only the stack pointer or the frame pointer, and an unwinder follows just those.
   A thorough one follows every register, and reads the tables at each frame. */
#ifndef MEMPROF_UNWIND_UNWINDER_H
#define MEMPROF_UNWIND_UNWINDER_H

#include "thread/context.h"
#include "unwind/rules.h"
#include "unwind/steps.h"

/* What the quick way needs of a frame. */
struct memprof_machine_frame {
    uintptr_t address, stack_pointer;
    uintptr_t frame_pointer;
    enum { MEMPROF_NOT_KNOWN, MEMPROF_IS_VALUE, MEMPROF_IS_PLACE } frame_pointer_is;
    struct memprof_readable readable;
};

struct memprof_unwinder {
    struct memprof_machine_frame frame;
    struct memprof_registers *registers; /* null unless it is thorough */
    const ucontext_t *saved;             /* all this frame's registers, or null */
    uintptr_t function;                  /* where the frame just left began, if it is thorough */
    /* The address is that of the next instruction to run, and follows no call. */
    bool is_interrupted;
    bool has_guessed; /* at the latest frame, which is in no module */
};

enum memprof_progress {
    MEMPROF_MOVED,
    MEMPROF_LACKS_REGISTER, /* a thorough unwinder may get further */
    MEMPROF_AT_OUTERMOST,
    MEMPROF_STUCK,
    MEMPROF_OUTSIDE_MODULES
};

MEMPROF_INLINE struct memprof_readable memprof_stack_from(const struct memprof_context *context,
                                                          uintptr_t stack_pointer)
{
    bool is_own = memprof_stack_holds(context, stack_pointer);
    uintptr_t end = context->stack.ceiling & -sizeof end;
    return (struct memprof_readable){stack_pointer, likely(is_own) ? end - stack_pointer : 0};
}

MEMPROF_INLINE bool memprof_load_frame_pointer(struct memprof_machine_frame *frame)
{
    if (frame->frame_pointer_is == MEMPROF_IS_PLACE)
        frame->frame_pointer_is =
            memprof_read_word(&frame->readable, frame->frame_pointer, &frame->frame_pointer)
                ? MEMPROF_IS_VALUE
                : MEMPROF_NOT_KNOWN;
    return frame->frame_pointer_is == MEMPROF_IS_VALUE;
}

/* The frame stays where it is unless this returns MEMPROF_MOVED. */
MEMPROF_INLINE enum memprof_progress memprof_follow_step(struct memprof_machine_frame *frame,
                                                         const struct memprof_unwind_step *step)
{
    uintptr_t cfa = frame->stack_pointer + (uintptr_t)(intptr_t)step->cfa, address;
    uintptr_t saved_from = cfa;
    bool saves_frame_pointer = step->frame_pointer;
    if (unlikely(step->kind != MEMPROF_FROM_STACK_POINTER)) {
        if (step->kind > MEMPROF_NEEDS_ROW)
            return MEMPROF_AT_OUTERMOST + (step->kind - MEMPROF_OUTERMOST);
        if (step->kind == MEMPROF_NEEDS_ROW || !memprof_load_frame_pointer(frame))
            return MEMPROF_LACKS_REGISTER;
        saved_from = cfa = frame->frame_pointer + (uintptr_t)(intptr_t)step->cfa;
        /* A guess is not worth a system call. */
        if (step->kind == MEMPROF_GENERATED &&
            frame->frame_pointer - frame->readable.start >= frame->readable.size)
            return MEMPROF_OUTSIDE_MODULES;
        if (unlikely(step->kind == MEMPROF_REALIGNED)) {
            if (!memprof_read_word(&frame->readable, cfa, &cfa))
                return MEMPROF_STUCK;
            saved_from = frame->frame_pointer;
            saves_frame_pointer = true;
        }
    }
    if (unlikely(cfa <= frame->stack_pointer ||
                 !memprof_read_word(&frame->readable,
                                    cfa + (uintptr_t)(intptr_t)step->return_address, &address)))
        return MEMPROF_STUCK;
    if (unlikely(!(address &= MEMPROF_CODE_MASK)))
        return MEMPROF_AT_OUTERMOST;
    frame->address = address;
    frame->stack_pointer = cfa;
    frame->frame_pointer = saves_frame_pointer
                               ? saved_from + (uintptr_t)(intptr_t)step->frame_pointer
                               : frame->frame_pointer;
    frame->frame_pointer_is = saves_frame_pointer ? MEMPROF_IS_PLACE : frame->frame_pointer_is;
    return MEMPROF_MOVED;
}

/* Starts at the frame that has called the runtime, and has this stack pointer. Only the registers
   field need be set. False if the runtime's own frames do not lead there. */
bool memprof_unwind_from_caller(struct memprof_unwinder *unwinder,
                                const struct memprof_context *context, uintptr_t stack_pointer);
/* Likewise starts, or goes on, at the code that a signal interrupted. */
void memprof_unwind_from_signal(struct memprof_unwinder *unwinder, const ucontext_t *saved);

enum memprof_progress memprof_unwind(struct memprof_unwinder *unwinder);

#endif
