/* SPDX-License-Identifier: 0BSD */
#include "sample/sampling.h"

#include "arch.h"
#include "sample/sampler_thread.h"
#include "sample/samples.h"
#include "sample/signals.h"

#include <errno.h>
#include <string.h>

enum {
    DEFAULT_RATE = 1000,
    /* Each of these wakes the sampler thread, which costs far more than a signal. */
    DEFAULT_WALL_CLOCK_RATE = 100,
    HIGHEST_RATE = 100000
};

static _Atomic enum { ANY_HARMLESS_CLOCK, CLOCK_NAMED, OFF } choice;
static uint32_t flags;
static atomic_int has_started; /* RISC-V has no exchange of a byte */
static atomic_bool uses_io_uring;
/* By a seccomp filter on all threads, which new ones may not have yet. */
static bool are_all_barred;

static __thread struct memprof_sampler *own;
/* The signal handler keeps off the thread's weights. */
static __thread volatile bool is_weighing;
static __thread volatile uintptr_t delaying_handler;
/* Nothing can be recorded during a fork, so its latest tick waits here. */
static __thread volatile bool is_forking;
static __thread struct memprof_position tick_in_fork;

#define FOR_EACH_SAMPLER(context)                                                                  \
    FOR_EACH_CONTEXT (context)                                                                     \
        if ((context)->sampler.is_active)

void memprof_sampling_choose(const char *name, const char *rate)
{
    if (strcmp(name, "user") == 0)
        memprof_timers_clock = MEMPROF_USER_TIME;
    if (strcmp(name, "cpu") == 0 || strcmp(name, "user") == 0)
        choice = CLOCK_NAMED;
    else if (strcmp(name, "wall") == 0)
        flags = MEMPROF_SAMPLES_WALL_CLOCK;
    else if (strcmp(name, "off") == 0)
        choice = OFF;
    else if (*name)
        memprof_say((const char *[]){"MEMPROF_SAMPLE is '", name,
                                     "', not cpu, user, wall or off: using the default", NULL});
    memprof_timers_period = MEMPROF_CLOCK_RATE / (flags ? DEFAULT_WALL_CLOCK_RATE : DEFAULT_RATE);
    unsigned hertz;
    if (memprof_parse_number(rate, HIGHEST_RATE, &hertz) && hertz > 0)
        memprof_timers_period = MEMPROF_CLOCK_RATE / (long)hertz;
    else if (*rate)
        memprof_say((const char *[]){"MEMPROF_SAMPLE_RATE is '", rate,
                                     "', not a number from 1 to 100000: using the default", NULL});
}

static void fall_back_to_user_time(void)
{
    memprof_timers_clock = MEMPROF_USER_TIME;
    if (memprof_user_time_is_harmless())
        return;
    memprof_samples_open(MEMPROF_SAMPLES_WOULD_DISTURB);
    choice = OFF;
}

static void decide(void)
{
    /* Valgrind's times mean nothing, and it would fault what a sample reads. */
    if (!MEMPROF_ARCH_HAS_PORT || memprof_is_under_valgrind())
        choice = OFF;
    if (choice == ANY_HARMLESS_CLOCK && !memprof_cpu_time_is_harmless())
        fall_back_to_user_time();
    if (memprof_timers_clock == MEMPROF_USER_TIME && !(flags & MEMPROF_SAMPLES_WALL_CLOCK))
        flags = MEMPROF_SAMPLES_USER_TIME;
    memprof_weights_start(flags);
    if (uses_io_uring || memprof_has_liburing())
        memprof_sampling_io_uring_seen();
}

/* A child of vfork has none of its parent's timers. */
static bool is_sampled_process(void)
{
    return has_started && choice != OFF && memprof_is_recorded_process();
}

static bool is_sampled_thread(void)
{
    return own && own->is_active && is_sampled_process();
}

static void start_timer(struct memprof_sampler *sampler)
{
    if (are_all_barred || sampler->is_barred || !memprof_timer_start(&sampler->timer))
        memprof_samples_open(flags | MEMPROF_SAMPLES_NO_TIMER);
}

static void start_own_timer(void)
{
    own->timer.signal = memprof_signal_for_thread(&own->signal_stack);
    start_timer(own);
}

static void stop_own_timer(void)
{
    /* See memprof_sampling_confine. */
    if (!memprof_timer_stop(&own->timer) && own->timer.signal) {
        memprof_guard_leave_blocked(own->timer.signal, true);
        own->is_barred = true;
    }
    own->timer.signal = 0;
}

/* Hold the lock. */
static void leave_first_signal(void)
{
    if (own->timer.signal && !memprof_signal_suits(own->timer.signal) &&
        memprof_may_call(SYS_timer_create,
                         memprof_thread_clock(own->timer.thread, memprof_timers_clock)) &&
        memprof_timer_stop(&own->timer))
        start_own_timer();
}

