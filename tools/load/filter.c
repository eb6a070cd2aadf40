/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Narrows a profile to the blocks that the user asked about. */
#include "config.h"

#include "load/reading.h"
#include "units.h"

#include <inttypes.h>

bool filter_needs_events(const struct filter *filter)
{
    return filter->from || filter->until || filter->min_size || filter->max_size;
}

char *describe_selection(const struct load_options *options)
{
    const struct filter *filter = &options->filter;
    const char *const texts[][2] = {{"function", filter->function}, {"tag", filter->tag},
                                    {"heap", filter->heap},         {"thread", filter->thread},
                                    {"from", filter->from},         {"until", filter->until}};
    GString *text = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i][1])
            g_string_append_printf(text, " --%s %s", texts[i][0], texts[i][1]);
    if (filter->min_size)
        g_string_append_printf(text, " --min-size %" PRIu64, filter->min_size);
    if (filter->max_size)
        g_string_append_printf(text, " --max-size %" PRIu64, filter->max_size);
    for (const GSList *file = options->suppression_files; file; file = file->next)
        g_string_append_printf(text, " --suppressions %s", base_name(file->data));
    return g_strchug(g_string_free(text, FALSE));
}

static bool matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || g_pattern_match_simple(glob, name);
}

bool function_matches(const struct function *function, const char *glob)
{
    return matches(glob, function->short_name) || matches(glob, function->name) ||
           matches(glob, function->symbol);
}

bool thread_matches(const struct thread *thread, const char *glob)
{
    guint64 id;
    return !glob || matches(glob, thread->name) ||
           (g_ascii_string_to_unsigned(glob, 10, 0, UINT32_MAX, &id, NULL) &&
            id == thread->system_id);
}

uint32_t find_marker(const struct marker *markers, uint32_t count, const char *name, bool last)
{
    uint32_t found = PROFILE_NONE;
    for (uint32_t i = 0; i < count && (last || found == PROFILE_NONE); i++)
        if (strcmp(markers[i].name, name) == 0)
            found = i;
    uint64_t number;
    if (found == PROFILE_NONE && *name == '#' && parse_quantity(name + 1, UNIT_COUNT, &number) &&
        number - 1 < count)
        found = (uint32_t)(number - 1);
    return found;
}

bool parse_moment(const struct marker *markers, uint32_t count, const char *text, bool last,
                  struct moment *moment, GError **error)
{
    *moment = (struct moment){last ? UINT64_MAX : 0, PROFILE_NONE};
    if (text)
        moment->marker = find_marker(markers, count, text, last);
    if (moment->marker != PROFILE_NONE && markers[moment->marker].is_external) {
        *moment = (struct moment){markers[moment->marker].time, PROFILE_NONE};
        return true;
    }
    return !text || moment->marker != PROFILE_NONE ||
           parse_quantity(text, UNIT_NANOSECONDS, &moment->time) ||
           FAIL(error, "'%s' is neither a marker nor a time such as 1.5s or 20ms", text);
}

static uint64_t time_of(const struct marker *markers, struct moment moment)
{
    return moment.marker == PROFILE_NONE ? moment.time : markers[moment.marker].time;
}

void read_window(struct reading *reading)
{
    const struct filter *filter = &reading->builder->options->filter;
    const GArray *list = reading->builder->lists[LIST_MARKERS].items;
    const struct marker *markers = (void *)list->data;
    if (parse_moment(markers, list->len, filter->from, false, &reading->from, &reading->error) &&
        parse_moment(markers, list->len, filter->until, true, &reading->until, &reading->error) &&
        time_of(markers, reading->from) > time_of(markers, reading->until))
        READING_FAIL(reading, "--from %s comes after --until %s", filter->from, filter->until);
}

static bool has_tag(const char *glob, const char *tags)
{
    if (!*tags)
        return false;
    g_auto(GStrv) parts = g_strsplit(tags, "/", -1);
    for (char **part = parts; *part; part++)
        if (matches(glob, *part))
            return true;
    return matches(glob, tags);
}

/* Each of these clears WANTED for the paths that fail its test, and returns whether
   the profile has anything of that name at all. */

static bool want_function(const struct profile *profile, const char *glob, bool *wanted)
{
    bool exists = false;
    g_autofree bool *functions = g_new(bool, profile->function_count);
    for (uint32_t i = 0; i < profile->function_count; i++)
        exists |= functions[i] = i > 0 && function_matches(&profile->functions[i], glob);
    g_autofree bool *nodes = g_new0(bool, profile->node_count);
    for (uint32_t i = 1; i < profile->node_count; i++)
        nodes[i] = nodes[profile->nodes[i].parent] ||
                   functions[profile_node_location(profile, i)->function];
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const struct path *path = &profile->paths[i];
        wanted[i] &= nodes[path->node] || functions[path->allocator] ||
                     functions[profile->locations[path->origin].function];
    }
    return exists;
}

static bool want_tag(const struct profile *profile, const char *glob, bool *wanted)
{
    bool exists = false;
    for (uint32_t i = 0; i < profile->path_count; i++) {
        bool tagged = has_tag(glob, profile->paths[i].tag);
        exists |= tagged;
        wanted[i] &= tagged;
    }
    return exists;
}

