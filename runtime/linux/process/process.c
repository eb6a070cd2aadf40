/* SPDX-License-Identifier: 0BSD */
#include "process/process.h"

#include "capture/file.h"
#include "capture/file_name.h"
#include "heap/events.h"
#include "heap/heap.h"
#include "heap/inheritance.h"
#include "heap/pools.h"
#include "heap/quotas.h"
#include "heap/timeline.h"
#include "leak/leaks.h"
#include "leak/other_threads.h"
#include "process/fatal_signals.h"
#include "record/last_paths.h"
#include "record/modules.h"
#include "resident/resident.h"
#include "sample/sampling.h"
#include "sys/proc.h"
#include "thread/overflow.h"
#include "thread/stack_use.h"
#include "trace/trace.h"
#include "trace/trace_blocks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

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

static bool is_set(char **environment, const char *name)
{
    return strcmp(setting(environment, name), "1") == 0;
}

/* Returns the start of the run. <memprof/run.h> explains MEMPROF_RUN. */
static uint64_t open_capture(char **environment)
{
    const char *run = setting(environment, "MEMPROF_RUN=");
    uint64_t run_start = memprof_take_digits(&run, 10);
    run += *run != '\0';
    uint64_t old_version = memprof_take_digits(&run, 10);
    uint64_t own_start = run_start ? run_start : memprof_read_clock(CLOCK_REALTIME);
    if (run_start && is_set(environment, "MEMPROF_LAUNCHERS="))
        memprof_capture_name_has_launchers();
    char *inherited =
        memprof_capture_name_choose(setting(environment, "MEMPROF_OUTPUT="), &own_start);
    if (inherited)
        *find_setting(environment, "MEMPROF_OUTPUT=") = inherited;
    memprof_capture_name_may_replace(!is_set(environment, "MEMPROF_KEEP="), old_version);
    memprof_file_start();
    return run_start ? run_start : own_start;
}

/* Arguments may hold a password, and a program may have put them in argv[0]. */
static uint32_t name_command(char **environment)
{
    static char text[4096];
    size_t length = is_set(environment, "MEMPROF_ARGUMENTS=")
                        ? memprof_read_file("/proc/self/cmdline", text, sizeof text)
                        : 0;
    for (size_t i = 0; i + 1 < length; i++)
        if (!text[i])
            text[i] = ' ';
    return memprof_name(length ? text : (const char *)getauxval(AT_EXECFN));
}

/* The kernel clears its page in a copy of the process, but not for a child of vfork. */
static bool *is_known_process;

static void watch_for_forks(void)
{
    bool *page = memprof_map(1, PROT_READ | PROT_WRITE);
    if (page && syscall(SYS_madvise, page, 1, MADV_WIPEONFORK) == 0)
        is_known_process = page;
}

void memprof_process_identify(void)
{
    if (is_known_process)
        *is_known_process = true;
    memprof_clock_start();
    memprof_header->start_date = (uint64_t)time(NULL);
    memprof_header->process = (uint32_t)getpid();
    memprof_header->parent_process = (uint32_t)getppid();
}

