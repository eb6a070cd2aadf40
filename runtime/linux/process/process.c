/* SPDX-License-Identifier: 0BSD */
#include "process/process.h"

#include "capture/file.h"
#include "intercept/forks.h"
#include "intercept/interceptor.h"
#include "leak/leaks.h"
#include "record/events.h"
#include "record/heap.h"
#include "record/modules.h"
#include "record/pools.h"
#include "record/quotas.h"
#include "record/timeline.h"
#include "record/trace.h"
#include "record/trace_blocks.h"
#include "thread/overflow.h"

#include <string.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

static enum { NOT_STARTED, STARTED, FAILED } state;

/* The place of NAME's setting, or null. A set-uid program has none. */
static char **find_setting(char **environment, const char *name)
{
    for (char **entry = getauxval(AT_SECURE) ? NULL : environment; entry && *entry; entry++)
        if (strncmp(*entry, name, strlen(name)) == 0)
            return entry;
    return NULL;
}

static const char *setting(char **environment, const char *name)
{
    char **entry = find_setting(environment, name);
    return entry ? *entry + strlen(name) : "";
}

static void choose_recording(const char *choice)
{
    memprof_is_off = strcmp(choice, "off") == 0;
    memprof_records_events = strcmp(choice, "events") == 0;
    if (!*choice || memprof_is_off || memprof_records_events || strcmp(choice, "totals") == 0)
        return;
    memprof_say((const char *[]){"MEMPROF_RECORD is '", choice,
                                 "', not totals, events or off: recording totals", NULL});
}

static void open_capture(char **environment)
{
    char *inherited = memprof_file_choose(setting(environment, "MEMPROF_OUTPUT="));
    if (inherited)
        *find_setting(environment, "MEMPROF_OUTPUT=") = inherited;
    memprof_file_create(strcmp(setting(environment, "MEMPROF_KEEP="), "1") != 0);
}

static uint32_t name_command(void)
{
    static char text[1024];
    size_t length = memprof_read_file("/proc/self/cmdline", text, sizeof text);
    for (size_t i = 0; i + 1 < length; i++)
        if (!text[i])
            text[i] = ' ';
    return memprof_name(text);
}

static void identify_process(void)
{
    memprof_header->process = (uint32_t)getpid();
    memprof_header->parent_process = (uint32_t)getppid();
}

static bool start(char **environment)
{
    memprof_clock_start();
    memprof_leaks_start();
    choose_recording(setting(environment, "MEMPROF_RECORD="));
    memprof_is_paused = memprof_is_off;
    if (!memprof_is_off)
        open_capture(environment);
    memprof_sampling_choose(memprof_is_off ? "off" : setting(environment, "MEMPROF_SAMPLE="),
                            setting(environment, "MEMPROF_SAMPLE_RATE="));
    memprof_trace_choose(memprof_is_off ? "0" : setting(environment, "MEMPROF_TRACE_MB="));
    memprof_header->word_size = sizeof(void *);
    memprof_header->count_size = sizeof(memprof_count);
    memprof_header->flags |= MEMPROF_HAS_TOTALS | (memprof_records_events ? MEMPROF_HAS_EVENTS : 0);
    memprof_header->clock_rate = MEMPROF_CLOCK_RATE;
    memprof_header->start_date = (uint64_t)time(NULL);
    identify_process();
    memprof_contexts_start();
    if (!memprof_storage_start())
        return false;
    memprof_header->target = memprof_name(MEMPROF_TARGET);
    memprof_header->toolchain = memprof_name(MEMPROF_TOOLCHAIN);
    memprof_header->command = name_command();
    memprof_system_heap = memprof_heaps_start();
    memprof_quotas_start(!memprof_records_events);
    memprof_modules_refresh();
    return memprof_system_heap && memprof_timeline_start();
}

bool memprof_process_start(char **environment)
{
    if (state == NOT_STARTED) {
        state = start(environment ? environment : environ) ? STARTED : FAILED;
        if (state == FAILED && !memprof_is_off) {
            memprof_lose(MEMPROF_LOST_STORAGE);
            memprof_say((const char *[]){"cannot record: out of address space", NULL});
        }
    }
    return state == STARTED;
}

/* A signal handler may fork or exit in the middle of an update. */
static bool may_lock_heap(void)
{
    return memprof_running_context == &memprof_no_context || !memprof_running_context->recording;
}

void memprof_process_before_fork(void)
{
    if (may_lock_heap()) {
        memprof_heap_lock(memprof_running_context);
        memprof_quotas_reclaim();
    }
    memprof_lock();
    memprof_storage_before_fork();
}

void memprof_process_after_fork(bool in_child)
{
    memprof_storage_after_fork(in_child);
    if (in_child) {
        identify_process();
        memprof_header->flags |= MEMPROF_FORKED;
        memprof_header->flags &= (uint8_t)~MEMPROF_SEALED;
        memprof_events_after_fork();
        memprof_trace_after_fork();
        memprof_contexts_after_fork();
        memprof_sampling_after_fork();
    }
    if (may_lock_heap())
        memprof_heap_unlock();
    memprof_unlock();
    memprof_trace_resume();
}

/* A child of vfork shares its parent's capture. */
static bool owns_capture(void)
{
    return state == STARTED && memprof_header->process == (uint32_t)getpid();
}

static void note_time(void)
{
    if (!may_lock_heap())
        return;
    memprof_heap_lock(memprof_running_context);
    memprof_timeline_note();
    memprof_heap_unlock();
}

void memprof_process_replacing(bool replacing)
{
    if (!owns_capture() || (memprof_header->flags & MEMPROF_SEALED))
        return;
    note_time();
    memprof_lock();
    memprof_storage_catch_up();
    if (replacing)
        memprof_overflow_save();
    else
        memprof_overflow_unsaved();
    memprof_header->state = replacing ? MEMPROF_REPLACED : MEMPROF_RUNNING;
    memprof_unlock();
}

void memprof_process_confining(void)
{
    if (!owns_capture())
        return;
    memprof_lock();
    memprof_file_pin();
    memprof_unlock();
}

static void finish(void *unused)
{
    (void)unused;
    if (!owns_capture() || memprof_is_off)
        return;
    memprof_trace_end();
    memprof_sampling_finish();
    memprof_modules_refresh();
    memprof_check_leaks();
    note_time();
    memprof_lock();
    memprof_storage_catch_up();
    memprof_overflow_save();
    memprof_header->state = MEMPROF_EXITED;
    if (memprof_contexts_finish()) {
        memprof_context_detach();
        memprof_storage_seal();
    }
    memprof_unlock();
}

/* What a destructor registers runs after every destructor. */
static __attribute__((destructor)) void finish_last(void)
{
    if (__cxa_atexit(finish, NULL, NULL) != 0)
        finish(NULL);
}

/* The first code of the process to run: a shared runtime is marked initfirst.
   So ours are also the fork handlers closest to the fork. */
static void start_first(int count, char **arguments, char **environment)
{
    (void)count;
    (void)arguments;
    memprof_lock();
    bool started = memprof_process_start(environment);
    if (started)
        memprof_thread_context();
    memprof_unlock();
    if (!started)
        return;
    memprof_forks_start();
    if (memprof_is_off)
        return;
    memprof_interceptors_install();
    memprof_heap_pause(memprof_is_paused);
}

#ifdef MEMPROF_SHARED
#define START_SECTION ".init_array"
#else
#define START_SECTION ".preinit_array"
#endif
static void (*const start_entry)(int, char **, char **)
    __attribute__((section(START_SECTION), used)) = start_first;
