/* SPDX-License-Identifier: 0BSD */
#include "process/fork.h"

#include "heap/events.h"
#include "heap/inheritance.h"
#include "heap/pools.h"
#include "heap/quotas.h"
#include "heap/timeline.h"
#include "process/process.h"
#include "record/modules.h"
#include "resident/resident.h"
#include "sample/sampling.h"
#include "sys/proc.h"
#include "thread/overflow.h"
#include "trace/trace.h"

/* Under the lock. */
static struct memprof_context *forking_context;
static bool has_heap_lock;

/* If we were loaded late, other fork handlers run between these two, and must
   neither wait for the heap lock nor write to the parent's capture. */
void memprof_fork_begin(void)
{
    has_heap_lock = memprof_process_hold();
    memprof_storage_before_fork();
    forking_context = memprof_running_context;
    memprof_context_detach();
    memprof_sampling_set_forking(true);
}

/* The other losses are of blocks that the child may yet meet. */
static void renew_header(struct memprof_header *header)
{
    memprof_process_identify();
    ((struct memprof_process_header *)header)->children_lost = 0;
    ((struct memprof_process_header *)header)->flags &= ~(uint32_t)MEMPROF_UNSEEN_FORK;
    header->flags |= MEMPROF_FORKED;
    header->flags &= (uint8_t) ~(MEMPROF_SEALED | MEMPROF_LEAKS_CHECKED);
    header->duration = 0;
    header->lost[MEMPROF_LOST_STORAGE] = header->lost[MEMPROF_LOST_PATHS] = 0;
    header->lost[MEMPROF_LOST_CALLS] = header->lost[MEMPROF_LOST_EVENTS] = 0;
}

static void start_history(void)
{
    memprof_between_updates = NULL;
    if (!memprof_timeline_start())
        memprof_lose(MEMPROF_LOST_STORAGE);
    memprof_events_after_fork();
}

/* A signal handler forked in the middle of an update, and the child has now finished that. It
   may have left some of the parent's paths behind. */
static void start_history_late(struct memprof_context *context)
{
    memprof_forget_paths(context);
    memprof_heap_lock(context);
    if (memprof_between_updates)
        start_history();
    memprof_heap_unlock();
}

static void start_child(void)
{
    memprof_mappings_unpin();
    memprof_names_after_fork();
    memprof_storage_after_fork(true);
    renew_header(memprof_header);
    memprof_storage_start_child();
    memprof_header->target = memprof_name_inherit(memprof_header->target);
    memprof_header->toolchain = memprof_name_inherit(memprof_header->toolchain);
    memprof_header->command = memprof_name_inherit(memprof_header->command);
    memprof_modules_after_fork();
    memprof_contexts_after_fork();
    memprof_overflow_unsaved();
    memprof_quotas_after_fork(forking_context);
    memprof_heaps_after_fork();
    memprof_names_inherited();
    if (has_heap_lock)
        start_history();
    else
        memprof_between_updates = start_history_late;
    memprof_resident_start();
    memprof_trace_after_fork();
    memprof_storage_save(MEMPROF_RUNNING);
}

void memprof_fork_end(bool in_child)
{
    memprof_sampling_set_forking(false);
    if (in_child)
        start_child();
    else
        memprof_storage_after_fork(false);
    /* A fork late in exit changes the capture too. */
    memprof_storage_unseal();
    memprof_context_switch(forking_context);
    if (in_child)
        memprof_sampling_after_fork();
    else
        memprof_sampling_record_fork();
    memprof_process_release(has_heap_lock);
    memprof_trace_resume();
}
