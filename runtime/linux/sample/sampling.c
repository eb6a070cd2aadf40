/* SPDX-License-Identifier: 0BSD */
#include "sample/sampling.h"

#include "arch.h"
#include "record/heap.h"
#include "sample/clock.h"
#include "sample/sampler_thread.h"
#include "sample/samples.h"
#include "sample/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    DEFAULT_RATE = 1000,
    /* Each of these wakes the sampler thread, which costs far more than a signal. */
    DEFAULT_WALL_CLOCK_RATE = 100,
    HIGHEST_RATE = 100000,
    /* Soon, so that a short thread has its chance. */
    FIRST_DELAY = 100000,
    /* A hundred times what a frame costs a sample, so that deep stacks cost 1%. */
    REST_FOR_A_FRAME = 2000
};

static enum { ANY_HARMLESS_CLOCK, CLOCK_NAMED, OFF } choice;
static clockid_t sampled_clock = CLOCK_THREAD_CPUTIME_ID;
static uint32_t flags;
static long period = MEMPROF_CLOCK_RATE / DEFAULT_RATE;
static atomic_int has_started; /* RISC-V has no exchange of a byte */
/* The time of threads that ended before any sample. The next first sample stands for them. */
static uint64_t unclaimed;

static __thread struct memprof_sampler *own;

void memprof_sampling_choose(const char *name, const char *rate)
{
    if (strcmp(name, "user") == 0)
        sampled_clock = MEMPROF_USER_CLOCK;
    if (strcmp(name, "cpu") == 0 || strcmp(name, "user") == 0)
        choice = CLOCK_NAMED;
    else if (strcmp(name, "wall") == 0)
        flags = MEMPROF_SAMPLES_WALL_CLOCK;
    else if (strcmp(name, "off") == 0)
        choice = OFF;
    else if (*name)
        memprof_say((const char *[]){"MEMPROF_SAMPLE is '", name,
                                     "', not cpu, user, wall or off: using the default", NULL});
    if (flags & MEMPROF_SAMPLES_WALL_CLOCK)
        period = MEMPROF_CLOCK_RATE / DEFAULT_WALL_CLOCK_RATE;
    unsigned hertz;
    if (memprof_parse_number(rate, HIGHEST_RATE, &hertz) && hertz > 0)
        period = MEMPROF_CLOCK_RATE / (long)hertz;
    else if (*rate)
        memprof_say((const char *[]){"MEMPROF_SAMPLE_RATE is '", rate,
                                     "', not a number from 1 to 100000: using the default", NULL});
}

static void decide(void)
{
    /* Valgrind's times mean nothing, and it would fault what a sample reads. */
    const char *preloaded = getenv("LD_PRELOAD");
    if (!MEMPROF_ARCH_CAN_SAMPLE || (preloaded && strstr(preloaded, "/vgpreload_")))
        choice = OFF;
    if (choice == ANY_HARMLESS_CLOCK && !memprof_find_harmless_clock(&sampled_clock)) {
        memprof_samples_open(MEMPROF_SAMPLES_WOULD_DISTURB);
        choice = OFF;
    }
    if (sampled_clock == MEMPROF_USER_CLOCK && !(flags & MEMPROF_SAMPLES_WALL_CLOCK))
        flags = MEMPROF_SAMPLES_USER_TIME;
}

static uint64_t thread_clock(void)
{
    return memprof_read_clock(sampled_clock);
}

/* Gives WEIGHT, which may be null, the time since the last sample. Hold the lock. */
static void account(memprof_count *weight, uint64_t now)
{
    uint64_t time = flags & MEMPROF_SAMPLES_WALL_CLOCK ? own->awake : now - own->clock;
    own->clock = now;
    own->awake = 0;
    if (memprof_is_paused || choice == OFF)
        return;
    if (!weight) {
        unclaimed += time;
        return;
    }
    if (!own->latest) {
        time += unclaimed;
        unclaimed = 0;
    }
    *weight += time;
    own->latest = weight;
}

