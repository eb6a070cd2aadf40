/* SPDX-License-Identifier: 0BSD */
#include "unwind/unwinder.h"

#include "arch.h"
#include "sys/runtime_stack.h"

_Static_assert(MEMPROF_NO_TABLES - MEMPROF_OUTERMOST == MEMPROF_STUCK - MEMPROF_AT_OUTERMOST &&
                   MEMPROF_NO_MODULE - MEMPROF_OUTERMOST ==
                       MEMPROF_OUTSIDE_MODULES - MEMPROF_AT_OUTERMOST,
               "a last step says why it is the last");

static void set_register(struct memprof_registers *registers, unsigned number, uintptr_t value)
{
    registers->values[number] = value;
    registers->known |= UINT64_C(1) << number;
}

static void gather_registers(struct memprof_unwinder *unwinder, struct memprof_registers *registers)
{
    struct memprof_machine_frame *frame = &unwinder->frame;
    set_register(registers, MEMPROF_STACK_REGISTER, frame->stack_pointer);
    if (memprof_load_frame_pointer(frame))
        set_register(registers, MEMPROF_FRAME_REGISTER, frame->frame_pointer);
    for (unsigned number = 0; unwinder->saved && number < MEMPROF_REGISTER_COUNT; number++)
        set_register(registers, number,
                     (uintptr_t)MEMPROF_SAVED_REGISTER(unwinder->saved->uc_mcontext, number));
}

static enum memprof_progress apply_row(struct memprof_unwinder *unwinder,
                                       const struct memprof_row *row, bool may_change_stacks)
{
    struct memprof_machine_frame *frame = &unwinder->frame;
    struct memprof_registers few = {0},
                             *registers = unwinder->registers ? unwinder->registers : &few;
    gather_registers(unwinder, registers);
    memprof_apply_row(row, registers, &frame->readable);
    if (!memprof_is_known(registers, row->return_register) ||
        !memprof_is_known(registers, MEMPROF_STACK_REGISTER))
        return MEMPROF_LACKS_REGISTER;
    uintptr_t address = registers->values[row->return_register] & MEMPROF_CODE_MASK,
              cfa = registers->values[MEMPROF_STACK_REGISTER];
    /* Only a function that has made no call can have no frame. */
    if (cfa + unwinder->is_interrupted <= frame->stack_pointer && !row->is_signal_frame &&
        !may_change_stacks)
        return MEMPROF_STUCK;
    if (!address)
        return MEMPROF_AT_OUTERMOST;
    registers->known &= ~(UINT64_C(1) << row->return_register);
    *frame = (struct memprof_machine_frame){
        address, cfa, registers->values[MEMPROF_FRAME_REGISTER],
        memprof_is_known(registers, MEMPROF_FRAME_REGISTER) ? MEMPROF_IS_VALUE : MEMPROF_NOT_KNOWN,
        frame->readable};
    unwinder->saved = NULL;
    unwinder->function = row->function;
    unwinder->is_interrupted = row->is_signal_frame;
    return MEMPROF_MOVED;
}

static uintptr_t unwind_by_row(uintptr_t address, uintptr_t may_change_stacks)
{
    struct memprof_unwinder *unwinder = (struct memprof_unwinder *)address;
    struct memprof_row row;
    memprof_lock();
    enum memprof_step_kind kind =
        memprof_row_at(unwinder->frame.address - !unwinder->is_interrupted, &row);
    enum memprof_progress progress =
        kind == MEMPROF_NEEDS_ROW
            ? apply_row(unwinder, &row, may_change_stacks)
            : memprof_follow_step(&unwinder->frame, &(struct memprof_unwind_step){.kind = kind});
    memprof_unlock();
    return progress;
}

static enum memprof_progress advance(struct memprof_unwinder *unwinder, bool may_change_stacks)
{
    unwinder->has_guessed = false;
    if (likely(!unwinder->registers && !unwinder->is_interrupted)) {
        const struct memprof_unwind_step *step = memprof_step_at(unwinder->frame.address);
        unwinder->has_guessed = step->kind == MEMPROF_GENERATED;
        if (unlikely(may_change_stacks) && step->kind == MEMPROF_FROM_FRAME_POINTER)
            unwinder->frame.stack_pointer = 0;
        if (likely(step->kind != MEMPROF_NEEDS_ROW))
            return memprof_follow_step(&unwinder->frame, step);
    }
    return (enum memprof_progress)memprof_on_runtime_stack(unwind_by_row, (uintptr_t)unwinder,
                                                           may_change_stacks);
}

enum memprof_progress memprof_unwind(struct memprof_unwinder *unwinder)
{
    return advance(unwinder, false);
}

static MEMPROF_NOINLINE void stand_at_caller(struct memprof_machine_frame *frame)
{
    frame->address = (uintptr_t)__builtin_return_address(0) & MEMPROF_CODE_MASK;
    frame->stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
}

/* Its own frame saves every register that a call preserves. The runtime's tables are trusted. */
MEMPROF_NOINLINE bool memprof_unwind_from_caller(struct memprof_unwinder *unwinder,
                                                 const struct memprof_context *context,
                                                 uintptr_t stack_pointer)
{
    enum { MOST_OWN_FRAMES = 32 };
    __builtin_unwind_init();
    struct memprof_machine_frame *frame = &unwinder->frame;
    *unwinder = (struct memprof_unwinder){
        {0, 0, (uintptr_t)__builtin_frame_address(0), MEMPROF_IS_VALUE, {0, UINTPTR_MAX}},
        .registers = unwinder->registers};
    stand_at_caller(frame);
    for (unsigned left = MOST_OWN_FRAMES; frame->stack_pointer != stack_pointer; left--) {
        bool was_below = frame->stack_pointer < stack_pointer;
        if (left == 0 || advance(unwinder, true) != MEMPROF_MOVED ||
            (was_below && frame->stack_pointer > stack_pointer))
            return false;
    }
    memprof_load_frame_pointer(frame);
    frame->readable = memprof_stack_from(context, stack_pointer);
    return true;
}

void memprof_unwind_from_signal(struct memprof_unwinder *unwinder, const ucontext_t *saved)
{
    /* The signal may be for a stack that has overflowed, so none of it is sure to be there. */
    *unwinder = (struct memprof_unwinder){
        {.address = memprof_arch_ucontext_address(saved) & MEMPROF_CODE_MASK,
         .stack_pointer = memprof_arch_ucontext_stack_pointer(saved)},
        unwinder->registers,
        saved,
        .is_interrupted = true};
}
