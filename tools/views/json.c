/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "views/json.h"

#include "json-writer.h"
#include "model/groups.h"
#include "model/spans.h"

/* A path of up to USUAL_DEPTH frames is always whole. Deeper ones are whole until they have
   used up the budget, and then keep their innermost frames: else output could be quadratic. */
enum { USUAL_DEPTH = 256, DEEP_FRAME_BUDGET = 4 << 20, FRAMES_KEPT = 4 };

struct writer {
    const struct profile *profile;
    struct json *json;
    char **frames;          /* by location, each rendered once */
    uint32_t *path_numbers; /* each path's place in "paths"; null without that list */
    uint64_t deep_frames_left;
};

static void write_seconds(struct json *json, const char *key, uint64_t nanoseconds)
{
    json_decimal(json, key, nanoseconds, nanoseconds ? 9 : 1);
}

static void write_metrics(struct writer *writer, uint32_t heap, const uint64_t *metrics)
{
    bool was_searched = writer->profile->leaks_checked && heap == 0;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_is_of_any_heap(metric) ||
            (metric_descriptions[metric].source == FROM_LEAK_CHECK && was_searched))
            json_number(writer->json, metric_descriptions[metric].name, metrics[metric]);
}

static void describe_frame(struct json *json, const struct profile *profile, uint32_t index)
{
    const struct location *location = &profile->locations[index];
    json_text(json, "function", profile->functions[location->function].name);
    json_text(json, "file", location->file);
    json_number(json, "line", location->line);
    if (location->inlined)
        json_flag(json, "inlined", true);
}

static void write_frame(struct writer *writer, const char *key, uint32_t location)
{
    if (!writer->frames[location]) {
        g_auto(Json) frame = json_start(NULL, (struct json_style){.readable = true});
        json_open(&frame, NULL, '{');
        describe_frame(&frame, writer->profile, location);
        json_close(&frame, '}');
        writer->frames[location] = g_strdup(frame.pending->str);
    }
    json_rendered(writer->json, key, writer->frames[location]);
}

static void write_frames(struct writer *writer, const char *key, uint32_t node)
{
    const struct node *nodes = writer->profile->nodes;
    uint32_t count = nodes[node].depth;
    if (count > USUAL_DEPTH && count <= writer->deep_frames_left)
        writer->deep_frames_left -= count;
    else if (count > USUAL_DEPTH)
        count = FRAMES_KEPT;
    json_open(writer->json, key, '[');
    for (; count > 0; count--, node = nodes[node].parent)
        write_frame(writer, NULL, nodes[node].location);
    json_close(writer->json, ']');
    if (node != 0)
        json_number(writer->json, "frames_omitted", nodes[node].depth);
}

static void describe_path(struct writer *writer, struct json *json, const struct path *path)
{
    const struct profile *profile = writer->profile;
    json_text(json, "heap", profile->heaps[path->heap].name);
    write_frames(writer, "frames", path->node);
    if (path->allocator)
        json_text(json, "allocator", profile->functions[path->allocator].name);
    if (path->origin)
        write_frame(writer, "origin", path->origin);
    if (path->cut)
        json_flag(json, "cut", true);
    if (*path->tag)
        json_text(json, "tag", path->tag);
}

/* Each of these writes the members of one element of a list. */
typedef void element_writer(struct writer *writer, struct json *json, uint32_t index);
typedef bool element_test(const struct profile *profile, uint32_t index);

static bool census_lists(const struct census *census, uint32_t path)
{
    for (uint32_t i = 0; i < census->holding_count; i++)
        if (census->holdings[i].path == path)
            return true;
    return false;
}

/* A reservation is no block, but may have resident pages. */
static bool has_reservation(const struct profile *profile, uint32_t path)
{
    return !*profile->selection &&
           g_str_equal(profile->heaps[profile->paths[path].heap].name, MEMPROF_MMAP_HEAP) &&
           (census_lists(&profile->resident.at_peak, path) ||
            census_lists(&profile->resident.latest, path));
}

static bool has_blocks(const struct profile *profile, uint32_t path)
{
    const uint64_t *metrics = profile->paths[path].metrics;
    return metrics[METRIC_ALLOCATIONS] || metrics[METRIC_LIVE_BYTES] ||
           metrics[METRIC_PEAK_BYTES] || metrics[METRIC_FREES] || has_reservation(profile, path);
}

static bool has_time(const struct profile *profile, uint32_t path)
{
    return profile->paths[path].metrics[METRIC_TIME] > 0;
}

static bool was_seen(const struct profile *profile, uint32_t index)
{
    const struct function *function = &profile->functions[index];
    return function->calls || function->total_time || (function->probed && index != 0);
}

