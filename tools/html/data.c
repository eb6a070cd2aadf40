/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lists are written as columns of numbers, which a browser parses several times faster than
   objects. Every text is an index into one list of strings. */
#include "config.h"

#include "html/data.h"

#include "export/curve.h"
#include "html/heap-map.h"
#include "json-writer.h"

#include <inttypes.h>

enum { CURVE_POINTS = 20000 };

struct page {
    struct json *json;
    GHashTable *string_numbers;
    GPtrArray *strings;
};

static uint64_t string(struct page *page, const char *text)
{
    gpointer number;
    if (!g_hash_table_lookup_extended(page->string_numbers, text, NULL, &number)) {
        number = GUINT_TO_POINTER(page->strings->len);
        g_hash_table_insert(page->string_numbers, (gpointer)text, number);
        g_ptr_array_add(page->strings, (gpointer)text);
    }
    return GPOINTER_TO_UINT(number);
}

/* VALUE is an expression of `it`, which points to each item in turn. */
#define COLUMN(key, items, count, value)                                                           \
    do {                                                                                           \
        json_open(page->json, key, '[');                                                           \
        for (size_t item = 0; item < (count); item++) {                                            \
            const __typeof__(*(items)) *it = &(items)[item];                                       \
            json_number(page->json, NULL, value);                                                  \
        }                                                                                          \
        json_close(page->json, ']');                                                               \
    } while (0)
#define FIELD(items, count, field) COLUMN(#field, items, count, it->field)
#define TEXT_FIELD(items, count, field) COLUMN(#field, items, count, string(page, it->field))

static void write_frames(struct page *page, const struct profile *profile)
{
    json_open(page->json, "functions", '{');
    TEXT_FIELD(profile->functions, profile->function_count, name);
    TEXT_FIELD(profile->functions, profile->function_count, short_name);
    TEXT_FIELD(profile->functions, profile->function_count, file);
    FIELD(profile->functions, profile->function_count, line);
    FIELD(profile->functions, profile->function_count, calls);
    json_close(page->json, '}');
    json_open(page->json, "locations", '{');
    FIELD(profile->locations, profile->location_count, function);
    TEXT_FIELD(profile->locations, profile->location_count, file);
    FIELD(profile->locations, profile->location_count, line);
    FIELD(profile->locations, profile->location_count, inlined);
    json_close(page->json, '}');
    json_open(page->json, "nodes", '{');
    FIELD(profile->nodes, profile->node_count, parent);
    FIELD(profile->nodes, profile->node_count, location);
    json_close(page->json, '}');
}

/* What both runs of a comparison have. */
static void write_run(struct page *page, const char *key, const struct profile *profile)
{
    json_open(page->json, key, '{');
    json_text(page->json, "command", profile->command);
    json_texts(page->json, "problems", profile->problems, profile->problem_count);
    write_frames(page, profile);
    json_open(page->json, "paths", '{');
    FIELD(profile->paths, profile->path_count, node);
    FIELD(profile->paths, profile->path_count, heap);
    FIELD(profile->paths, profile->path_count, allocator);
    TEXT_FIELD(profile->paths, profile->path_count, tag);
    TEXT_FIELD(profile->paths, profile->path_count, type);
    json_close(page->json, '}');
    json_open(page->json, "metrics", '{');
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_is_known(profile, metric, NULL))
            COLUMN(metric_descriptions[metric].name, profile->paths, profile->path_count,
                   it->metrics[metric]);
    json_close(page->json, '}');
    json_open(page->json, "heaps", '{');
    TEXT_FIELD(profile->heaps, profile->heap_count, name);
    FIELD(profile->heaps, profile->heap_count, peak_time);
    COLUMN("peak_bytes", profile->heaps, profile->heap_count, it->metrics[METRIC_PEAK_BYTES]);
    json_close(page->json, '}');
    json_close(page->json, '}');
}

