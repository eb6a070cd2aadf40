/* SPDX-License-Identifier: 0BSD */
/* The hooks for schedulers, and for interrupts that the hardware does not name. */
#include "names.h"

static struct memprof_runner *find_task(const void *task)
{
    struct memprof_runner *runner = memprof_layout.runners;
    for (unsigned left = memprof_state.contexts; left > 0; left--, runner++)
        if (runner->task == task && !runner->record->ended)
            return runner;
    return NULL;
}

/* A task that is created again and again keeps one record. */
static struct memprof_runner *revive_task(unsigned name)
{
    struct memprof_runner *runner = memprof_layout.runners;
    for (unsigned left = memprof_state.contexts; left > 0; left--, runner++) {
        struct memprof_short_context *record = runner->record;
        if (record->ended && runner != memprof_state.task && record->name == name) {
            record->ended = 0;
            runner->top = &runner->first;
            runner->call = NULL;
            runner->tag_depth = 0;
            return runner;
        }
    }
    return memprof_add_runner(MEMPROF_TASK);
}

static struct memprof_runner *add_task(const void *task, unsigned name)
{
    memprof_switch_runner(); /* the top may still be that of an ended task */
    struct memprof_runner *runner = revive_task(name);
    if (runner) {
        runner->task = task;
        runner->record->lives++;
        runner->record->name = (uint16_t)name;
    }
    return runner;
}

static void end_task(const void *task)
{
    struct memprof_runner *runner = task ? find_task(task) : NULL;
    if (runner)
        runner->record->ended = 1;
}

void memprof_task_create(const void *task, const char *name)
{
    uintptr_t lock = memprof_begin_and_lock();
    end_task(task);
    if (task)
        add_task(task, memprof_intern(name));
    memprof_port_unlock(lock);
}

void memprof_task_delete(const void *task)
{
    uintptr_t lock = memprof_begin_and_lock();
    end_task(task);
    memprof_port_unlock(lock);
}

void memprof_task_switch(const void *task)
{
    uintptr_t lock = memprof_begin_and_lock();
    struct memprof_runner *next = find_task(task);
    if (!next)
        next = add_task(task, 0);
    /* If the old task itself calls this, it may yet close a frame and so put
       its top back. The new one must not take the fast path from there. */
    struct memprof_runner *caller = memprof_switch_runner();
    if (caller && caller == memprof_state.task && caller != next)
        memprof_disarm(caller);
    memprof_state.task = next;
    memprof_switch_runner();
    memprof_tell_trace();
    memprof_port_unlock(lock);
}

static void nest(int change)
{
    if (!memprof_has_begun())
        return;
    uintptr_t lock = memprof_port_lock();
    if (change > 0 || memprof_state.nesting)
        memprof_state.nesting = (uint8_t)(memprof_state.nesting + change);
    memprof_switch_runner();
    memprof_port_unlock(lock);
}

void memprof_interrupt_enter(void)
{
    nest(1);
}

void memprof_interrupt_exit(void)
{
    nest(-1);
}
