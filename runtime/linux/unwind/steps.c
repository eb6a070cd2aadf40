/* SPDX-License-Identifier: 0BSD */
#include "unwind/steps.h"

#include "sys/runtime_stack.h"
#include "thread/context.h"
#include "unwind/rules.h"

enum { FIRST_STEPS = 128, MOST_STEPS = 1 << 21, SAVED_WORD = 8 };

_Atomic(struct memprof_steps *) memprof_steps;

enum memprof_step_kind memprof_row_at(uintptr_t instruction, struct memprof_row *row)
{
    struct dl_phdr_info module;
    if (!memprof_context_observer.find_module(instruction, &module) ||
        memprof_segment_bytes(&module, instruction, PF_X).has_overrun)
        return MEMPROF_NO_MODULE;
    bool is_found = MEMPROF_ARCH_HAS_PORT && memprof_read_eh_frame(&module, instruction, row);
#if MEMPROF_HAS_EXCEPTION_INDEX
    is_found = is_found || memprof_read_exidx(&module, instruction, row);
#endif
    if (!is_found)
        return MEMPROF_NO_TABLES;
    return row->registers[row->return_register].kind == MEMPROF_UNDEFINED ? MEMPROF_OUTERMOST
                                                                          : MEMPROF_NEEDS_ROW;
}

static enum memprof_step_kind abridge(const struct memprof_row *row,
                                      struct memprof_unwind_step *step)
{
    struct memprof_rule returns = row->registers[row->return_register],
                        frame = row->registers[MEMPROF_FRAME_REGISTER];
    if (returns.kind != MEMPROF_AT_OFFSET || row->is_signal_frame ||
        row->registers[MEMPROF_STACK_REGISTER].kind != MEMPROF_UNCHANGED)
        return MEMPROF_NEEDS_ROW;
    step->return_address = returns.operand;
    if (row->cfa.kind == MEMPROF_IS_EXPRESSION)
        return frame.kind == MEMPROF_AT_EXPRESSION &&
                       memprof_is_frame_expression(row, row->cfa, true, &step->cfa) &&
                       memprof_is_frame_expression(row, frame, false, &step->frame_pointer)
                   ? MEMPROF_REALIGNED
                   : MEMPROF_NEEDS_ROW;
    step->cfa = row->cfa.operand;
    step->frame_pointer = frame.operand;
    if (frame.kind != (frame.operand ? MEMPROF_AT_OFFSET : MEMPROF_UNCHANGED))
        return MEMPROF_NEEDS_ROW;
    bool is_in_frame = step->cfa > 0 && step->return_address >= -step->cfa &&
                       step->return_address < MEMPROF_SAVED_ABOVE_FRAME &&
                       (uint32_t)(step->cfa | step->return_address) % sizeof(void *) == 0;
    return row->cfa.base == MEMPROF_STACK_REGISTER && is_in_frame ? MEMPROF_FROM_STACK_POINTER
           : row->cfa.base == MEMPROF_FRAME_REGISTER              ? MEMPROF_FROM_FRAME_POINTER
                                                                  : MEMPROF_NEEDS_ROW;
}

static struct memprof_unwind_step *store(struct memprof_unwind_step *place,
                                         const struct memprof_unwind_step *step)
{
    place->cfa = step->cfa;
    place->return_address = step->return_address;
    place->frame_pointer = step->frame_pointer;
    place->kind = step->kind;
    atomic_store_explicit(&place->address, step->address, memory_order_release);
    return place;
}

/* Null if all its choices are taken. */
static struct memprof_unwind_step *insert(struct memprof_steps *table,
                                          const struct memprof_unwind_step *step)
{
    struct memprof_unwind_step *choices = memprof_first_choice(table, step->address);
    for (size_t i = 0; i < MEMPROF_STEP_CHOICES; i++)
        if (!choices[i].address) {
            table->count++;
            return store(&choices[i], step);
        }
    return NULL;
}

static size_t places_in(const struct memprof_steps *table)
{
    return table ? table->mask + MEMPROF_STEP_CHOICES : 0;
}

/* The old table stays, for those that are reading it. */
static bool grow(void)
{
    const struct memprof_steps *old = memprof_steps;
    size_t count = old ? 2 * (old->mask + 1) : FIRST_STEPS;
    struct memprof_steps *table =
        count > MOST_STEPS ? NULL
                           : memprof_arena_take(&memprof_common_arena,
                                                sizeof *table + (count + MEMPROF_STEP_CHOICES) *
                                                                    sizeof *old->steps);
    if (!table)
        return false;
    table->mask = count - 1;
    for (size_t i = 0; i < places_in(old); i++)
        if (old->steps[i].address)
            insert(table, &old->steps[i]);
    memprof_steps = table;
    return true;
}

static uintptr_t learn(uintptr_t address)
{
    static const struct memprof_unwind_step no_room = {.kind = MEMPROF_NO_TABLES};
    const struct memprof_unwind_step *known =
        memprof_steps ? memprof_find_step(memprof_steps, address) : NULL;
    if (known)
        return (uintptr_t)known;
    struct memprof_row row;
    /* A call may be the last instruction of its function. */
    struct memprof_unwind_step step = {address, .kind = memprof_row_at(address - 1, &row)};
    if (step.kind == MEMPROF_NEEDS_ROW)
        step.kind = abridge(&row, &step);
    else if (step.kind == MEMPROF_NO_MODULE && MEMPROF_FRAME_POINTER_GIVES_CFA)
        step = (struct memprof_unwind_step){address, 2 * SAVED_WORD, -SAVED_WORD, -2 * SAVED_WORD,
                                            MEMPROF_GENERATED};
    /* So that nearly all are in their first choice. */
    if (memprof_steps && memprof_steps->count > memprof_steps->mask / 4)
        grow();
    while (!(memprof_steps && (known = insert(memprof_steps, &step))) && grow())
        continue;
    return (uintptr_t)(known ? known : &no_room);
}

const struct memprof_unwind_step *memprof_step_at(uintptr_t address)
{
    struct memprof_steps *table = memprof_steps;
    const struct memprof_unwind_step *step = table ? memprof_find_step(table, address) : NULL;
    return step ? step : (const struct memprof_unwind_step *)memprof_under_lock(learn, address);
}

void memprof_steps_forget(uintptr_t start, uintptr_t end)
{
    struct memprof_steps *table = memprof_steps;
    for (size_t i = 0; i < places_in(table); i++) {
        struct memprof_unwind_step *step = &table->steps[i];
        if (step->address && step->address - start <= end - start) {
            store(step, &(struct memprof_unwind_step){0, .kind = MEMPROF_NO_MODULE});
            table->count--;
        }
    }
}
