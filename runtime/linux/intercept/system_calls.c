/* SPDX-License-Identifier: 0BSD */
/* System calls that change what the runtime may do: seccomp, io_uring, KVM, and raw calls on
 * signals. */
#include "intercept/system_calls.h"

#include "capture/file.h"
#include "heap/quotas.h"
#include "intercept/interceptor.h"
#include "process/fatal_signals.h"
#include "process/process.h"
#include "record/arcs.h"
#include "record/modules.h"
#include "record/paths.h"
#include "sample/sampling.h"
#include "sample/signals.h"
#include "sys/proc.h"
#include "trace/trace.h"

#include <errno.h>
#include <linux/ioctl.h>
#include <linux/seccomp.h>

/* Programs pass bad addresses to learn what the kernel supports. */
static bool is_readable(const void *start, size_t size)
{
    return start && memprof_access(start, size) != MEMPROF_FAULTS;
}

/* False if CALL cannot install one. */
static bool find_filter(const struct memprof_call *call, struct memprof_filter *filter)
{
    const long *words = call->words;
    bool is_prctl = call->number == SYS_prctl;
    unsigned long mode = is_prctl ? (unsigned long)words[1] : (unsigned)words[0];
    unsigned flags = is_prctl ? 0 : (unsigned)words[1];
    const struct sock_fprog *program = (const struct sock_fprog *)words[2];
    if (mode == (is_prctl ? SECCOMP_MODE_STRICT : SECCOMP_SET_MODE_STRICT))
        return flags == 0;
    if (mode != (is_prctl ? SECCOMP_MODE_FILTER : SECCOMP_SET_MODE_FILTER) ||
        !is_readable(program, sizeof *program) || program->len == 0 ||
        program->len > BPF_MAXINSNS ||
        !is_readable(program->filter, program->len * sizeof *program->filter))
        return false;
    *filter =
        (struct memprof_filter){program->filter, program->len, flags & SECCOMP_FILTER_FLAG_TSYNC};
    return true;
}

/* Room for what the thread will record, taken while it still can be. Hold the lock. */
static void grow_ahead(void)
{
    memprof_paths_grow_ahead();
    memprof_arcs_grow_ahead();
    memprof_storage_grow_ahead();
    memprof_counters_admit(memprof_counter_bytes_in_use + MEMPROF_BYTES_AHEAD / 4);
    struct memprof_context *context = memprof_running_context;
    if (context != &memprof_no_context)
        memprof_table_grow_ahead(&context->stack_peak);
}

static void prepare_for(const struct memprof_filter *filter)
{
    /* A child of vfork has its parent's memory, but not its descriptors. */
    if (!memprof_is_recorded_process())
        return;
    if (!filter->code)
        memprof_trace_lose_clock();
    memprof_sampling_confine(filter);
    memprof_quotas_do_without_kernel();
    bool may_create_files =
        memprof_filter_allows_pwrite(filter, 0) &&
        memprof_filter_allows(filter, SYS_openat, AT_FDCWD, 1, O_RDWR | O_CREAT);
    memprof_lock();
    memprof_fatal_signals_stop();
    memprof_file_pin(!may_create_files);
    if (!memprof_filter_allows(filter, SYS_openat, AT_FDCWD, 1, O_RDONLY | O_CLOEXEC))
        memprof_mappings_pin();
    if (!memprof_file_outlasts(filter))
        grow_ahead();
    if (!memprof_filter_allows_mmap(filter, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1))
        memprof_reserve_pages();
    memprof_unlock();
}

static long install_filter(const struct memprof_call *call)
{
    struct memprof_filter filter = {0};
    if (!find_filter(call, &filter))
        return memprof_call_kernel(call);
    int error = errno;
    prepare_for(&filter);
    errno = error;
    return memprof_gate_install(&filter, call);
}

/* Some programs reset every signal, and a sample would then kill them. */
static long replace_action(const struct memprof_call *call)
{
    memprof_lock();
    memprof_sampling_suspend_all();
    long result = memprof_call_kernel(call);
    int error = errno;
    memprof_sampling_resume_all();
    memprof_unlock();
    errno = error;
    return result;
}

/* Any signal ends a virtual processor's run, and a mask may be lifted for it. */
static void note_request(unsigned long request)
{
    enum { KVM_RUN = _IO(0xAE, 0x80) };
    if ((unsigned)request == KVM_RUN)
        memprof_sampling_bar_thread();
}

MEMPROF_INTERCEPTOR(int, ioctl, (int file, unsigned long request, ...))
{
    va_list list;
    va_start(list, request);
    void *argument = va_arg(list, void *);
    va_end(list);
    note_request(request);
    return real_ioctl(file, request, argument);
}

long memprof_program_calls(const struct memprof_call *call)
{
    const long number = call->number, *words = call->words;
    if (memprof_is_confinement(number, words[0]))
        return install_filter(call);
    if (number == SYS_rt_sigaction && memprof_is_sampling_signal((int)words[0]) && words[1])
        return replace_action(call);
    /* It is the only way out of strict mode. */
    if (number == SYS_exit && memprof_is_single_threaded() && memprof_thread_id() == getpid())
        memprof_process_exiting();
    if (number == SYS_ioctl)
        note_request((unsigned long)words[1]);
#ifdef SYS_io_uring_enter
    if (number == SYS_io_uring_enter)
        memprof_sampling_io_uring_seen();
#endif
    long result = memprof_call_kernel(call);
    if (number == SYS_rt_sigprocmask && words[1] && result == 0)
        memprof_sampling_mask_changed();
    return result;
}
