/* SPDX-License-Identifier: 0BSD */
/* Calls that narrow what the process may do: a new root, a new user, or a seccomp filter. */
#include "capture/file.h"
#include "heap/quotas.h"
#include "intercept/system_calls.h"
#include "process/fatal_signals.h"
#include "process/process.h"
#include "record/arcs.h"
#include "record/paths.h"
#include "sample/sampling.h"
#include "sys/proc.h"
#include "trace/trace.h"

#include <linux/seccomp.h>

static void change_user(uid_t user)
{
    if (user != (uid_t)-1 && user != 0 && user != geteuid())
        memprof_process_confining(MEMPROF_NEW_USER);
}

static void change_root(void)
{
    memprof_process_confining(MEMPROF_NEW_ROOT);
}

/* New threads and children inherit this. */
static void bar_counter(void)
{
    memprof_trace_lose_clock();
    memprof_counter_is_barred = true;
}

#define CONFINE(name, parameters, arguments, change)                                               \
    MEMPROF_INTERCEPTOR(int, name, parameters)                                                     \
    {                                                                                              \
        change;                                                                                    \
        return real_##name arguments;                                                              \
    }

/* clang-format off */
CONFINE(chroot, (const char *path), (path), change_root())
CONFINE(pivot_root, (const char *path, const char *old), (path, old), change_root())
CONFINE(setuid, (uid_t user), (user), change_user(user))
CONFINE(seteuid, (uid_t user), (user), change_user(user))
CONFINE(setfsuid, (uid_t user), (user), change_user(user))
CONFINE(setreuid, (uid_t real, uid_t user), (real, user), change_user(user))
CONFINE(setresuid, (uid_t real, uid_t user, uid_t saved), (real, user, saved), change_user(user))
/* clang-format on */

void memprof_note_confinement(const struct memprof_call *call)
{
    long number = call->number;
    if (number == SYS_chroot || number == SYS_pivot_root || number == SYS_landlock_restrict_self)
        change_root();
    else if (number == MEMPROF_USER_CALL(setuid) || number == MEMPROF_USER_CALL(setfsuid))
        change_user((uid_t)call->words[0]);
    else if (number == MEMPROF_USER_CALL(setreuid) || number == MEMPROF_USER_CALL(setresuid))
        change_user((uid_t)call->words[1]);
    else if (number == SYS_prctl && (int)call->words[0] == PR_SET_TSC &&
             (unsigned)call->words[1] == PR_TSC_SIGSEGV)
        bar_counter();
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
        !memprof_may_read(program, sizeof *program) || program->len == 0 ||
        program->len > BPF_MAXINSNS ||
        !memprof_may_read(program->filter, program->len * sizeof *program->filter))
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

long memprof_install_filter(const struct memprof_call *call)
{
    struct memprof_filter filter = {0};
    if (!find_filter(call, &filter))
        return memprof_call_kernel(call);
    int error = errno;
    prepare_for(&filter);
    errno = error;
    return memprof_gate_install(&filter, call);
}
