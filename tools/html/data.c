/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lists are written as columns of numbers, which a browser parses several times faster than
   objects. Every text is an index into one list of strings. */
#include "config.h"

#include "html/data.h"

#include "export/curve.h"
#include "html/heap-map.h"

#include <inttypes.h>

enum { CURVE_POINTS = 20000 };

struct page {
    FILE *stream;
    GHashTable *string_numbers;
    GPtrArray *strings;
    bool needs_comma;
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

/* KEY is null in a list. */
static void begin_value(struct page *page, const char *key)
{
    if (page->needs_comma)
        fputc(',', page->stream);
    if (key)
        fprintf(page->stream, "\n\"%s\":", key);
    page->needs_comma = true;
}

static void open_value(struct page *page, const char *key, char bracket)
{
    begin_value(page, key);
    fputc(bracket, page->stream);
    page->needs_comma = false;
}

static void close_value(struct page *page, char bracket)
{
    fputc(bracket, page->stream);
    page->needs_comma = true;
}

static void number(struct page *page, const char *key, uint64_t value)
{
    begin_value(page, key);
    fprintf(page->stream, "%" PRIu64, value);
}

static void text(struct page *page, const char *key, const char *value)
{
    g_autofree char *quoted = json_quote(value);
    begin_value(page, key);
    fputs(quoted, page->stream);
}

static void texts(struct page *page, const char *key, const char *const *values, uint32_t count)
{
    open_value(page, key, '[');
    for (uint32_t i = 0; i < count; i++)
        text(page, NULL, values[i]);
    close_value(page, ']');
}

/* VALUE is an expression of `it`, which points to each item in turn. */
#define COLUMN(key, items, count, value)                                                           \
    do {                                                                                           \
        open_value(page, key, '[');                                                                \
        for (size_t item = 0; item < (count); item++) {                                            \
            const __typeof__(*(items)) *it = &(items)[item];                                       \
            number(page, NULL, value);                                                             \
        }                                                                                          \
        close_value(page, ']');                                                                    \
    } while (0)
#define FIELD(items, count, field) COLUMN(#field, items, count, it->field)
#define TEXT_FIELD(items, count, field) COLUMN(#field, items, count, string(page, it->field))

static void write_frames(struct page *page, const struct profile *profile)
{
    open_value(page, "functions", '{');
    TEXT_FIELD(profile->functions, profile->function_count, name);
    TEXT_FIELD(profile->functions, profile->function_count, short_name);
    TEXT_FIELD(profile->functions, profile->function_count, file);
    FIELD(profile->functions, profile->function_count, line);
    FIELD(profile->functions, profile->function_count, calls);
    close_value(page, '}');
    open_value(page, "locations", '{');
    FIELD(profile->locations, profile->location_count, function);
    TEXT_FIELD(profile->locations, profile->location_count, file);
    FIELD(profile->locations, profile->location_count, line);
    FIELD(profile->locations, profile->location_count, inlined);
    close_value(page, '}');
    open_value(page, "nodes", '{');
    FIELD(profile->nodes, profile->node_count, parent);
    FIELD(profile->nodes, profile->node_count, location);
    close_value(page, '}');
}

/* What both runs of a comparison have. */
static void write_run(struct page *page, const char *key, const struct profile *profile)
{
    open_value(page, key, '{');
    text(page, "command", profile->command);
    texts(page, "problems", profile->problems, profile->problem_count);
    write_frames(page, profile);
    open_value(page, "paths", '{');
    FIELD(profile->paths, profile->path_count, node);
    FIELD(profile->paths, profile->path_count, heap);
    FIELD(profile->paths, profile->path_count, allocator);
    TEXT_FIELD(profile->paths, profile->path_count, tag);
    TEXT_FIELD(profile->paths, profile->path_count, type);
    close_value(page, '}');
    open_value(page, "metrics", '{');
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_is_known(profile, metric, NULL))
            COLUMN(metric_descriptions[metric].name, profile->paths, profile->path_count,
                   it->metrics[metric]);
    close_value(page, '}');
    open_value(page, "heaps", '{');
    TEXT_FIELD(profile->heaps, profile->heap_count, name);
    FIELD(profile->heaps, profile->heap_count, peak_time);
    COLUMN("peak_bytes", profile->heaps, profile->heap_count, it->metrics[METRIC_PEAK_BYTES]);
    close_value(page, '}');
    close_value(page, '}');
}

static void write_threads(struct page *page, const struct profile *profile)
{
    open_value(page, "threads", '[');
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        open_value(page, NULL, '{');
        text(page, "name", thread->name);
        text(page, "kind", thread->kind);
        number(page, "allocations", thread->allocations);
        number(page, "stack_peak_bytes", thread->stack_peak_bytes);
        FIELD(thread->stack_peak_frames, thread->stack_peak_frame_count, location);
        FIELD(thread->stack_peak_frames, thread->stack_peak_frame_count, bytes);
        close_value(page, '}');
    }
    close_value(page, ']');
}