/* A tick that is passed over adds to the weight of the next. */
void memprof_sampling_tick(const ucontext_t *ucontext)
{
    const struct memprof_context *context = memprof_running_context;
    int error = errno;
    uint64_t now = thread_clock();
    if (own && context != &memprof_no_context && now >= own->next_due && memprof_try_lock()) {
        struct memprof_position position = {memprof_arch_ucontext_address(ucontext),
                                            memprof_arch_ucontext_stack_pointer(ucontext)};
        bool is_wanted = own->is_active && choice != OFF && !memprof_is_paused;
        account(is_wanted ? memprof_sample_at(context, position, flags) : NULL, now);
        own->next_due =
            now + (uint64_t)(context->probes->top - memprof_first_slot(context)) * REST_FOR_A_FRAME;
        memprof_unlock();
    }
    errno = error;
}

/* libc's timer_create allocates in some versions. Hold the lock. */
static void create_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = memprof_signal_for_thread(&own->signal_stack),
                             ._sigev_un._tid = (pid_t)syscall(SYS_gettid)};
    own->has_timer =
        event.sigev_signo && syscall(SYS_timer_create, sampled_clock, &event, &own->timer) == 0;
    const long times[] = {period / MEMPROF_CLOCK_RATE, period % MEMPROF_CLOCK_RATE, 0, FIRST_DELAY};
    if (own->has_timer)
        syscall(SYS_timer_settime, own->timer, 0, times, NULL);
    else
        memprof_samples_open(flags | MEMPROF_SAMPLES_NO_TIMER);
}

bool memprof_sampling_suspend(void)
{
    /* A child of vfork has none of its parent's timers. */
    if (!own || !own->has_timer || memprof_header->process != (uint32_t)getpid())
        return false;
    memprof_lock();
    syscall(SYS_timer_delete, own->timer);
    own->has_timer = false;
    memprof_unlock();
    return true;
}

void memprof_sampling_resume(void)
{
    memprof_lock();
    create_timer();
    memprof_unlock();
}

static void begin_thread(void)
{
    memprof_lock();
    if (!atomic_exchange(&has_started, true))
        decide();
    struct memprof_context *context = choice == OFF ? NULL : memprof_thread_context();
    if (context) {
        own = &context->sampler;
        /* Its last thread began to be sampled after its destructors had run. */
        memprof_sampling_suspend();
        *own = (struct memprof_sampler){.running = memprof_running_context,
                                        .signal_stack = own->signal_stack,
                                        .is_active = true,
                                        .clock = thread_clock()};
        if (flags & MEMPROF_SAMPLES_WALL_CLOCK)
            memprof_sampler_thread_retain(period);
        create_timer();
    }
    memprof_unlock();
}

void memprof_sampling_start(void)
{
    if (!own && choice != OFF && memprof_header->process == (uint32_t)getpid())
        begin_thread();
}

void memprof_sampling_thread_begins(void)
{
    if (has_started)
        memprof_sampling_start();
}

void memprof_sampling_thread_ends(void)
{
    if (!own || !own->is_active)
        return;
    memprof_lock();
    memprof_sampling_suspend();
    account(own->latest, thread_clock());
    own->is_active = false;
    memprof_unlock();
    if (flags & MEMPROF_SAMPLES_WALL_CLOCK && choice != OFF)
        memprof_sampler_thread_release();
}

void memprof_sampling_after_fork(void)
{
    for (struct memprof_context *context = memprof_contexts; context; context = context->next)
        context->sampler.is_active = context->sampler.has_timer = false;
    memprof_sampler_thread_stop();
    own = NULL;
    memprof_sampling_thread_begins();
}

void memprof_sampling_finish(void)
{
    memprof_lock();
    if (own)
        account(own->latest, thread_clock());
    choice = OFF;
    memprof_sampler_thread_stop();
    memprof_unlock();
    memprof_samples_settle();
}
