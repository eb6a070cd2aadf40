/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lists are written an element at a time, so memory does not follow the output's size. */
#include "config.h"

#include "views/json.h"

#include "model/spans.h"

#include <json.h>

/* A path of up to USUAL_DEPTH frames is always whole. Deeper ones are whole until they have
   used up the budget, and then keep their innermost frames: else output could be quadratic. */
enum { USUAL_DEPTH = 256, DEEP_FRAME_BUDGET = 4 << 20, FRAMES_KEPT = 4 };

struct writer {
    const struct profile *profile;
    FILE *stream;
    json_object **frames;   /* by location, each rendered once */
    uint32_t *path_numbers; /* each path's place in "paths" */
    uint32_t paths_written;
    uint64_t deep_frames_left;
};

static const char *render(json_object *value)
{
    return json_object_to_json_string_ext(value,
                                          JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
}

static void set(json_object *object, const char *key, json_object *value)
{
    json_object_object_add_ex(object, key, value,
                              JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_ADD_CONSTANT_KEY);
}

static void set_text(json_object *object, const char *key, const char *text)
{
    set(object, key, json_object_new_string(text));
}

static void set_number(json_object *object, const char *key, uint64_t number)
{
    set(object, key, json_object_new_uint64(number));
}

static void set_flag(json_object *object, const char *key, bool flag)
{
    set(object, key, json_object_new_boolean(flag));
}

static void set_seconds(json_object *object, const char *key, uint64_t nanoseconds)
{
    char text[32];
    double seconds = (double)nanoseconds / 1e9;
    g_snprintf(text, sizeof text, nanoseconds ? "%.9f" : "%.1f", seconds);
    set(object, key, json_object_new_double_s(seconds, text));
}

static void set_metrics(json_object *object, const struct profile *profile, const uint64_t *metrics)
{
    enum metric last = profile->leaks_checked ? METRIC_INDIRECTLY_LOST_BLOCKS : METRIC_TEMPORARIES;
    for (enum metric metric = 0; metric <= last; metric++)
        set_number(object, metric_descriptions[metric].name, metrics[metric]);
}

static json_object *new_frame(const struct profile *profile, uint32_t index)
{
    const struct location *location = &profile->locations[index];
    json_object *frame = json_object_new_object();
    set_text(frame, "function", profile->functions[location->function].name);
    set_text(frame, "file", location->file);
    set_number(frame, "line", location->line);
    if (location->inlined)
        set_flag(frame, "inlined", true);
    return frame;
}

static json_object *shared_frame(struct writer *writer, uint32_t location)
{
    json_object **frame = &writer->frames[location];
    if (!*frame) {
        *frame = new_frame(writer->profile, location);
        json_object_set_serializer(*frame, json_object_userdata_to_json_string,
                                   strdup(render(*frame)), json_object_free_userdata);
    }
    return json_object_get(*frame);
}

static void set_frames(struct writer *writer, json_object *object, const char *key, uint32_t node)
{
    const struct node *nodes = writer->profile->nodes;
    uint32_t count = nodes[node].depth;
    if (count > USUAL_DEPTH && count <= writer->deep_frames_left)
        writer->deep_frames_left -= count;
    else if (count > USUAL_DEPTH)
        count = FRAMES_KEPT;
    json_object *frames = json_object_new_array_ext((int)count + 1);
    for (; count > 0; count--, node = nodes[node].parent)
        json_object_array_add(frames, shared_frame(writer, nodes[node].location));
    set(object, key, frames);
    if (node != 0)
        set_number(object, "frames_omitted", nodes[node].depth);
}

static void describe_path(struct writer *writer, json_object *object, const struct path *path)
{
    const struct profile *profile = writer->profile;
    set_text(object, "heap", profile->heaps[path->heap].name);
    set_frames(writer, object, "frames", path->node);
    if (path->allocator)
        set_text(object, "allocator", profile->functions[path->allocator].name);
    if (path->origin)
        set(object, "origin", shared_frame(writer, path->origin));
    if (path->cut)
        set_flag(object, "cut", true);
    if (*path->tag)
        set_text(object, "tag", path->tag);
}

/* Each of these fills in one element of a list, or returns false to leave it out. */
typedef bool element_writer(struct writer *writer, json_object *object, uint32_t index);

static bool write_heap(struct writer *writer, json_object *object, uint32_t index)
{
    const struct heap *heap = &writer->profile->heaps[index];
    set_text(object, "name", heap->name);
    set_metrics(object, writer->profile, heap->metrics);
    set_seconds(object, "peak_seconds", heap->peak_time);
    return true;
}

static bool write_path(struct writer *writer, json_object *object, uint32_t index)
{
    const struct path *path = &writer->profile->paths[index];
    writer->path_numbers[index] = writer->paths_written;
    if (!path->metrics[METRIC_ALLOCATIONS] && !path->metrics[METRIC_LIVE_BYTES] &&
        !path->metrics[METRIC_PEAK_BYTES] && !path->metrics[METRIC_FREES])
        return false;
    writer->paths_written++;
    describe_path(writer, object, path);
    set_text(object, "type", *path->type ? path->type : "unknown");
    set_metrics(object, writer->profile, path->metrics);
    return true;
}

static bool write_time_path(struct writer *writer, json_object *object, uint32_t index)
{
    const struct path *path = &writer->profile->paths[index];
    if (!path->metrics[METRIC_TIME])
        return false;
    set_seconds(object, "seconds", path->metrics[METRIC_TIME]);
    set_frames(writer, object, "frames", path->node);
    if (*path->tag)
        set_text(object, "tag", path->tag);
    return true;
}

static bool write_fault(struct writer *writer, json_object *object, uint32_t index)
{
    static const char *const kinds[] = {"", "failed_allocation", "unknown_free", "double_free"};
    const struct fault_record *fault = &writer->profile->faults[index];
    const struct path *path = &writer->profile->paths[fault->path];
    set_text(object, "kind", kinds[path->fault]);
    set_number(object, "count", fault->count);
    set_number(object, "bytes", fault->bytes);
    describe_path(writer, object, path);
    return true;
}

static void set_timing(json_object *object, const struct timing *timing)
{
    json_object *traced = json_object_new_object();
    set_number(traced, "calls", timing->calls);
    set_seconds(traced, "self_seconds", timing_self(timing));
    set_seconds(traced, "total_seconds", timing_total(timing));
    set_seconds(traced, "min_seconds", timing->shortest);
    set_seconds(traced, "p50_seconds", timing_percentile(timing, 50));
    set_seconds(traced, "p90_seconds", timing_percentile(timing, 90));
    set_seconds(traced, "p99_seconds", timing_percentile(timing, 99));
    set_seconds(traced, "max_seconds", timing->longest);
    json_object_object_add(object, "traced", traced);
}

static bool write_function(struct writer *writer, json_object *object, uint32_t index)
{
    const struct function *function = &writer->profile->functions[index];
    if (!function->calls && !function->total_time && (!function->probed || index == 0))
        return false;
    set_text(object, "name", function->name);
    set_number(object, "calls", function->calls);
    set_seconds(object, "self_seconds", function->self_time);
    set_seconds(object, "total_seconds", function->total_time);
    set_text(object, "file", function->file);
    set_number(object, "line", function->line);
    set_flag(object, "probed", function->probed);
    if (function->timing)
        set_timing(object, function->timing);
    if (function->symbol != function->name)
        set_text(object, "symbol", function->symbol);
    return true;
}

static bool write_unused(struct writer *writer, json_object *object, uint32_t index)
{
    const struct unused_function *function = &writer->profile->unused_functions[index];
    set_text(object, "name", function->name);
    set_text(object, "file", function->file);
    set_number(object, "line", function->line);
    return true;
}

static void set_arc(const struct profile *profile, json_object *object, struct arc arc)
{
    set_text(object, "caller", profile->functions[arc.caller].name);
    set_text(object, "callee", profile->functions[arc.callee].name);
    set_number(object, "calls", arc.calls);
}

static bool write_arc(struct writer *writer, json_object *object, uint32_t index)
{
    set_arc(writer->profile, object, writer->profile->arcs[index]);
    return true;
}

static bool write_call_site(struct writer *writer, json_object *object, uint32_t index)
{
    const struct call_site *site = &writer->profile->call_sites[index];
    set_arc(writer->profile, object, (struct arc){site->caller, site->callee, site->calls});
    set_text(object, "file", writer->profile->locations[site->location].file);
    set_number(object, "line", writer->profile->locations[site->location].line);
    if (site->library_time)
        set_seconds(object, "seconds", site->library_time);
    return true;
}

/* Rendered at once: a million live objects would take gigabytes. */
static json_object *stack_frames(const struct profile *profile, const struct thread *thread)
{
    GString *text = g_string_new("[");
    for (uint32_t i = 0; i < thread->stack_peak_frame_count; i++) {
        json_object *frame = new_frame(profile, thread->stack_peak_frames[i].location);
        set_number(frame, "bytes", thread->stack_peak_frames[i].bytes);
        g_string_append(g_string_append(text, i ? ", " : " "), render(frame));
        json_object_put(frame);
    }
    json_object *frames = json_object_new_array();
    json_object_set_serializer(frames, json_object_userdata_to_json_string,
                               g_string_free(g_string_append(text, " ]"), FALSE),
                               json_object_free_userdata);
    return frames;
}

static bool write_thread(struct writer *writer, json_object *object, uint32_t index)
{
    const struct thread *thread = &writer->profile->threads[index];
    set_text(object, "name", thread->name);
    set_text(object, "kind", thread->kind);
    set_number(object, "id", thread->system_id);
    set_number(object, "lives", thread->lives);
    set_flag(object, "ended", thread->ended);
    set_number(object, "allocations", thread->allocations);
    set_number(object, "bytes_allocated", thread->bytes_allocated);
    set_seconds(object, "seconds", thread->time);
    set_number(object, "stack_peak_bytes", thread->stack_peak_bytes);
    set(object, "stack_peak_frames", stack_frames(writer->profile, thread));
    set_frames(writer, object, "last_frames", thread->last_node);
    if (thread->last_callee)
        set_text(object, "last_callee", writer->profile->functions[thread->last_callee].name);
    return true;
}

static bool write_marker(struct writer *writer, json_object *object, uint32_t index)
{
    const struct marker *marker = &writer->profile->markers[index];
    set_text(object, "name", marker->name);
    set_text(object, "kind", marker_kind_names[marker->kind]);
    set_seconds(object, "seconds", marker->time);
    set_text(object, "thread", writer->profile->threads[marker->thread].name);
    set_number(object, "live_bytes", marker->live_bytes);
    set_frames(writer, object, "frames", marker->node);
    json_object *holdings = json_object_new_array();
    for (uint32_t i = 0; i < marker->holding_count; i++) {
        json_object *holding = json_object_new_object();
        set_number(holding, "path", writer->path_numbers[marker->holdings[i].path]);
        set_number(holding, "live_bytes", marker->holdings[i].live_bytes);
        set_number(holding, "live_blocks", marker->holdings[i].live_blocks);
        json_object_array_add(holdings, holding);
    }
    set(object, "holdings", holdings);
    return true;
}

static bool write_point(struct writer *writer, json_object *object, uint32_t index)
{
    const struct timeline_point *point = &writer->profile->timeline[index];
    set_seconds(object, "seconds", point->time);
    set_number(object, "highest_bytes", point->highest_bytes);
    set_number(object, "last_bytes", point->last_bytes);
    return true;
}

static bool write_size_class(struct writer *writer, json_object *object, uint32_t index)
{
    set_number(object, "min_bytes", size_class_min(index));
    set_number(object, "max_bytes", size_class_max(index));
    set_number(object, "allocations", writer->profile->sizes[index]);
    return writer->profile->sizes[index] > 0;
}

static bool write_module(struct writer *writer, json_object *object, uint32_t index)
{
    set_text(object, "path", writer->profile->modules[index].path);
    set_text(object, "build_id", writer->profile->modules[index].build_id);
    return true;
}

static void write_list(struct writer *writer, const char *key, uint32_t count,
                       element_writer *write_element)
{
    fprintf(writer->stream, ",\n  \"%s\": [", key);
    const char *separator = "\n    ";
    for (uint32_t i = 0; i < count && !ferror(writer->stream); i++) {
        json_object *object = json_object_new_object();
        if (write_element(writer, object, i)) {
            fputs(separator, writer->stream);
            fputs(render(object), writer->stream);
            separator = ",\n    ";
        }
        json_object_put(object);
    }
    fputs(*separator == ',' ? "\n  ]" : "]", writer->stream);
}

static json_object *sentences(const char *const *texts, uint32_t count)
{
    json_object *list = json_object_new_array();
    for (uint32_t i = 0; i < count; i++)
        json_object_array_add(list, json_object_new_string(texts[i]));
    return list;
}

static void write_summary(const struct profile *profile, FILE *stream)
{
    json_object *summary = json_object_new_object(), *heap = json_object_new_object();
    set_flag(summary, "complete", profile->complete);
    set(summary, "problems", sentences(profile->problems, profile->problem_count));
    set(summary, "notes", sentences(profile->notes, profile->note_count));
    set_text(summary, "state", profile->state);
    set_text(summary, "command", profile->command);
    set_text(summary, "target", profile->target);
    set_text(summary, "toolchain", profile->toolchain);
    set_number(summary, "word_size", profile->word_size);
    set_text(summary, "byte_order", profile->big_endian ? "big" : "little");
    set_number(summary, "pid", profile->process);
    set_number(summary, "parent_pid", profile->parent_process);
    set_number(summary, "runs", profile->run_count);
    set_seconds(summary, "seconds", profile->duration);
    set_flag(summary, "has_events", profile->has_events);
    set_flag(summary, "leaks_checked", profile->leaks_checked);
    set_metrics(heap, profile, profile->heaps[0].metrics);
    set(summary, "heap", heap);
    const char *separator = "{\n";
    json_object_iter member;
    json_object_object_foreachC(summary, member)
    {
        fprintf(stream, "%s  \"%s\": %s", separator, member.key, render(member.val));
        separator = ",\n";
    }
    json_object_put(summary);
}

void json_report(const struct profile *profile, FILE *stream)
{
    g_autofree json_object **frames = g_new0(json_object *, profile->location_count);
    g_autofree uint32_t *path_numbers = g_new0(uint32_t, profile->path_count);
    struct writer writer = {profile, stream, frames, path_numbers, 0, DEEP_FRAME_BUDGET};
    write_summary(profile, stream);
    write_list(&writer, "heaps", profile->heap_count, write_heap);
    write_list(&writer, "paths", profile->path_count, write_path);
    write_list(&writer, "time_paths", profile->path_count, write_time_path);
    write_list(&writer, "faults", profile->fault_count, write_fault);
    write_list(&writer, "functions", profile->function_count, write_function);
    write_list(&writer, "unused_functions", profile->unused_function_count, write_unused);
    write_list(&writer, "arcs", profile->arc_count, write_arc);
    write_list(&writer, "call_sites", profile->call_site_count, write_call_site);
    write_list(&writer, "threads", profile->thread_count, write_thread);
    write_list(&writer, "markers", profile->marker_count, write_marker);
    write_list(&writer, "timeline", profile->timeline_count, write_point);
    write_list(&writer, "sizes", PROFILE_SIZE_CLASSES, write_size_class);
    write_list(&writer, "modules", profile->module_count, write_module);
    fputs("\n}\n", stream);
    for (uint32_t i = 0; i < profile->location_count; i++)
        json_object_put(frames[i]);
}