static void write_markers(struct page *page, const struct profile *profile)
{
    open_value(page, "markers", '[');
    for (uint32_t i = 0; i < profile->marker_count; i++) {
        const struct marker *marker = &profile->markers[i];
        open_value(page, NULL, '{');
        text(page, "name", marker->name);
        text(page, "kind", marker_kind_names[marker->kind]);
        number(page, "time", marker->time);
        FIELD(marker->holdings, marker->holding_count, path);
        FIELD(marker->holdings, marker->holding_count, live_bytes);
        close_value(page, '}');
    }
    close_value(page, ']');
}

static void write_counts(struct page *page, const struct profile *profile)
{
    open_value(page, "arcs", '{');
    FIELD(profile->arcs, profile->arc_count, caller);
    FIELD(profile->arcs, profile->arc_count, callee);
    FIELD(profile->arcs, profile->arc_count, calls);
    close_value(page, '}');
    open_value(page, "faults", '{');
    FIELD(profile->faults, profile->fault_count, path);
    COLUMN("kind", profile->faults, profile->fault_count, profile->paths[it->path].fault);
    FIELD(profile->faults, profile->fault_count, count);
    FIELD(profile->faults, profile->fault_count, bytes);
    close_value(page, '}');
    COLUMN("sizes", profile->sizes, PROFILE_SIZE_CLASSES, *it);
}

static bool write_curves(struct page *page, const struct profile *profile, GError **error)
{
    g_autoptr(GPtrArray) curves = heap_curves(profile, 0, UINT64_MAX, CURVE_POINTS, error);
    open_value(page, "curves", '[');
    for (uint32_t i = 0; curves && i < curves->len; i++) {
        const GArray *curve = curves->pdata[i];
        const struct timeline_point *points = (void *)curve->data;
        open_value(page, NULL, '{');
        number(page, "step", curve_step(profile, profile->duration, CURVE_POINTS));
        FIELD(points, curve->len, time);
        FIELD(points, curve->len, highest_bytes);
        FIELD(points, curve->len, last_bytes);
        close_value(page, '}');
    }
    close_value(page, ']');
    return curves != NULL;
}

static void write_map(struct page *page, const struct heap_map *map)
{
    open_value(page, NULL, '{');
    /* A JavaScript number cannot hold every address. */
    open_value(page, "start", '[');
    for (uint32_t i = 0; i < map->region_count; i++) {
        char address[sizeof "0x0123456789abcdef"];
        g_snprintf(address, sizeof address, "0x%" PRIx64, map->regions[i].start);
        text(page, NULL, address);
    }
    close_value(page, ']');
    FIELD(map->regions, map->region_count, first_row);
    number(page, "rows", map->row_count);
    number(page, "row_bytes", map->row_bytes);
    number(page, "operations", map->operations);
    COLUMN("times", map->times, map->column_count, *it);
    COLUMN("live_bytes", map->live_bytes, map->column_count, *it);
    g_autofree char *counters = g_base64_encode(map->counters->data, map->counters->len);
    text(page, "counters", counters);
    close_value(page, '}');
}

static bool write_maps(struct page *page, const struct profile *profile, GError **error)
{
    struct heap_map *maps = profile->has_events ? heap_maps_new(profile, error) : NULL;
    if (profile->has_events && !maps)
        return false;
    open_value(page, "maps", '[');
    for (uint32_t i = 0; maps && i < profile->heap_count; i++)
        write_map(page, &maps[i]);
    close_value(page, ']');
    heap_maps_free(profile, maps);
    return true;
}

bool write_page_data(FILE *stream, const struct export_job *job, GError **error)
{
    const struct profile *profile = job->profile;
    g_autoptr(GHashTable) string_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    struct page *page = &(struct page){stream, string_numbers, strings, false};
    string(page, "");

    open_value(page, NULL, '{');
    text(page, "creator", PACKAGE_STRING);
    text(page, "target", profile->target);
    text(page, "toolchain", profile->toolchain);
    text(page, "state", profile->state);
    number(page, "runs", profile->run_count);
    number(page, "start_date", profile->start_date);
    number(page, "duration", profile->duration);
    number(page, "has_clock", profile->has_clock);
    texts(page, "notes", profile->notes, profile->note_count);
    write_run(page, "run", profile);
    if (job->base)
        write_run(page, "base", job->base);
    write_threads(page, profile);
    write_markers(page, profile);
    write_counts(page, profile);
    if (!write_curves(page, profile, error) || !write_maps(page, profile, error))
        return false;
    texts(page, "strings", (const char *const *)strings->pdata, strings->len);
    close_value(page, '}');
    return true;
}