static bool start(char **environment)
{
    watch_for_forks();
    memprof_process_identify();
    memprof_leaks_start();
    choose_recording(setting(environment, "MEMPROF_RECORD="));
    memprof_is_paused = memprof_is_off;
    uint64_t run_start = memprof_is_off ? 0 : open_capture(environment);
    memprof_sampling_choose(memprof_is_off ? "off" : setting(environment, "MEMPROF_SAMPLE="),
                            setting(environment, "MEMPROF_SAMPLE_RATE="));
    memprof_trace_choose(memprof_is_off ? "0" : setting(environment, "MEMPROF_TRACE_MB="));
    memprof_header->word_size = sizeof(void *);
    memprof_header->count_size = sizeof(memprof_count);
    memprof_header->flags |= MEMPROF_HAS_TOTALS | (memprof_records_events ? MEMPROF_HAS_EVENTS : 0);
    memprof_header->clock_rate = MEMPROF_CLOCK_RATE;
    memprof_contexts_start();
    if (!memprof_storage_start(run_start))
        return false;
    memprof_header->target = memprof_name(MEMPROF_TARGET);
    memprof_header->toolchain = memprof_name(MEMPROF_TOOLCHAIN);
    memprof_header->command = name_command(environment);
    memprof_system_heap = memprof_heaps_start();
    memprof_quotas_start(!memprof_records_events);
    memprof_modules_refresh();
    memprof_storage_save(MEMPROF_RUNNING);
    return memprof_system_heap && memprof_resident_start() && memprof_timeline_start();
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

bool memprof_process_hold(void)
{
    memprof_guard();
    const struct memprof_context *context = memprof_running_context;
    bool has_heap_lock = context == &memprof_no_context || !context->recording;
    if (has_heap_lock) {
        memprof_heap_lock(context);
        memprof_quotas_reclaim();
    }
    memprof_lock();
    return has_heap_lock;
}

void memprof_process_release(bool has_heap_lock)
{
    if (has_heap_lock)
        memprof_heap_unlock();
    memprof_unlock();
    memprof_unguard();
}

static bool owns_capture(void)
{
    if (state != STARTED || memprof_is_off)
        return false;
    /* It was forked behind our back, and has been counting in its parent's capture. */
    if (is_known_process && !*is_known_process)
        ((struct memprof_process_header *)memprof_header)->flags |= MEMPROF_UNSEEN_FORK;
    return memprof_is_recorded_process();
}

void memprof_process_has_probes(void)
{
    static atomic_bool is_known;
    if (is_known || !owns_capture())
        return;
    memprof_lock();
    memprof_fatal_signals_start();
    is_known = true;
    memprof_unlock();
}

/* Under the guard it is the runtime that was stopped, by a fault, and in no fit state. */
static bool may_end_capture(void)
{
    return owns_capture() && !memprof_holds_lock() && !(memprof_header->flags & MEMPROF_SEALED);
}

static void examine_memory_once(bool is_final)
{
    if (memprof_header->state == MEMPROF_EXITED || memprof_header->state == MEMPROF_REPLACED)
        return;
    /* First, as the search takes memory. */
    memprof_resident_finish();
    memprof_guard();
    memprof_heap_verify();
    /* Most children soon exec or exit, and must not pay for a search of their parent's heap. */
    if (memprof_holds_only_inherited_blocks() && memprof_heap_saw_every_block())
        memprof_header->flags |= MEMPROF_LEAKS_CHECKED;
    else
        memprof_check_leaks(is_final);
    memprof_unguard();
}

/* Other threads may go on until the process is gone. What they do is counted, as
   is what this one does later in exit: the capture is then left without its seal. */
static void end_capture(enum memprof_run_state new_state, bool is_certain)
{
    bool has_heap_lock = memprof_process_hold();
    if (has_heap_lock)
        memprof_timeline_note();
    memprof_save_last_paths();
    memprof_storage_catch_up();
    memprof_overflow_save();
    bool seals = memprof_contexts_finish() && is_certain && has_heap_lock;
    memprof_storage_save(new_state);
    if (seals) {
        memprof_context_detach();
        memprof_storage_seal();
    }
    memprof_process_release(has_heap_lock);
}

void memprof_process_may_end(enum memprof_run_state new_state)
{
    if (!may_end_capture())
        return;
    memprof_stacks_catch_up(false);
    memprof_sampling_flush();
    examine_memory_once(false);
    end_capture(new_state, false);
}

void memprof_process_goes_on(void)
{
    if (!may_end_capture())
        return;
    memprof_lock();
    memprof_release_other_threads();
    memprof_header->flags &= (uint8_t)~MEMPROF_LEAKS_CHECKED;
    memprof_storage_withdraw(MEMPROF_LEAKS);
    memprof_overflow_unsaved();
    memprof_storage_save(MEMPROF_RUNNING);
    memprof_unlock();
}

void memprof_process_exiting(void)
{
    if (!may_end_capture())
        return;
    memprof_stacks_catch_up(true);
    memprof_trace_end();
    memprof_sampling_finish();
    examine_memory_once(true);
    end_capture(MEMPROF_EXITED, true);
}

void memprof_process_confining(enum memprof_confinement confinement)
{
    if (!owns_capture())
        return;
    bool has_heap_lock = memprof_process_hold();
    /* The new user must have no way into a file that the old one's processes have mapped. */
    if (confinement == MEMPROF_NEW_USER && memprof_file_is_guest())
        memprof_storage_leave_file();
    else
        memprof_file_pin(confinement == MEMPROF_NEW_ROOT);
    if (confinement == MEMPROF_NEW_ROOT)
        memprof_mappings_pin();
    memprof_process_release(has_heap_lock);
}

static atomic_int awaits_exit; /* some processors cannot exchange a byte */
static atomic_bool have_destructors_run;

/* It takes exit's last steps first: they may free blocks, and need other threads. */
static void finish(const int *status)
{
    awaits_exit = false;
    if (!have_destructors_run || !may_end_capture())
        return;
    /* A sanitizer's handler may end the process behind our back. */
    if (!memprof_has_sanitizer())
        memprof_libc_run_exit_handlers();
    /* A stream that another thread closed after this would lose its buffer. */
    memprof_libc_lock_streams();
    if (!memprof_has_sanitizer() || !memprof_file_is_mapped())
        memprof_libc_close_streams();
    memprof_stacks_catch_up(true);
    memprof_modules_refresh();
    memprof_process_exiting();
    if (status)
        memprof_exit_if_threads_are_stopped(*status);
    memprof_release_other_threads();
    memprof_libc_unlock_streams(false);
}

void memprof_process_await_exit(void)
{
    if (!atomic_exchange(&awaits_exit, true) && !memprof_libc_after_destructors(finish))
        awaits_exit = false;
}

static void finish_quickly(MEMPROF_UNUSED void *data)
{
    memprof_process_exiting();
}

static void finish_last(void)
{
    have_destructors_run = true;
    memprof_process_await_exit();
}

/* The section puts it after the destructors of a static program. */
static void (*const finish_entry)(void)
    __attribute__((section(".fini_array.00000"), used)) = finish_last;

void memprof_process_await_quick_exit(void)
{
    memprof_libc_at_quick_exit(finish_quickly);
}
