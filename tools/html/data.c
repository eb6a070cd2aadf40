/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lists are written as columns of numbers, which a browser parses several times faster than
   objects. Every text is an index into one list of strings. */
#include "config.h"

#include "html/data.h"

#include "bound/report.h"
#include "html/heap-map.h"
#include "html/pruned.h"
#include "json-writer.h"
#include "model/curve.h"
#include "model/diff.h"
#include "model/inlining.h"

#include <inttypes.h>

enum { CURVE_POINTS = 20000 };

struct page {
    struct json *json;
    GHashTable *string_numbers;
    GPtrArray *strings;
    const struct export_job *job;
    const struct pruned *pruned;
    const struct matching *matching; /* of the pruned profiles */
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

#define NUMBERS(key, numbers, count) COLUMN(key, numbers, count, *it)

/* The frame that says that a path was cut is no place in the program. */
static struct path without_stand_in(const struct profile *profile, struct path path)
{
    path.node = path.cut ? profile->nodes[path.node].parent : path.node;
    return path;
}

static uint32_t *sites_by_path(const struct profile *profile)
{
    g_autofree uint32_t *by_location = profile_sites(profile);
    uint32_t *sites = g_new(uint32_t, profile->path_count);
    for (uint32_t i = 0; i < profile->path_count; i++) {
        struct path path = without_stand_in(profile, profile->paths[i]);
        sites[i] = by_location[path_location(profile, &path)];
    }
    return sites;
}

static uint64_t group_string(struct page *page, const struct profile *profile,
                             const struct path *path, enum grouping grouping)
{
    struct path placed = without_stand_in(profile, *path);
    return string(page, path_group(profile, &placed, grouping));
}

static void write_frames(struct page *page, const struct matched *matched)
{
    const struct profile *profile = matched->profile;
    json_open(page->json, "functions", '{');
    NUMBERS("identity", matched->functions, profile->function_count);
    TEXT_FIELD(profile->functions, profile->function_count, label);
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
    NUMBERS("chain", matched->chains, profile->node_count);
    g_autofree uint32_t *run_ends = profile_run_ends(profile, page->job->all_frames);
    NUMBERS("run_end", run_ends, profile->node_count);
    json_close(page->json, '}');
}

/* What both runs of a comparison have. */
static void write_run(struct page *page, const char *key, const struct matched *matched)
{
    const struct profile *profile = matched->profile;
    json_open(page->json, key, '{');
    json_text(page->json, "command", profile->command);
    json_texts(page->json, "problems", profile->problems, profile->problem_count);
    write_frames(page, matched);
    json_open(page->json, "paths", '{');
    FIELD(profile->paths, profile->path_count, node);
    FIELD(profile->paths, profile->path_count, heap);
    FIELD(profile->paths, profile->path_count, allocator);
    FIELD(profile->paths, profile->path_count, origin);
    FIELD(profile->paths, profile->path_count, suppressed);
    g_autofree uint32_t *sites = sites_by_path(profile);
    NUMBERS("site", sites, profile->path_count);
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

/* Each entry is written once, however many threads began there. */
static void write_stack_bounds(struct page *page, const struct stack_report *bounds)
{
    json_open(page->json, "stack_bounds", '[');
    for (guint i = 0; bounds && i < bounds->entries->len; i++) {
        json_open(page->json, NULL, '{');
        if (ENTRY(bounds, i)->thread)
            json_entry_bound(page->json, bounds->program, ENTRY(bounds, i));
        json_close(page->json, '}');
    }
    json_close(page->json, ']');
}

static void write_threads(struct page *page, const struct profile *profile,
                          const struct stack_report *bounds)
{
    json_open(page->json, "threads", '[');
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        json_open(page->json, NULL, '{');
        json_text(page->json, "name", thread->name);
        json_text(page->json, "kind", thread->kind);
        json_number(page->json, "allocations", thread->allocations);
        json_number(page->json, "stack_peak_bytes", thread->stack_peak_bytes);
        const struct entry *entry = bounds ? entry_of_thread(bounds, profile, thread) : NULL;
        json_number(page->json, "stack_bound",
                    entry ? (uint64_t)(entry - ENTRY(bounds, 0)) + 1 : 0);
        json_number(page->json, "stack_size_bytes", thread->stack_size_bytes);
        json_number(page->json, "stack_headroom_bytes", thread_stack_headroom(thread));
        json_number(page->json, "last_node",
                    profile_stops_short(profile) ? page->pruned->nodes[thread->last_node] : 0);
        json_number(page->json, "last_callee", thread->last_callee);
        g_autoptr(GArray) list = thread_stack_rows(thread);
        const struct stack_row *rows = (void *)list->data;
        FIELD(rows, list->len, location);
        FIELD(rows, list->len, frames);
        FIELD(rows, list->len, bytes);
        FIELD(rows, list->len, is_unprobed);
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
        COLUMN("path", marker->holdings, marker->holding_count, page->pruned->paths[it->path]);
        FIELD(marker->holdings, marker->holding_count, live_bytes);
        json_close(page->json, '}');
    }
    json_close(page->json, ']');
}

static void write_census(struct page *page, const char *key, const struct census *census)
{
    json_open(page->json, key, '{');
    json_number(page->json, "time", census->time);
    NUMBERS("parts", census->parts, MEMPROF_PART_COUNT);
    if (key) {
        COLUMN("path", census->holdings, census->holding_count, page->pruned->paths[it->path]);
        FIELD(census->holdings, census->holding_count, live_bytes);
    }
    json_close(page->json, '}');
}

static void write_resident(struct page *page, const struct resident *resident)
{
    json_open(page->json, "resident", '{');
    json_number(page->json, "peak_bytes", resident->peak_bytes);
    json_flag(page->json, "has_ended", resident->has_ended);
    json_open(page->json, "titles", '[');
    for (size_t part = 0; part < MEMPROF_PART_COUNT; part++)
        json_text(page->json, NULL, resident_parts[part].title);
    json_close(page->json, ']');
    write_census(page, "at_peak", &resident->at_peak);
    write_census(page, "latest", &resident->latest);
    json_open(page->json, "censuses", '[');
    for (uint32_t i = 0; i < resident->census_count; i++)
        write_census(page, NULL, &resident->censuses[i]);
    json_close(page->json, ']');
    json_open(page->json, "timeline", '{');
    FIELD(resident->timeline, resident->timeline_count, time);
    FIELD(resident->timeline, resident->timeline_count, highest_bytes);
    json_close(page->json, '}');
    json_close(page->json, '}');
}

static void write_counts(struct page *page, const struct profile *profile)
{
    json_open(page->json, "arcs", '{');
    FIELD(profile->arcs, profile->arc_count, caller);
    FIELD(profile->arcs, profile->arc_count, callee);
    FIELD(profile->arcs, profile->arc_count, calls);
    json_close(page->json, '}');
    json_open(page->json, "faults", '{');
    COLUMN("path", profile->faults, profile->fault_count, page->pruned->paths[it->path]);
    COLUMN("kind", profile->faults, profile->fault_count,
           string(page, fault_names[profile->paths[it->path].fault]));
    FIELD(profile->faults, profile->fault_count, count);
    FIELD(profile->faults, profile->fault_count, bytes);
    json_close(page->json, '}');
}

static void write_groups(struct page *page, const struct profile *profile)
{
    json_open(page->json, "groups", '{');
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        COLUMN(grouping_nouns[grouping], profile->paths, profile->path_count,
               group_string(page, profile, it, grouping));
    json_close(page->json, '}');
    const struct chain *chains = (void *)page->matching->chains->data;
    json_open(page->json, "chains", '{');
    FIELD(chains, page->matching->chains->len, parent);
    FIELD(chains, page->matching->chains->len, function);
    json_close(page->json, '}');
}

static void write_inlinings(struct page *page, const struct profile *profile)
{
    g_autofree uint64_t *times = profile_code_times(profile);
    NUMBERS("code_times", times, profile->function_count);
    g_autoptr(GArray) list = profile_inlinings(profile);
    const struct inlining *inlinings = (void *)list->data;
    json_open(page->json, "inlinings", '{');
    FIELD(inlinings, list->len, function);
    FIELD(inlinings, list->len, host);
    FIELD(inlinings, list->len, location);
    FIELD(inlinings, list->len, time);
    FIELD(inlinings, list->len, is_direct);
    json_close(page->json, '}');
}

/* Takes LIST. A row without a name is written only if it changed. */
static void write_changes(struct page *page, const char *key, GArray *list)
{
    struct change *changes = (void *)list->data;
    uint32_t count = 0;
    for (uint32_t i = 0; i < list->len; i++)
        if (changes[i].name || change_size(&changes[i]) > 0)
            changes[count++] = changes[i];
    json_open(page->json, key, '{');
    COLUMN("old", changes, count, it->values[SIDE_OLD]);
    COLUMN("now", changes, count, it->values[SIDE_NEW]);
    if (count > 0 && changes->name) {
        TEXT_FIELD(changes, count, name);
        COLUMN("unit", changes, count, string(page, unit_names[it->unit]));
    } else {
        COLUMN("is_gone", changes, count, change_side(it) == SIDE_OLD);
        COLUMN("path", changes, count, it->items[change_side(it)]);
    }
    json_close(page->json, '}');
    g_array_unref(list);
}

static void write_heap_changes(struct page *page, const char *heap)
{
    json_open(page->json, NULL, '{');
    json_text(page->json, "heap", heap);
    write_changes(page, "totals", diff_totals(page->matching, heap, true));
    json_open(page->json, "metrics", '{');
    FOR_EACH_RANKED_METRIC (metric) {
        if (!heap_has_metric(heap, metric) || !metric_is_known(page->job->base, metric, NULL) ||
            !metric_is_known(page->job->profile, metric, NULL))
            continue;
        json_open(page->json, metric_descriptions[metric].name, '{');
        write_changes(page, "paths", diff_paths(page->matching, heap, metric));
        write_changes(page, "lines", diff_sites(page->matching, heap, metric));
        json_close(page->json, '}');
    }
    json_close(page->json, '}');
    json_close(page->json, '}');
}

/* The run's heaps come first, so that they keep their numbers. */
static void write_comparison(struct page *page)
{
    const struct profile *profile = page->job->profile, *base = page->job->base;
    write_run(page, "base", &page->matching->sides[SIDE_OLD]);
    write_changes(page, "stack_changes", diff_stacks(page->matching));
    json_open(page->json, "changes", '[');
    for (uint32_t i = 0; i < profile->heap_count; i++)
        write_heap_changes(page, profile->heaps[i].name);
    for (uint32_t i = 0; i < base->heap_count; i++)
        if (profile_heap_named(profile, base->heaps[i].name) == PROFILE_NONE)
            write_heap_changes(page, base->heaps[i].name);
    json_close(page->json, ']');
}

static bool write_curves(struct page *page, const struct profile *profile, GError **error)
{
    g_autoptr(GPtrArray) curves = heap_curves(profile, 0, UINT64_MAX, CURVE_POINTS, error);
    g_autofree uint64_t *sizes = curves ? heap_sizes(profile, error) : NULL;
    json_open(page->json, "curves", '[');
    for (uint32_t i = 0; sizes && i < curves->len; i++) {
        const GArray *curve = curves->pdata[i];
        const struct timeline_point *points = (void *)curve->data;
        json_open(page->json, NULL, '{');
        json_number(page->json, "step", curve_step(profile, profile->duration, CURVE_POINTS));
        FIELD(points, curve->len, time);
        FIELD(points, curve->len, highest_bytes);
        FIELD(points, curve->len, last_bytes);
        const uint64_t *counts = &sizes[(size_t)i * PROFILE_SIZE_CLASSES];
        NUMBERS("sizes", counts, PROFILE_SIZE_CLASSES);
        if (profile->heaps[i].tells_free_bytes)
            json_number(page->json, "least_free_bytes", profile->heaps[i].least_free_bytes);
        json_close(page->json, '}');
    }
    json_close(page->json, ']');
    return sizes != NULL;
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
    FIELD(map->columns, map->column_count, operation);
    FIELD(map->columns, map->column_count, time);
    FIELD(map->columns, map->column_count, live_bytes);
    json_open(page->json, "holders", '[');
    for (uint32_t i = 0; i < map->column_count; i++) {
        json_open(page->json, NULL, '{');
        FIELD(map->columns[i].holders, MAP_HOLDERS, site);
        FIELD(map->columns[i].holders, MAP_HOLDERS, bytes);
        json_close(page->json, '}');
    }
    json_close(page->json, ']');
    g_autofree char *cells = g_base64_encode(map->cells->data, map->cells->len);
    json_text(page->json, "cells", cells);
    json_close(page->json, '}');
}

static bool write_maps(struct page *page, const struct profile *profile, GError **error)
{
    g_autofree uint32_t *sites = sites_by_path(profile);
    struct heap_map *maps = profile->has_events ? heap_maps_new(profile, sites, error) : NULL;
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
    g_autoptr(Pruned) pruned = pruned_new(profile), base = job->base ? pruned_new(job->base) : NULL;
    g_autoptr(Matching) matching = matching_new(base ? &base->profile : NULL, &pruned->profile);
    struct page *page = &(struct page){&json, string_numbers, strings, job, pruned, matching};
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
    json_text(page->json, "selection", profile->selection);
    json_text(page->json, "runtime_function", RUNTIME_FUNCTION);
    json_text(page->json, "runtime_explanation", RUNTIME_EXPLANATION);
    write_run(page, "run", &matching->sides[SIDE_NEW]);
    if (job->base)
        write_comparison(page);
    write_groups(page, &pruned->profile);
    write_inlinings(page, profile);
    write_threads(page, profile, job->bounds);
    write_stack_bounds(page, job->bounds);
    write_markers(page, profile);
    if (resident_is_known(profile, NULL))
        write_resident(page, &profile->resident);
    write_counts(page, profile);
    if (!write_curves(page, profile, error) || !write_maps(page, profile, error))
        return false;
    json_texts(page->json, "strings", (const char *const *)strings->pdata, strings->len);
    json_close(page->json, '}');
    return true;
}