/* Outside the handler. Hold the lock, and clear is_weighing when done. */
static void measure(void)
{
    is_weighing = true;
    memprof_keep_order();
    bool was_sampled = own->timer.is_running && own->timer.signal;
    memprof_weights_measure(&own->weights, was_sampled ? MEMPROF_SAMPLED : MEMPROF_NOT_SAMPLED, 0);
}

static void settle(bool thread_ends)
{
    measure();
    memprof_weights_settle(&own->weights, thread_ends);
    memprof_keep_order();
    is_weighing = false;
}

void (*memprof_sample_observer)(void);

/* A tick that is passed over adds to the weight of the next. */
void memprof_sampling_tick(const siginfo_t *information, const ucontext_t *ucontext)
{
    if (!own || !own->is_active || is_weighing || choice == OFF)
        return;
    int error = errno;
    const struct memprof_context *context = memprof_running_context;
    uintptr_t handler = delaying_handler;
    delaying_handler = 0;
    bool has_place = context != &memprof_no_context && !handler;
    memprof_weights_measure(&own->weights,
                            is_forking             ? MEMPROF_SAMPLED
                            : !has_place           ? MEMPROF_NOT_SAMPLED
                            : memprof_holds_lock() ? MEMPROF_IN_RUNTIME
                                                   : MEMPROF_SAMPLED,
                            (uint64_t)memprof_timers_period *
                                (1U + (unsigned)information->si_overrun));
    struct memprof_position position = {memprof_arch_ucontext_address(ucontext),
                                        memprof_arch_ucontext_stack_pointer(ucontext),
                                        MEMPROF_INTERRUPTED, ucontext};
    if (is_forking) {
        tick_in_fork = position;
        tick_in_fork.state = MEMPROF_HAS_MOVED_ON;
    } else if (context != &memprof_no_context && memprof_try_lock()) {
        memprof_weights_record(&own->weights, context, position, handler);
        if (!context->in_allocator)
            memprof_sample_observer();
        leave_first_signal();
        if (choice == ANY_HARMLESS_CLOCK && !uses_io_uring && memprof_thread_has_io_uring())
            memprof_sampling_io_uring_seen();
        memprof_unlock();
    }
    errno = error;
}

void memprof_sampling_handler_returns(uintptr_t handler)
{
    int error = errno;
    if (own && own->timer.is_running && memprof_signal_is_pending(own->timer.signal))
        delaying_handler = handler;
    errno = error;
}

void memprof_sampling_suspend(void)
{
    memprof_lock();
    if (is_sampled_thread()) {
        measure();
        stop_own_timer();
        is_weighing = false;
    }
    memprof_unlock();
}

void memprof_sampling_resume(void)
{
    memprof_lock();
    if (is_sampled_thread() && !own->timer.signal) {
        measure();
        start_own_timer();
        is_weighing = false;
    }
    memprof_unlock();
}

/* A signal that waited would cut short the next call that unblocks it, or show in a signalfd. */
void memprof_sampling_mask_changed(void)
{
    int error = errno;
    if (own && memprof_signal_is_blocked(own->timer.signal) != !own->timer.signal)
        (own->timer.signal ? memprof_sampling_suspend : memprof_sampling_resume)();
    errno = error;
}

void memprof_sampling_bar_thread(void)
{
    if (!has_started || choice == OFF || (own && own->is_barred))
        return;
    memprof_sampling_thread_begins();
    memprof_sampling_suspend();
    if (own)
        own->is_barred = true;
}

void memprof_sampling_suspend_all(void)
{
    if (!is_sampled_process())
        return;
    FOR_EACH_SAMPLER (context)
        memprof_timer_stop(&context->sampler.timer);
}

void memprof_sampling_resume_all(void)
{
    if (!is_sampled_process())
        return;
    memprof_signals_reclaim();
    FOR_EACH_SAMPLER (context)
        if (context->sampler.timer.signal)
            start_timer(&context->sampler);
}

void memprof_sampling_threads_changed(void)
{
    if (!own || memprof_signal_suits(own->timer.signal))
        return;
    memprof_lock();
    if (is_sampled_thread())
        leave_first_signal();
    memprof_unlock();
}

void memprof_sampling_io_uring_seen(void)
{
    if (uses_io_uring && (!has_started || memprof_timers_clock == MEMPROF_USER_TIME))
        return;
    memprof_lock();
    uses_io_uring = true;
    if (is_sampled_process() && choice == ANY_HARMLESS_CLOCK &&
        memprof_timers_clock == MEMPROF_CPU_TIME) {
        memprof_sampling_suspend_all();
        if (own && own->is_active && own->timer.is_running)
            stop_own_timer();
        fall_back_to_user_time();
        memprof_sampling_resume_all();
    }
    memprof_unlock();
}

