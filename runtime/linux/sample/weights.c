/* SPDX-License-Identifier: 0BSD */
#include "sample/weights.h"

#include "heap/heap.h"
#include "sample/samples.h"
#include "sample/timers.h"

enum {
    /* A hundred times what a frame costs a sample, so that deep stacks cost 1%. */
    REST_FOR_A_FRAME = 2000,
    SHORT_THREAD_TICKS = 8
};

__thread uintptr_t memprof_thread_function;

static uint32_t flags;
static uint64_t tick, longest_gap;
/* The process's clock, less the time that is not recorded. */
static uint64_t accounted;
static clockid_t process_clock;
static bool was_paused;

void memprof_weights_start(uint32_t wanted_flags)
{
    flags = wanted_flags;
    tick = (uint64_t)memprof_kernel_tick();
    longest_gap = (uint64_t)memprof_timers_period + 2 * tick;
    process_clock = memprof_process_clock(flags & MEMPROF_SAMPLES_USER_TIME ? MEMPROF_USER_TIME
                                                                            : MEMPROF_CPU_TIME);
    accounted = memprof_read_clock(process_clock);
}

static uint64_t advance(uint64_t *reading, enum memprof_cpu_clock clock)
{
    uint64_t before = *reading, now = memprof_read_clock(memprof_thread_clock(0, clock));
    *reading = now;
    return now > before ? now - before : 0;
}

/* Spares a short thread some system calls. */
static uint64_t advance_user_clock(struct memprof_weights *weights)
{
    bool is_needed = memprof_timers_clock == MEMPROF_USER_TIME || weights->cpu_clock >= tick;
    return is_needed ? advance(&weights->user_clock, MEMPROF_USER_TIME) : 0;
}

void memprof_weights_begin_thread(struct memprof_weights *weights, uint32_t context)
{
    *weights = (struct memprof_weights){.context = context};
    advance(&weights->cpu_clock, MEMPROF_CPU_TIME);
    advance_user_clock(weights);
}

void memprof_weights_measure(struct memprof_weights *weights, enum memprof_spent how,
                             uint64_t unread)
{
    uint64_t time = advance(&weights->cpu_clock, MEMPROF_CPU_TIME);
    uint64_t user = advance_user_clock(weights);
    if (weights->cpu_clock == 0)
        time = user = unread;
    if (memprof_timers_clock == MEMPROF_USER_TIME)
        time = user;
    /* A long system call delays the signal too, but then the sample is in the right place. */
    if (user > longest_gap && time > longest_gap)
        how = MEMPROF_NOT_SAMPLED;
    *(how == MEMPROF_SAMPLED      ? &weights->for_next_sample
      : how == MEMPROF_IN_RUNTIME ? &weights->in_runtime
                                  : &weights->not_sampled) += time;
    weights->total += time;
}

/* Moves TIME to WEIGHT. If that is null, it is left for memprof_weights_add_rest. */
static void give(memprof_count *weight, uint64_t *time)
{
    if (weight) {
        *weight += *time;
        accounted += *time;
    }
    *time = 0;
}

/* Puts what was measured in the run's terms. False if there is nothing to record. */
static bool prepare(struct memprof_weights *weights)
{
    if (flags & MEMPROF_SAMPLES_WALL_CLOCK) {
        bool was_sampled = weights->for_next_sample >= weights->not_sampled;
        weights->for_next_sample = was_sampled ? weights->awake : 0;
        weights->not_sampled = was_sampled ? 0 : weights->awake;
        weights->in_runtime = weights->awake = 0;
    }
    if (memprof_is_paused) {
        was_paused = true;
        weights->for_next_sample = weights->in_runtime = weights->not_sampled = 0;
    }
    return weights->for_next_sample || weights->in_runtime || weights->not_sampled;
}

static void record_unsampled(struct memprof_weights *weights, uintptr_t function)
{
    if (weights->in_runtime)
        give(memprof_sample_in_runtime(weights->context, flags), &weights->in_runtime);
    if (weights->not_sampled)
        give(memprof_not_sampled(weights->context, function, flags), &weights->not_sampled);
}

void memprof_weights_record(struct memprof_weights *weights, const struct memprof_context *context,
                            struct memprof_position position, uintptr_t function)
{
    if (weights->total < weights->next_due || !prepare(weights))
        return;
    bool is_late = weights->not_sampled > weights->for_next_sample && function;
    record_unsampled(weights, function ? function : memprof_thread_function);
    if (is_late || !weights->for_next_sample)
        return;
    weights->latest = memprof_sample_at(context, position, flags);
    if (!weights->first) {
        weights->first = weights->latest;
        weights->first_share = weights->for_next_sample;
    }
    give(weights->latest, &weights->for_next_sample);
    weights->next_due = weights->total + (uint64_t)memprof_sample_depth() * REST_FOR_A_FRAME;
}

static void settle_short_thread(struct memprof_weights *weights)
{
    memprof_count *pool = memprof_not_sampled(0, memprof_thread_function, flags);
    give(pool, &weights->for_next_sample);
    /* On a busy machine, the shortest threads meet fewer ticks than is their share. */
    uint64_t most = weights->total < tick ? 3 * tick : tick;
    if (!pool || !weights->first || weights->first_share >= most ||
        flags & MEMPROF_SAMPLES_WALL_CLOCK)
        return;
    uint64_t share = most - weights->first_share < *pool ? most - weights->first_share : *pool;
    *pool -= share;
    *weights->first += share;
}

void memprof_weights_settle(struct memprof_weights *weights, bool thread_ends)
{
    /* The shortest runs need no table of samples. */
    if (prepare(weights) && (thread_ends || weights->latest || weights->total > longest_gap)) {
        record_unsampled(weights, memprof_thread_function);
        if (thread_ends && weights->total < SHORT_THREAD_TICKS * tick)
            settle_short_thread(weights);
        else if (weights->latest)
            give(weights->latest, &weights->for_next_sample);
        else
            give(memprof_not_sampled(weights->context, memprof_thread_function, flags),
                 &weights->for_next_sample);
    }
    weights->first = NULL;
    weights->total = weights->next_due = 0;
}

void memprof_weights_add_whole_thread(void)
{
    uint64_t time = memprof_read_clock(memprof_thread_clock(0, memprof_timers_clock));
    if (time && !memprof_is_paused && !(flags & MEMPROF_SAMPLES_WALL_CLOCK))
        give(memprof_not_sampled(0, memprof_thread_function, flags), &time);
}

void memprof_weights_add_rest(void)
{
    if (was_paused || memprof_is_paused || flags & MEMPROF_SAMPLES_WALL_CLOCK)
        return;
    uint64_t now = memprof_read_clock(process_clock), rest = now - accounted;
    if (now > accounted + longest_gap)
        give(memprof_not_sampled(0, 0, flags), &rest);
}
