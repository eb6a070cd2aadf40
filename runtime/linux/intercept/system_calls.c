/* SPDX-License-Identifier: 0BSD */
/* System calls that the program makes by their number, and those that bear on sampling. */
#include "intercept/system_calls.h"

#include "process/process.h"
#include "sample/sampling.h"
#include "sample/signals.h"

#include <linux/ioctl.h>
#include <memprof/special-calls.h>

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

/* A tracer is told of every signal, and the program's own expects no sample. */
MEMPROF_INTERCEPTOR(long, ptrace, (int request, ...))
{
    enum { TRACE_ME = 0 };
    va_list list;
    va_start(list, request);
    pid_t process = va_arg(list, pid_t);
    void *address = va_arg(list, void *), *data = va_arg(list, void *);
    va_end(list);
    if (request == TRACE_ME && memprof_is_recorded_process())
        memprof_sampling_bar_thread();
    return real_ptrace(request, process, address, data);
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

MEMPROF_INTERCEPTOR(long, syscall, (long number, ...))
{
    MEMPROF_READ_CALL(call, number);
    const long *words = call.words;
    if (memprof_may_install_filter(number, words[0]))
        return memprof_install_filter(&call);
    if (memprof_copies_process(number, words[0], words[1]))
        return memprof_copy_process(&call);
    if (number == SYS_rt_sigaction && memprof_is_sampling_signal((int)words[0]) && words[1])
        return replace_action(&call);
    memprof_note_confinement(&call);
    /* The second is the only way out of strict mode. */
    if (number == SYS_exit_group ||
        (number == SYS_exit && memprof_is_single_threaded() && memprof_thread_id() == getpid()))
        memprof_process_exiting();
    if (number == SYS_ioctl)
        note_request((unsigned long)words[1]);
    if (number == SYS_io_uring_enter)
        memprof_sampling_io_uring_seen();
    bool may_replace = memprof_note_exec(&call);
    long result = memprof_call_kernel(&call);
    if (may_replace)
        memprof_process_goes_on();
    if (number == SYS_rt_sigprocmask && words[1] && result == 0)
        memprof_sampling_mask_changed();
    return result;
}

/* Others are left alone: some, such as vfork, cannot be made from another frame. */
MEMPROF_EXPORT long MEMPROF_ABI(sees_system_call)(long number, long first, long second)
{
    if (!memprof_saw_thread_storage || memprof_header->process == 0)
        return false;
    return memprof_copies_process(number, first, second) ||
           memprof_may_install_filter(number, first) || number == SYS_execve ||
           number == SYS_exit_group || number == SYS_chroot || number == SYS_io_uring_enter;
}

MEMPROF_EXPORT long MEMPROF_ABI(system_call)(long number, long a, long b, long c, long d, long e,
                                             long f)
{
    int error = errno;
    long result = wrap_syscall(number, a, b, c, d, e, f);
    result = result == -1 ? -errno : result;
    errno = error;
    return result;
}
