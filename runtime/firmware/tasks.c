/* SPDX-License-Identifier: 0BSD */
/* The hooks for schedulers. */
#include "state.h"

/* This leads the link to default/task-ram.c, as multilib.mk says. */
__asm__(".globl memprof_layout");

static struct memprof_context *find_task(const void *task)
{
    FOR_EACH_CONTEXT (context) {
        memprof_pause_soon();
        if (context->task == task && !context->record.ended)
            return context;
    }
    return NULL;
}

/* A new task takes the room of one that has ended. One that is created again and again under its
   name keeps one record, as does any that finds no room for its own. */
static struct memprof_context *add_task(const void *task, unsigned name)
{
    memprof_switch_context(); /* the top may still be that of an ended task */
    struct memprof_context *context = NULL;
    FOR_EACH_CONTEXT (each) {
        memprof_pause_soon();
        if (each->record.ended && each != memprof_state.task &&
            (!context || each->record.name == name))
            context = each;
    }
    if (!context || context->record.name != name ||
        (!name && memprof_state.header->lost[MEMPROF_LOST_STORAGE])) {
        memprof_room()->renewals += context != NULL;
        struct memprof_context *renewed =
            memprof_add_context(MEMPROF_TASK, context, (uintptr_t)task);
        if (renewed) {
            context = renewed;
            context->record.name = (uint16_t)name;
        }
    }
    if (!context)
        return NULL;
    for (struct memprof_allocator_call *call = context->calls; call; call = call->next)
        call->handle = NULL;
    context->task = task;
    context->top = &context->first;
    context->overflow = NULL;
    context->open_call = NULL;
    context->latest.system = context->latest.declared = 0;
    context->tag_depth = 0;
    context->record.ended = 0;
    context->record.lives++;
    memprof_publish(context);
    return context;
}

static void *end_task(void *task, __attribute__((unused)) uintptr_t number)
{
    struct memprof_context *context = task ? find_task(task) : NULL;
    if (context) {
        context->record.ended = 1;
        context->stack.floor = NULL;
        if (memprof_relieve_sender)
            memprof_relieve_sender(context);
        memprof_publish(context);
    }
    return NULL;
}

static void *create_task(void *task, uintptr_t name)
{
    end_task(task, 0);
    return task ? add_task(task, memprof_intern((const char *)name)) : NULL;
}

void memprof_task_create(const void *task, const char *name)
{
    memprof_run_and_send((void *)task, (uintptr_t)name, create_task);
}

static void *name_task(void *task, uintptr_t name)
{
    struct memprof_context *context = task ? find_task(task) : memprof_state.task;
    if (context) {
        context->record.name = (uint16_t)memprof_intern((const char *)name);
        memprof_publish(context);
    }
    return NULL;
}

void memprof_task_name(const void *task, const char *name)
{
    memprof_run_and_send((void *)task, (uintptr_t)name, name_task);
}

void memprof_task_delete(const void *task)
{
    if (task && memprof_has_begun())
        FOR_EACH_CONTEXT (context)
            if (context->task == task)
                memprof_measure_stack(context);
    memprof_run_and_send((void *)task, 0, end_task);
}

static void *switch_task(void *task, __attribute__((unused)) uintptr_t number)
{
    struct memprof_context *next = find_task(task);
    if (!next)
        next = add_task(task, 0);
    /* If the old task itself calls this, it may yet close a frame and so put
       its top back. The new one must not take the fast path from there. */
    struct memprof_context *caller = memprof_switch_context();
    if (caller && caller == memprof_state.task && caller != next)
        memprof_disarm(caller);
    memprof_state.task = next;
    memprof_state.has_switched = true;
    return memprof_switch_context();
}

void memprof_task_switch(const void *task)
{
    memprof_run((void *)task, 0, switch_task);
    memprof_tell_trace();
}
