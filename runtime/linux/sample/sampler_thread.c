/* SPDX-License-Identifier: 0BSD */
#include "sample/sampler_thread.h"

#include "heap/heap.h"
#include "sample/samples.h"
#include "sys/proc.h"

static pthread_t sampler_thread;
static bool has_sampler_thread;
static size_t threads;
static atomic_long pause_time;
/* A sampler thread ends when this changes. */
static atomic_uintptr_t generation;

static void look_at(struct memprof_context *context, uint64_t time, uintptr_t own_generation)
{
    struct memprof_sampler *sampler = &context->sampler;
    struct memprof_sleeper sleeper;
    bool is_asleep = memprof_find_sleeper(context->thread, &sleeper);
    struct memprof_position position = {sleeper.address, sleeper.stack_pointer, MEMPROF_INTERRUPTED,
                                        NULL};
    memprof_lock();
    const struct memprof_context *running = sampler->running;
    if (generation == own_generation && !memprof_is_paused && running != &memprof_no_context) {
        uint64_t *weight =
            is_asleep ? memprof_sample_at(running, position, MEMPROF_SAMPLES_WALL_CLOCK) : NULL;
        *(weight ? weight : &sampler->weights.awake) += time;
    }
    memprof_unlock();
}

static void *watch(void *own_generation)
{
    memprof_gate_inherit(0);
    prctl(PR_SET_NAME, "memprof");
    /* With descriptors of its own, it never takes a number that the program expects. */
    enum { UNSHARE = 2 };
    syscall(SYS_close_range, 0, ~0U, UNSHARE);
    for (uint64_t before = memprof_clock(); generation == (uintptr_t)own_generation;) {
        memprof_sleep(pause_time);
        uint64_t now = memprof_clock();
        FOR_EACH_CONTEXT (context)
            if (context->sampler.is_active)
                look_at(context, now - before, (uintptr_t)own_generation);
        before = now;
    }
    return NULL;
}

void memprof_sampler_thread_retain(long period)
{
    if (threads++ > 0)
        return;
    pause_time = period;
    /* What libc allocates for the thread is not the program's. */
    struct memprof_context *context = memprof_heap_enter(MEMPROF_CALLER());
    /* Only libc knows which system calls a new thread needs. */
    has_sampler_thread = !memprof_gate_filters() && memprof_may_call(SYS_nanosleep) &&
                         pthread_create(&sampler_thread, NULL, watch, (void *)generation) == 0;
    memprof_heap_leave(context);
    if (!has_sampler_thread)
        memprof_samples_open(MEMPROF_SAMPLES_WALL_CLOCK | MEMPROF_SAMPLES_NO_TIMER);
}

void memprof_sampler_thread_stop(void)
{
    generation++;
    threads = 0;
    has_sampler_thread = false;
}

/* Gives up the lock. */
static void stop_and_wait(void)
{
    pthread_t ending = sampler_thread;
    memprof_sampler_thread_stop();
    memprof_unlock();
    if (memprof_may_call(SYS_futex))
        pthread_join(ending, NULL);
}

/* The last thread to end runs the program's exit handlers: that must be one of the program's. */
void memprof_sampler_thread_release(void)
{
    memprof_lock();
    if (threads > 0 && --threads == 0 && has_sampler_thread)
        stop_and_wait();
    else
        memprof_unlock();
}

void memprof_sampler_thread_confine(const struct memprof_filter *filter)
{
    /* Its own, and libc's when it ends. */
    static const long needed[] = {SYS_nanosleep,      SYS_openat,  SYS_read, SYS_close,
                                  SYS_rt_sigprocmask, SYS_madvise, SYS_exit};
    bool may_go_on = true;
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
        may_go_on &= memprof_filter_allows(filter, needed[i], 0);
    memprof_lock();
    if (has_sampler_thread && !may_go_on) {
        memprof_samples_open(MEMPROF_SAMPLES_WALL_CLOCK | MEMPROF_SAMPLES_NO_TIMER);
        stop_and_wait();
    } else {
        memprof_unlock();
    }
}
