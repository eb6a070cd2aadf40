/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "capture/processes.h"
#include "load/firmware.h"
#include "load/firmware/regions.h"
#include "load/frames/unwound.h"
#include "load/tail-calls.h"

static struct reading *reading_new(struct builder *builder, struct run *run)
{
    struct reading *reading = g_new(struct reading, 1);
    *reading = (struct reading){
        .builder = builder,
        .run = run,
        .no_binary = binary_new(),
        .modules = g_array_new(FALSE, FALSE, sizeof(struct loaded_module)),
        .probed_modules = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .counter_owners = g_array_new(FALSE, FALSE, sizeof(struct counter_owner)),
        .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .frame_keys = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .unwound = g_array_new(FALSE, FALSE, sizeof(struct unwound_frame)),
        .unwound_numbers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .heaps = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .threads = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .markers = g_array_new(FALSE, FALSE, sizeof(struct marker_origin)),
        .first_marker = COUNT(builder, LIST_MARKERS),
        .failure_markers = g_hash_table_new(NULL, NULL)};
    return reading;
}

static void reading_free(struct reading *reading)
{
    for (uint32_t i = 0; i < reading->modules->len; i++) {
        struct loaded_module *module = &g_array_index(reading->modules, struct loaded_module, i);
        binary_free(module->binary);
        g_free((char *)module->identity.path);
    }
    binary_free(reading->no_binary);
    g_array_unref(reading->modules);
    g_array_unref(reading->probed_modules);
    g_array_unref(reading->counter_owners);
    g_clear_pointer(&reading->namesakes, g_hash_table_unref);
    g_clear_pointer(&reading->local_files, g_hash_table_unref);
    g_clear_pointer(&reading->regions, g_hash_table_unref);
    g_clear_pointer(&reading->carries, g_hash_table_unref);
    g_clear_pointer(&reading->tail_calls, tail_calls_free);
    g_hash_table_unref(reading->names);
    g_hash_table_unref(reading->frame_keys);
    g_hash_table_unref(reading->unwound_numbers);
    g_array_unref(reading->unwound);
    g_free(reading->resolved_stacks);
    g_array_unref(reading->heaps);
    g_array_unref(reading->threads);
    g_array_unref(reading->markers);
    g_hash_table_unref(reading->failure_markers);
    g_clear_error(&reading->error);
    run_free(reading->run);
    g_free(reading);
}

static void choose_totals(struct reading *reading)
{
    const struct load_options *options = reading->builder->options;
    unsigned flags = reading->run->header.flags;
    bool has_events = flags & MEMPROF_HAS_EVENTS;
    bool narrowed = filter_needs_events(&options->filter) || (has_events && options->filter.thread);
    if ((narrowed || options->from_events) && !has_events)
        READING_FAIL(reading, "%s", needs_events(&reading->builder->profile));
    reading->recounted =
        has_events && (narrowed || options->from_events || !(flags & MEMPROF_HAS_TOTALS));
    reading->builder->profile.leaks_checked &= !narrowed;
}

static bool add_run(struct reading *reading, struct chunk_reader *event_reader, GError **error)
{
    static void (*const stages[])(struct reading *) = {
        check_table_limits, read_header,    read_carries, choose_totals,
        read_modules,       read_functions, read_heaps,   read_regions,
        read_tail_calls,    read_paths,     read_calls,   read_threads,
        read_markers,       read_window,    read_times,   read_unused_functions};
    for (size_t i = 0; i < G_N_ELEMENTS(stages) && !reading_failed(reading); i++)
        stages[i](reading);
    if (reading->recounted && !reading_failed(reading))
        recount(reading, event_reader);
    else if (!reading_failed(reading))
        read_totals(reading);
    if (reading->builder->profile.leaks_checked && !reading_failed(reading))
        read_leaks(reading);
    if (!reading_failed(reading))
        read_resident(reading);

    if (reading->builder->refusal)
        return FAIL(error, "%s", reading->builder->refusal);
    if (reading->error) {
        g_propagate_error(error, g_steal_pointer(&reading->error));
        return false;
    }
    return true;
}