static void write_ranked_metrics(struct json *json)
{
    json_open(json, "metrics", '[');
    FOR_EACH_RANKED_METRIC (metric) {
        const struct metric_description *row = &metric_descriptions[metric];
        json_open(json, NULL, '{');
        json_text(json, "key", row->name);
        json_text(json, "title", row->title);
        json_text(json, "meaning", row->meaning);
        json_text(json, "unit", unit_names[row->unit]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_threads(struct page *page, const struct profile *profile)
{
    json_open(page->json, "threads", '[');
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        json_open(page->json, NULL, '{');
        json_text(page->json, "name", thread->name);
        json_text(page->json, "kind", thread->kind);
        json_number(page->json, "allocations", thread->allocations);
        json_number(page->json, "stack_peak_bytes", thread->stack_peak_bytes);
        FIELD(thread->stack_peak_frames, thread->stack_peak_frame_count, location);
        FIELD(thread->stack_peak_frames, thread->stack_peak_frame_count, bytes);
        json_close(page->json, '}');
    }
    json_close(page->json, ']');
}

static void write_markers(struct page *page, const struct profile *profile)
{
    json_open(page->json, "markers", '[');
    for (uint32_t i = 0; i < profile->marker_count; i++) {
        const struct marker *marker = &profile->markers[i];
        json_open(page->json, NULL, '{');
        json_text(page->json, "name", marker->name);
        json_text(page->json, "kind", marker_kind_names[marker->kind]);
        json_number(page->json, "time", marker->time);
        FIELD(marker->holdings, marker->holding_count, path);
        FIELD(marker->holdings, marker->holding_count, live_bytes);
        json_close(page->json, '}');
    }
    json_close(page->json, ']');
}

static void write_counts(struct page *page, const struct profile *profile)
{
    json_open(page->json, "arcs", '{');
    FIELD(profile->arcs, profile->arc_count, caller);
    FIELD(profile->arcs, profile->arc_count, callee);
    FIELD(profile->arcs, profile->arc_count, calls);
    json_close(page->json, '}');
    json_open(page->json, "faults", '{');
    FIELD(profile->faults, profile->fault_count, path);
    COLUMN("kind", profile->faults, profile->fault_count, profile->paths[it->path].fault);
    FIELD(profile->faults, profile->fault_count, count);
    FIELD(profile->faults, profile->fault_count, bytes);
    json_close(page->json, '}');
    COLUMN("sizes", profile->sizes, PROFILE_SIZE_CLASSES, *it);
}

static bool write_curves(struct page *page, const struct profile *profile, GError **error)
{
    g_autoptr(GPtrArray) curves = heap_curves(profile, 0, UINT64_MAX, CURVE_POINTS, error);
    json_open(page->json, "curves", '[');
    for (uint32_t i = 0; curves && i < curves->len; i++) {
        const GArray *curve = curves->pdata[i];
        const struct timeline_point *points = (void *)curve->data;
        json_open(page->json, NULL, '{');
        json_number(page->json, "step", curve_step(profile, profile->duration, CURVE_POINTS));
        FIELD(points, curve->len, time);
        FIELD(points, curve->len, highest_bytes);
        FIELD(points, curve->len, last_bytes);
        json_close(page->json, '}');
    }
    json_close(page->json, ']');
    return curves != NULL;
}

static void write_map(struct page *page, const struct heap_map *map)
{
    json_open(page->json, NULL, '{');
    /* A JavaScript number cannot hold every address. */
    json_open(page->json, "start", '[');
    for (uint32_t i = 0; i < map->region_count; i++) {
        char address[sizeof "0x0123456789abcdef"];
        g_snprintf(address, sizeof address, "0x%" PRIx64, map->regions[i].start);
        json_text(page->json, NULL, address);
    }
    json_close(page->json, ']');
    FIELD(map->regions, map->region_count, first_row);
    json_number(page->json, "rows", map->row_count);
    json_number(page->json, "row_bytes", map->row_bytes);
    json_number(page->json, "operations", map->operations);
    COLUMN("times", map->times, map->column_count, *it);
    COLUMN("live_bytes", map->live_bytes, map->column_count, *it);
    g_autofree char *cells = g_base64_encode(map->cells->data, map->cells->len);
    json_text(page->json, "cells", cells);
    json_close(page->json, '}');
}

static bool write_maps(struct page *page, const struct profile *profile, GError **error)
{
    struct heap_map *maps = profile->has_events ? heap_maps_new(profile, error) : NULL;
    if (profile->has_events && !maps)
        return false;
    json_open(page->json, "maps", '[');
    for (uint32_t i = 0; maps && i < profile->heap_count; i++)
        write_map(page, &maps[i]);
    json_close(page->json, ']');
    heap_maps_free(profile, maps);
    return true;
}

bool write_page_data(FILE *stream, const struct export_job *job, GError **error)
{
    const struct profile *profile = job->profile;
    g_autoptr(GHashTable) string_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    g_auto(Json) json = json_start(stream, (struct json_style){.line_depth = 1});
    struct page *page = &(struct page){&json, string_numbers, strings};
    string(page, "");

    json_open(page->json, NULL, '{');
    json_text(page->json, "creator", PACKAGE_STRING);
    json_text(page->json, "target", profile->target);
    json_text(page->json, "toolchain", profile->toolchain);
    json_text(page->json, "state", profile->state);
    json_number(page->json, "runs", profile->run_count);
    json_number(page->json, "start_date", profile->start_date);
    json_number(page->json, "duration", profile->duration);
    json_number(page->json, "has_clock", profile->has_clock);
    json_texts(page->json, "notes", profile->notes, profile->note_count);
    write_ranked_metrics(page->json);
    write_run(page, "run", profile);
    if (job->base)
        write_run(page, "base", job->base);
    write_threads(page, profile);
    write_markers(page, profile);
    write_counts(page, profile);
    if (!write_curves(page, profile, error) || !write_maps(page, profile, error))
        return false;
    json_texts(page->json, "strings", (const char *const *)strings->pdata, strings->len);
    json_close(page->json, '}');
    return true;
}
