/* SPDX-License-Identifier: 0BSD */
/* The hooks for schedulers, and for interrupts that the hardware does not name. */
#include "names.h"

static struct memprof_context *find_task(const void *task)
{
    FOR_EACH_CONTEXT (context)
        if (context->task == task && !context->record->ended)
            return context;
    return NULL;
}

/* A new task takes the room of one that has ended. One that is created again and again under its
   name keeps one record, as does any that finds no room for its own. */
static struct memprof_context *add_task(const void *task, unsigned name)
{
    memprof_switch_context(); /* the top may still be that of an ended task */
    struct memprof_context *context = NULL;
    FOR_EACH_CONTEXT (each)
        if (each->record->ended && each != memprof_state.task &&
            (!context || each->record->name == name))
            context = each;
    if (!context || context->record->name != name ||
        (!name && memprof_layout.header->lost[MEMPROF_LOST_STORAGE])) {
        memprof_room()->renewals += context != NULL;
        struct memprof_context *renewed =
            memprof_add_context(MEMPROF_TASK, context, (uintptr_t)task);
        if (renewed) {
            context = renewed;
            context->record->name = (uint16_t)name;
        }
    }
    if (context) {
        context->task = task;
        context->top = &context->first;
        context->open_call = NULL;
        context->latest.system = context->latest.declared = 0;
        context->tag_depth = 0;
        context->record->ended = 0;
        context->record->lives++;
    }
    return context;
}

static void end_task(const void *task)
{
    struct memprof_context *context = task ? find_task(task) : NULL;
    if (context)
        context->record->ended = 1;
}

void memprof_task_create(const void *task, const char *name)
{
    uintptr_t lock = memprof_begin_and_lock();
    end_task(task);
    if (task)
        add_task(task, memprof_intern(name));
    memprof_unlock_and_send(lock);
}

void memprof_task_delete(const void *task)
{
    uintptr_t lock = memprof_begin_and_lock();
    end_task(task);
    memprof_unlock(lock);
}

void memprof_task_switch(const void *task)
{
    uintptr_t lock = memprof_begin_and_lock();
    struct memprof_context *next = find_task(task);
    if (!next)
        next = add_task(task, 0);
    /* If the old task itself calls this, it may yet close a frame and so put
       its top back. The new one must not take the fast path from there. */
    struct memprof_context *caller = memprof_switch_context();
    if (caller && caller == memprof_state.task && caller != next)
        memprof_disarm(caller);
    memprof_state.task = next;
    memprof_switch_context();
    memprof_tell_trace();
    memprof_unlock(lock);
}

static void nest(int change)
{
    if (!memprof_has_begun())
        return;
    uintptr_t lock = memprof_lock();
    if (change > 0 || memprof_state.nesting)
        memprof_state.nesting = (uint8_t)(memprof_state.nesting + change);
    memprof_switch_context();
    memprof_unlock(lock);
}

void memprof_interrupt_enter(void)
{
    nest(1);
}

void memprof_interrupt_exit(void)
{
    nest(-1);
}
