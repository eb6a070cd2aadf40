/* SPDX-License-Identifier: 0BSD */
/* The task API of memprof.h, for fibers that do not use makecontext. */
#include "thread/context.h"

#define MEMPROF_ENABLE
#include <memprof.h>

struct task {
    struct memprof_link link; /* the task's address */
    struct memprof_context *context;
};

static struct memprof_hash tasks;
static struct memprof_spares spare_tasks;

static struct task *find_task(const void *task)
{
    return memprof_hash_find(&tasks, (uintptr_t)task, 0);
}

/* Hold the lock. */
static struct task *add_task(const void *task, const char *name)
{
    struct task *entry = memprof_spares_take(&spare_tasks, sizeof *entry);
    if (!entry)
        return NULL;
    entry->link.first = (uintptr_t)task;
    entry->context = memprof_context_create(MEMPROF_TASK, name);
    if (!entry->context)
        memprof_lose(MEMPROF_LOST_PATHS);
    return memprof_hash_insert(&tasks, &memprof_common_arena, &entry->link) ? entry : NULL;
}

MEMPROF_EXPORT void memprof_task_delete(const void *task)
{
    memprof_lock();
    struct task *entry = memprof_hash_take(&tasks, (uintptr_t)task, 0);
    if (entry) {
        if (entry->context == memprof_running_context)
            memprof_context_switch(NULL);
        if (entry->context)
            memprof_context_release(entry->context);
        memprof_spares_add(&spare_tasks, entry);
    }
    memprof_unlock();
}

MEMPROF_EXPORT void memprof_task_create(const void *task, const char *name)
{
    if (!task || !memprof_context_here())
        return;
    memprof_lock();
    memprof_task_delete(task);
    add_task(task, name);
    memprof_unlock();
}

MEMPROF_EXPORT void memprof_task_switch(const void *task)
{
    if (!memprof_context_here())
        return;
    const struct task *entry = task ? find_task(task) : NULL;
    if (task && !entry) {
        memprof_lock();
        entry = find_task(task);
        if (!entry)
            entry = add_task(task, NULL);
        memprof_unlock();
    }
    memprof_context_switch(entry ? entry->context : NULL);
}