static void write_inheritance(struct writer *writer, struct json *json, const struct heap *heap)
{
    if (!writer->profile->has_inheritance)
        return;
    json_number(json, "inherited_bytes", heap->inherited.bytes);
    json_number(json, "inherited_bytes_freed", heap->inherited.bytes_freed);
    json_number(json, "inherited_frees", heap->inherited.frees);
}

static void describe_point(struct json *json, const struct timeline_point *point)
{
    write_seconds(json, "seconds", point->time);
    json_number(json, "highest_bytes", point->highest_bytes);
    json_number(json, "last_bytes", point->last_bytes);
}

static void write_history(struct json *json, const struct heap *heap)
{
    json_open(json, "timeline", '[');
    for (uint32_t i = 0; i < heap->timeline_count; i++) {
        json_open(json, NULL, '{');
        describe_point(json, &heap->timeline[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "sizes", '[');
    for (unsigned i = 0; i < PROFILE_SIZE_CLASSES; i++) {
        if (heap->sizes[i] == 0)
            continue;
        json_open(json, NULL, '{');
        json_number(json, "min_bytes", size_class_min(i));
        json_number(json, "max_bytes", size_class_max(i));
        json_number(json, "allocations", heap->sizes[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_heap_threads(const struct profile *profile, struct json *json, uint32_t heap)
{
    g_autofree struct share *sums = profile_thread_sums(profile, heap);
    json_open(json, "threads", '[');
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        if (sums[i].allocations == 0)
            continue;
        json_open(json, NULL, '{');
        json_number(json, "thread", i);
        json_number(json, "allocations", sums[i].allocations);
        json_number(json, "bytes_allocated", sums[i].bytes_allocated);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_heap(struct writer *writer, struct json *json, uint32_t index)
{
    const struct heap *heap = &writer->profile->heaps[index];
    json_text(json, "name", heap->name);
    write_metrics(writer, index, heap->metrics);
    write_inheritance(writer, json, heap);
    write_seconds(json, "peak_seconds", heap->peak_time);
    if (heap->tells_free_bytes) {
        json_number(json, "free_bytes", heap->free_bytes);
        json_number(json, "least_free_bytes", heap->least_free_bytes);
    }
    if (index == 0) /* its own are at the top level */
        return;
    write_heap_threads(writer->profile, json, index);
    write_history(json, heap);
}

static void write_path(struct writer *writer, struct json *json, uint32_t index)
{
    const struct path *path = &writer->profile->paths[index];
    describe_path(writer, json, path);
    json_text(json, "type", *path->type ? path->type : "unknown");
    write_metrics(writer, path->heap, path->metrics);
}

static void write_time_path(struct writer *writer, struct json *json, uint32_t index)
{
    const struct path *path = &writer->profile->paths[index];
    write_seconds(json, "seconds", path->metrics[METRIC_TIME]);
    write_frames(writer, "frames", path->node);
    if (*path->tag)
        json_text(json, "tag", path->tag);
}

static void write_fault(struct writer *writer, struct json *json, uint32_t index)
{
    static const char *const kinds[] = {"", "failed_allocation", "unknown_free", "double_free"};
    const struct fault_record *fault = &writer->profile->faults[index];
    const struct path *path = &writer->profile->paths[fault->path];
    json_text(json, "kind", kinds[path->fault]);
    json_number(json, "count", fault->count);
    json_number(json, "bytes", fault->bytes);
    describe_path(writer, json, path);
}

static void write_timing(struct json *json, const struct timing *timing)
{
    json_open(json, "traced", '{');
    json_number(json, "calls", timing->calls);
    write_seconds(json, "self_seconds", timing_self(timing));
    write_seconds(json, "total_seconds", timing_total(timing));
    write_seconds(json, "min_seconds", timing->shortest);
    write_seconds(json, "p50_seconds", timing_percentile(timing, 50));
    write_seconds(json, "p90_seconds", timing_percentile(timing, 90));
    write_seconds(json, "p99_seconds", timing_percentile(timing, 99));
    write_seconds(json, "max_seconds", timing->longest);
    json_close(json, '}');
}

static void write_function(struct writer *writer, struct json *json, uint32_t index)
{
    const struct function *function = &writer->profile->functions[index];
    json_text(json, "name", function->name);
    json_number(json, "calls", function->calls);
    write_seconds(json, "self_seconds", function->self_time);
    write_seconds(json, "total_seconds", function->total_time);
    json_text(json, "file", function->file);
    json_number(json, "line", function->line);
    json_flag(json, "probed", function->probed);
    if (function->timing)
        write_timing(json, function->timing);
    if (function->symbol != function->name)
        json_text(json, "symbol", function->symbol);
}

static void write_unused(struct writer *writer, struct json *json, uint32_t index)
{
    const struct unused_function *function = &writer->profile->unused_functions[index];
    json_text(json, "name", function->name);
    json_text(json, "file", function->file);
    json_number(json, "line", function->line);
}

static void describe_arc(const struct profile *profile, struct json *json, struct arc arc)
{
    json_text(json, "caller", profile->functions[arc.caller].name);
    json_text(json, "callee", profile->functions[arc.callee].name);
    json_number(json, "calls", arc.calls);
}

static void write_arc(struct writer *writer, struct json *json, uint32_t index)
{
    describe_arc(writer->profile, json, writer->profile->arcs[index]);
}

static void write_call_site(struct writer *writer, struct json *json, uint32_t index)
{
    const struct call_site *site = &writer->profile->call_sites[index];
    describe_arc(writer->profile, json, (struct arc){site->caller, site->callee, site->calls});
    json_text(json, "file", writer->profile->locations[site->location].file);
    json_number(json, "line", writer->profile->locations[site->location].line);
    if (site->library_time)
        write_seconds(json, "seconds", site->library_time);
}

static void write_stack_peak(struct writer *writer, const struct thread *thread)
{
    struct json *json = writer->json;
    json_number(json, "stack_peak_bytes", thread->stack_peak_bytes);
    if (thread->stack_size_bytes) {
        json_number(json, "stack_size_bytes", thread->stack_size_bytes);
        json_number(json, "stack_reserved_bytes", thread->stack_reserved_bytes);
        json_number(json, "stack_headroom_bytes", thread_stack_headroom(thread));
    }
    json_open(json, "stack_peak_frames", '[');
    for (uint32_t i = 0; i < thread->stack_peak_frame_count; i++) {
        json_open(json, NULL, '{');
        describe_frame(json, writer->profile, thread->stack_peak_frames[i].location);
        json_number(json, "bytes", thread->stack_peak_frames[i].bytes);
        if (thread->stack_peak_frames[i].is_unprobed)
            json_flag(json, "without_probes", true);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_thread(struct writer *writer, struct json *json, uint32_t index)
{
    const struct thread *thread = &writer->profile->threads[index];
    json_text(json, "name", thread->name);
    json_text(json, "kind", thread->kind);
    json_number(json, "id", thread->system_id);
    json_number(json, "lives", thread->lives);
    json_flag(json, "ended", thread->ended);
    json_number(json, "allocations", thread->allocations);
    json_number(json, "bytes_allocated", thread->bytes_allocated);
    write_seconds(json, "seconds", thread->time);
    write_stack_peak(writer, thread);
    write_frames(writer, "last_frames", thread->last_node);
    if (thread->last_callee)
        json_text(json, "last_callee", writer->profile->functions[thread->last_callee].name);
}

static void write_holding(struct writer *writer, const struct holding *holding, const char *bytes,
                          const char *blocks)
{
    json_open(writer->json, NULL, '{');
    json_number(writer->json, "path", writer->path_numbers[holding->path]);
    json_number(writer->json, bytes, holding->live_bytes);
    json_number(writer->json, blocks, holding->live_blocks);
    json_close(writer->json, '}');
}

static void write_marker(struct writer *writer, struct json *json, uint32_t index)
{
    const struct marker *marker = &writer->profile->markers[index];
    json_text(json, "name", marker->name);
    json_text(json, "kind", marker_kind_names[marker->kind]);
    write_seconds(json, "seconds", marker->time);
    json_text(json, "thread", writer->profile->threads[marker->thread].name);
    json_number(json, "live_bytes", marker->live_bytes);
    write_frames(writer, "frames", marker->node);
    if (!writer->path_numbers)
        return;
    json_open(json, "holdings", '[');
    for (uint32_t i = 0; i < marker->holding_count; i++)
        write_holding(writer, &marker->holdings[i], "live_bytes", "live_blocks");
    json_close(json, ']');
}

static void write_resident_point(struct writer *writer, struct json *json, uint32_t index)
{
    describe_point(json, &writer->profile->resident.timeline[index]);
}

static void describe_census(struct json *json, const struct census *census)
{
    write_seconds(json, "seconds", census->time);
    json_number(json, "total_bytes", census->total_bytes);
    for (size_t part = 0; part < MEMPROF_PART_COUNT; part++)
        json_number(json, resident_parts[part].name, census->parts[part]);
    json_number(json, "absent_live_bytes", census->absent_bytes);
}

static void write_census(struct writer *writer, struct json *json, uint32_t index)
{
    describe_census(json, &writer->profile->resident.censuses[index]);
}

static void write_census_with_paths(struct writer *writer, const char *key,
                                    const struct census *census)
{
    json_open(writer->json, key, '{');
    describe_census(writer->json, census);
    for (int is_mapping = 0; writer->path_numbers && is_mapping <= 1; is_mapping++) {
        json_open(writer->json, is_mapping ? "mappings" : "pins", '[');
        for (uint32_t i = 0; i < census->holding_count; i++) {
            uint32_t path = census->holdings[i].path;
            if (has_blocks(writer->profile, path) &&
                (writer->profile->paths[path].heap != 0) == is_mapping)
                write_holding(writer, &census->holdings[i], "bytes", "blocks");
        }
        json_close(writer->json, ']');
    }
    json_close(writer->json, '}');
}

static void write_module(struct writer *writer, struct json *json, uint32_t index)
{
    json_text(json, "path", writer->profile->modules[index].path);
    json_text(json, "build_id", writer->profile->modules[index].build_id);
}

/* LISTED may be null, for all. */
static void write_list(struct writer *writer, const char *key, uint32_t count,
                       element_writer *write_element, element_test *listed)
{
    struct json *json = writer->json;
    json_open(json, key, '[');
    for (uint32_t i = 0; i < count && !ferror(json->stream); i++) {
        if (listed && !listed(writer->profile, i))
            continue;
        json_open(json, NULL, '{');
        write_element(writer, json, i);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_resident(struct writer *writer, struct json *json)
{
    const struct resident *resident = &writer->profile->resident;
    json_open(json, "resident", '{');
    json_number(json, "peak_bytes", resident->peak_bytes);
    json_number(json, "end_bytes", resident->latest.total_bytes);
    json_flag(json, "ended", resident->has_ended);
    write_census_with_paths(writer, "at_peak", &resident->at_peak);
    write_census_with_paths(writer, "at_end", &resident->latest);
    write_list(writer, "censuses", resident->census_count, write_census, NULL);
    write_list(writer, "timeline", resident->timeline_count, write_resident_point, NULL);
    json_close(json, '}');
}

static void write_summary(struct writer *writer, struct json *json)
{
    const struct profile *profile = writer->profile;
    json_flag(json, "complete", profile->complete);
    json_texts(json, "problems", profile->problems, profile->problem_count);
    json_texts(json, "notes", profile->notes, profile->note_count);
    json_text(json, "state", profile->state);
    json_text(json, "command", profile->command);
    json_text(json, "target", profile->target);
    json_text(json, "toolchain", profile->toolchain);
    json_number(json, "word_size", profile->word_size);
    json_text(json, "byte_order", profile->big_endian ? "big" : "little");
    json_number(json, "pid", profile->process);
    json_number(json, "parent_pid", profile->parent_process);
    json_number(json, "runs", profile->run_count);
    write_seconds(json, "seconds", profile->duration);
    json_flag(json, "has_events", profile->has_events);
    json_flag(json, "leaks_checked", profile->leaks_checked);
    json_open(json, "heap", '{');
    write_metrics(writer, 0, profile->heaps[0].metrics);
    write_inheritance(writer, json, &profile->heaps[0]);
    json_close(json, '}');
}

void json_report(const struct profile *profile, bool with_paths, FILE *stream)
{
    g_autofree char **frames = g_new0(char *, profile->location_count);
    g_autofree uint32_t *path_numbers = g_new(uint32_t, profile->path_count);
    for (uint32_t i = 0, listed = 0; i < profile->path_count; listed += has_blocks(profile, i++))
        path_numbers[i] = listed;
    g_auto(Json) json = json_start(stream, (struct json_style){.line_depth = 2, .readable = true});
    struct writer writer = {profile, &json, frames, with_paths ? path_numbers : NULL,
                            DEEP_FRAME_BUDGET};
    json_open(&json, NULL, '{');
    write_summary(&writer, &json);
    write_list(&writer, "heaps", profile->heap_count, write_heap, NULL);
    if (resident_is_known(profile, NULL))
        write_resident(&writer, &json);
    if (with_paths) {
        write_list(&writer, "paths", profile->path_count, write_path, has_blocks);
        write_list(&writer, "time_paths", profile->path_count, write_time_path, has_time);
    }
    write_list(&writer, "faults", profile->fault_count, write_fault, NULL);
    write_list(&writer, "functions", profile->function_count, write_function, was_seen);
    write_list(&writer, "unused_functions", profile->unused_function_count, write_unused, NULL);
    write_list(&writer, "arcs", profile->arc_count, write_arc, NULL);
    write_list(&writer, "call_sites", profile->call_site_count, write_call_site, NULL);
    write_list(&writer, "threads", profile->thread_count, write_thread, NULL);
    write_list(&writer, "markers", profile->marker_count, write_marker, NULL);
    write_history(&json, &profile->heaps[profile_main_heap(profile)]);
    write_list(&writer, "modules", profile->module_count, write_module, NULL);
    json_close(&json, '}');
    for (uint32_t i = 0; i < profile->location_count; i++)
        g_free(frames[i]);
}