static bool add_runs(struct builder *builder, run_visitor *after_run, void *data, GError **error)
{
    struct chunk_reader tables = {0}, events = {0}, trace = {0};
    source_open(&tables.source, &builder->file);
    source_open(&events.source, &builder->file);
    source_open(&trace.source, &builder->file);
    GError *failure = NULL;
    for (struct run *run; !failure && (run = run_read(&tables, &failure));) {
        g_clear_pointer(&builder->reading, reading_free);
        builder->reading = reading_new(builder, run);
        builder->reading->trace_reader = &trace;
        if (add_run(builder->reading, &events, &failure) && after_run)
            after_run(builder->reading, data, &failure);
    }
    builder->lost_last_run = tables.lost_last_run;
    if (tables.lost_last_run)
        builder_say(builder, LIST_PROBLEMS, "The last run in the file has lost its header.");
    source_close(&trace.source);
    source_close(&events.source);
    source_close(&tables.source);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static void sum_times(struct profile *profile)
{
    if (!profile->has_time)
        return;
    g_autofree uint64_t *self = profile_function_sums(profile, 0, METRIC_TIME, false);
    g_autofree uint64_t *total = profile_function_sums(profile, 0, METRIC_TIME, true);
    for (uint32_t i = 0; i < profile->function_count; i++) {
        profile->functions[i].self_time = self[i];
        profile->functions[i].total_time = total[i];
    }
}

static void sum_threads(struct profile *profile)
{
    g_autofree struct share *sums = profile_thread_sums(profile, profile_main_heap(profile));
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        profile->threads[i].allocations = sums[i].allocations;
        profile->threads[i].bytes_allocated = sums[i].bytes_allocated;
    }
    for (uint32_t i = 0; i < profile->share_count; i++)
        profile->threads[profile->shares[i].thread].time += profile->shares[i].time;
}

static bool finish(struct builder *builder, GError **error)
{
    struct profile *profile = &builder->profile;
    if (profile->run_count > 1) {
        for (uint32_t i = 0; i < COUNT(builder, LIST_HEAPS); i++)
            ITEM(builder, LIST_HEAPS, struct heap, i)->timeline_count = 0;
        builder_say(builder, LIST_NOTES,
                    "This is the sum of %u runs; its peak is the sum of their peaks.",
                    profile->run_count);
    }
    settle_unused_functions(builder);
    settle_resident(builder);
    label_functions(builder);
    profile->selection = builder_take_string(builder, describe_selection(builder->options));
    /* A running program moves on between our reading its heaps and its totals. */
    sum_heaps(builder, builder->reading->run->header.state == MEMPROF_RUNNING &&
                           !run_is_damaged(builder->reading->run));
    builder_seal(builder);
    profile->complete = profile->problem_count == 0;
    if (!apply_filter(builder, error))
        return false;
    sum_times(profile);
    sum_threads(profile);
    if (!profile->has_events && !profile->has_spans)
        g_clear_pointer(&builder->reading, reading_free);
    return true;
}

struct profile *profile_load_runs(const char *file, const struct load_options *options,
                                  run_visitor *after_run, void *data, GError **error)
{
    if (!elf_file_check_given(&options->search, error))
        return NULL;
    struct builder *builder = builder_new(file, options);
    if (capture_file_open(&builder->file, file, error) &&
        capture_file_find_writers(&builder->file, error) &&
        add_runs(builder, after_run, data, error) && finish(builder, error)) {
        if (apply_suppressions(builder, error))
            return &builder->profile;
    } else {
        g_prefix_error(error, "%s: ", file);
    }
    profile_free(&builder->profile);
    return NULL;
}

struct profile *profile_load(const char *file, const struct load_options *options, GError **error)
{
    struct profile *profile = profile_load_runs(file, options, NULL, NULL, error);
    if (profile)
        charge_user_code(profile->builder);
    return profile;
}

void profile_free(struct profile *profile)
{
    g_clear_pointer(&profile->builder->reading, reading_free);
    builder_free(profile->builder);
}
