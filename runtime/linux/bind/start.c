/* SPDX-License-Identifier: 0BSD */
/* Starts the runtime, and connects the lower layers to the higher ones. */
#include "bind/thread_storage.h"
#include "capture/file_name.h"
#include "heap/heap.h"
#include "heap/old_pointers.h"
#include "intercept/handlers.h"
#include "intercept/interceptor.h"
#include "process/process.h"
#include "record/loaded_object.h"
#include "record/modules.h"
#include "sample/sampling.h"
#include "sample/signals.h"
#include "trace/trace.h"

#include <errno.h>
#include <memprof/run.h>
#include <string.h>

static bool start_unless_started(void)
{
    return memprof_process_start(NULL);
}

static void end_thread(void)
{
    memprof_trace_end();
    memprof_sampling_thread_ends();
}

static void begin_function(void)
{
    /* The program has loaded a library with probes. */
    if (memprof_is_preloaded) {
        memprof_is_preloaded = false;
        ((struct memprof_process_header *)memprof_header)->flags &= ~(uint32_t)MEMPROF_PRELOADED;
    }
    memprof_process_has_probes();
}

#ifdef MEMPROF_SHARED
static bool needs_runtime(struct memprof_object *object, MEMPROF_UNUSED void *data)
{
    const char *names = memprof_object_table(object, DT_STRTAB);
    for (const ElfW(Dyn) *entry = object->dynamic; entry->d_tag; entry++)
        if (entry->d_tag == DT_NEEDED && strcmp(names + entry->d_un.d_val, MEMPROF_SONAME) == 0)
            return true;
    return false;
}
#endif

const struct memprof_context_observer memprof_context_observer = {
    .start_runtime = start_unless_started,
    .thread_begins = memprof_sampling_thread_begins,
    .thread_counts_calls = memprof_sampling_start,
    .thread_ends = end_thread,
    .function_begins = begin_function,
    .before_switch = memprof_trace_suspend,
    .after_switch = memprof_trace_resume,
    .find_module = memprof_find_module};

static MEMPROF_NOINLINE void start(char **environment)
{
    bool is_late;
    environment = memprof_libc_first_environment(environment, &is_late);
    memprof_saw_thread_storage = true;
#ifdef MEMPROF_SHARED
    memprof_bind_thread_state();
    memprof_is_preloaded = !memprof_visit_objects(needs_runtime, NULL);
#endif
    memprof_lock();
    bool started = memprof_process_start(environment);
    if (started)
        memprof_thread_context();
    memprof_unlock();
    if (!started)
        return;
    memprof_forks_start();
    memprof_interceptors_install(is_late);
    if (memprof_is_off)
        return;
    memprof_after_sample = memprof_restart_sampled_call;
    memprof_process_await_quick_exit();
    memprof_old_pointers_start();
    memprof_heap_pause(memprof_is_paused);
    /* No probe will do this. */
    if (memprof_is_preloaded && memprof_context_here())
        memprof_sampling_start();
}

/* A program that reads a variable of main's before it sets it must not find our leftovers. */
static MEMPROF_NOINLINE void clear_leftovers(void)
{
    enum { DEEPEST_START = 16 << 10 };
    MEMPROF_CLEAR_STACK(DEEPEST_START);
}

/* The first code of the process to run: a shared runtime is marked initfirst, and linked first.
   So ours are also the fork handlers closest to the fork. */
static void start_first(MEMPROF_UNUSED int count, MEMPROF_UNUSED char **arguments,
                        char **environment)
{
    int error = errno;
    start(environment);
    /* A thread that loads us later may have little stack. */
    if (!(memprof_header->flags & MEMPROF_JOINED_LATE))
        clear_leftovers();
    errno = error;
}

#ifdef MEMPROF_SHARED
#define START_SECTION ".init_array"
#else
#define START_SECTION MEMPROF_LIBC_START_SECTION
#endif
static void (*const start_entry)(int, char **, char **)
    __attribute__((section(START_SECTION), used)) = start_first;