static bool want_heap(const struct profile *profile, const char *glob, bool *wanted)
{
    bool exists = false;
    g_autofree bool *heaps = g_new(bool, profile->heap_count);
    for (uint32_t i = 0; i < profile->heap_count; i++)
        exists |= heaps[i] = matches(glob, profile->heaps[i].name);
    for (uint32_t i = 0; i < profile->path_count; i++)
        wanted[i] &= heaps[profile->paths[i].heap];
    return exists;
}

static bool want_thread(struct profile *profile, const struct filter *filter, bool *wanted)
{
    bool exists = false;
    g_autofree bool *threads = g_new(bool, profile->thread_count);
    for (uint32_t i = 0; i < profile->thread_count; i++)
        exists |= threads[i] = thread_matches(&profile->threads[i], filter->thread);
    g_autofree uint64_t *allocations = g_new0(uint64_t, profile->path_count);
    for (uint32_t i = 0; i < profile->share_count; i++)
        if (threads[profile->shares[i].thread])
            allocations[profile->shares[i].path] +=
                profile->shares[i].allocations + (profile->shares[i].time > 0);
    for (uint32_t i = 0; i < profile->path_count; i++)
        wanted[i] &= allocations[i] > 0 || profile->paths[i].fault != FAULT_NONE;
    return exists;
}

/* Totals do not say whose blocks are live on a path where several threads allocate. */
static void drop_other_threads(struct profile *profile, const char *glob, const bool *wanted)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->share_count; i++) {
        const struct share *share = &profile->shares[i];
        if (thread_matches(&profile->threads[share->thread], glob)) {
            profile->shares[kept++] = *share;
        } else if (wanted[share->path]) {
            uint64_t *metrics = profile->paths[share->path].metrics;
            metrics[METRIC_ALLOCATIONS] -= share->allocations;
            metrics[METRIC_BYTES_ALLOCATED] -= share->bytes_allocated;
            metrics[METRIC_TIME] -= share->time;
            profile->allocations_only |= share->allocations > 0 || share->time == 0;
        }
    }
    profile->share_count = kept;
}

#define KEEP_WANTED(array, count)                                                                  \
    do {                                                                                           \
        uint32_t kept = 0;                                                                         \
        for (uint32_t item = 0; item < (count); item++)                                            \
            if (wanted[(array)[item].path])                                                        \
                (array)[kept++] = (array)[item];                                                   \
        (count) = kept;                                                                            \
    } while (0)

static void drop_unwanted(struct profile *profile, const bool *wanted)
{
    for (uint32_t i = 0; i < profile->path_count; i++)
        if (!wanted[i])
            memset(profile->paths[i].metrics, 0, sizeof profile->paths[i].metrics);
    KEEP_WANTED(profile->shares, profile->share_count);
    KEEP_WANTED(profile->faults, profile->fault_count);
    for (uint32_t i = 0; i < profile->marker_count; i++)
        KEEP_WANTED(profile->markers[i].holdings, profile->markers[i].holding_count);
    KEEP_WANTED(profile->resident.at_peak.holdings, profile->resident.at_peak.holding_count);
    KEEP_WANTED(profile->resident.latest.holdings, profile->resident.latest.holding_count);
    sum_heaps(profile->builder, true);
}

bool apply_filter(struct builder *builder, GError **error)
{
    struct profile *profile = &builder->profile;
    const struct filter *filter = &builder->options->filter;
    if (!filter->function && !filter->tag && !filter->heap && !filter->thread)
        return true;
    bool *wanted = builder->wanted_paths = g_new(bool, profile->path_count);
    memset(wanted, true, profile->path_count);
    if (filter->function && !want_function(profile, filter->function, wanted))
        return profile->lacks_sites || builder->reading->binaries_missing
                   ? FAIL(error, "no function matches '%s': " NEEDS_BINARY, filter->function)
                   : FAIL(error, "no function matches '%s'", filter->function);
    if (filter->tag && !want_tag(profile, filter->tag, wanted))
        return FAIL(error, "no tag matches '%s'", filter->tag);
    if (filter->heap && !want_heap(profile, filter->heap, wanted))
        return FAIL(error, "no heap matches '%s'", filter->heap);
    if (filter->thread && !want_thread(profile, filter, wanted))
        return FAIL(error, "no thread matches '%s'", filter->thread);
    if (filter->thread)
        drop_other_threads(profile, filter->thread, wanted);
    g_autofree uint64_t *allocations = g_new(uint64_t, profile->heap_count);
    for (uint32_t i = 0; i < profile->heap_count; i++)
        allocations[i] = profile->heaps[i].metrics[METRIC_ALLOCATIONS];
    drop_unwanted(profile, wanted);
    if (profile->allocations_only && !builder->options->accepts_allocations_only)
        return metric_is_known(profile, METRIC_PEAK_BYTES, error);
    bool is_stale = false;
    for (uint32_t i = 0; i < profile->heap_count; i++) {
        uint64_t left = profile->heaps[i].metrics[METRIC_ALLOCATIONS];
        if (left != allocations[i]) {
            heap_forget_history(&profile->heaps[i]);
            is_stale |= left > 0 || i == 0;
        }
    }
    return !is_stale || !profile->has_events || recount_history(builder, error);
}