/* A timer may outlive the right to delete it only in a lone thread, which can block its signal. */
void memprof_sampling_confine(const struct memprof_filter *filter)
{
    if (!is_sampled_process())
        return;
    /* While the capture can still grow. */
    memprof_lock();
    memprof_samples_open(flags);
    memprof_unlock();
    /* In strict mode a thread can end only itself, and the process must not outlive it. */
    if (filter->is_for_all_threads || !filter->code)
        memprof_sampler_thread_confine(filter);
    if (memprof_filter_allows(filter, SYS_rt_sigreturn, 0) &&
        (memprof_filter_allows(filter, SYS_timer_delete, 0) || memprof_is_single_threaded()))
        return;
    memprof_sampling_suspend();
    memprof_sampling_flush();
    memprof_lock();
    memprof_samples_open(flags | MEMPROF_SAMPLES_NO_TIMER);
    are_all_barred |= filter->is_for_all_threads;
    if (own)
        own->is_barred = true;
    if (are_all_barred)
        memprof_sampling_suspend_all();
    memprof_unlock();
    if (filter->is_for_all_threads && !memprof_is_single_threaded())
        memprof_signals_drain();
}

static void begin_thread(void)
{
    memprof_lock();
    if (!atomic_exchange(&has_started, true))
        decide();
    struct memprof_context *context = choice == OFF ? NULL : memprof_thread_context();
    if (context) {
        is_weighing = true;
        own = &context->sampler;
        /* Its last thread began to be sampled after its destructors had run. */
        memprof_timer_stop(&own->timer);
        *own = (struct memprof_sampler){.running = memprof_running_context,
                                        .signal_stack = own->signal_stack,
                                        .is_active = true,
                                        .timer.thread = context->thread};
        if (flags & MEMPROF_SAMPLES_WALL_CLOCK)
            memprof_sampler_thread_retain(memprof_timers_period);
        start_own_timer();
        /* As it may be in a thread of libc's, or from before exec. */
        if (own->timer.is_running && memprof_signal_has_hidden_stack(own->timer.signal))
            memprof_guard_leave_blocked(own->timer.signal, false);
        memprof_weights_begin_thread(&own->weights, context->index);
        memprof_keep_order();
        is_weighing = false;
    }
    memprof_unlock();
}

void memprof_sampling_start(void)
{
    if (!own && choice != OFF && memprof_is_recorded_process())
        begin_thread();
}

void memprof_sampling_thread_begins(void)
{
    if (has_started)
        memprof_sampling_start();
}

void memprof_sampling_thread_returns(void)
{
    if (has_started && choice != OFF) {
        memprof_lock();
        if (own)
            settle(true);
        else
            memprof_weights_add_whole_thread();
        memprof_unlock();
    }
    memprof_thread_function = 0;
}

void memprof_sampling_thread_ends(void)
{
    if (!own || !own->is_active)
        return;
    memprof_lock();
    if (choice != OFF)
        settle(true);
    memprof_timer_stop(&own->timer);
    own->is_active = false;
    memprof_unlock();
    if (flags & MEMPROF_SAMPLES_WALL_CLOCK && choice != OFF)
        memprof_sampler_thread_release();
}

void memprof_sampling_set_forking(bool forks)
{
    is_forking = forks;
}

void memprof_sampling_record_fork(void)
{
    if (tick_in_fork.address && memprof_running_context != &memprof_no_context) {
        is_weighing = true;
        memprof_keep_order();
        memprof_weights_record(&own->weights, memprof_running_context, tick_in_fork, 0);
        memprof_keep_order();
        is_weighing = false;
    }
    tick_in_fork.address = 0;
}

void memprof_sampling_after_fork(void)
{
    tick_in_fork.address = 0;
    FOR_EACH_SAMPLER (context)
        context->sampler.is_active = context->sampler.timer.is_running = false;
    memprof_sampler_thread_stop();
    own = NULL;
    if (has_started)
        memprof_weights_start(flags);
    memprof_sampling_thread_begins();
}

void memprof_sampling_flush(void)
{
    memprof_lock();
    if (is_sampled_thread())
        settle(false);
    if (is_sampled_process())
        memprof_weights_add_rest();
    memprof_unlock();
    memprof_samples_settle();
}

void memprof_sampling_finish(void)
{
    memprof_sampling_flush();
    memprof_lock();
    choice = OFF;
    memprof_sampler_thread_stop();
    memprof_unlock();
}
