/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tables of heap totals by function, line, file, module, type, tag, heap and thread. */
#include "config.h"

#include "model/groups.h"
#include "model/numbering.h"
#include "views/view.h"

#include <string.h>
#include <sys/stat.h>

enum { COLUMN_WIDTH = 11, NAME_WIDTH = 30, KINDS_SHOWN = 3, LARGEST_SOURCE = 32 << 20 };

struct group {
    const char *name;
    uint32_t location; /* that stands for it, in the table of lines */
    GArray *paths;     /* of that line, ranked */
    uint64_t metrics[METRIC_COUNT];
};

/* The metric that ranks the rows, then as many of the usual ones as fit. */
static unsigned choose_columns(const struct view *view, enum metric *columns)
{
    unsigned count = 0;
    columns[count++] = view->metric;
    FOR_EACH_RANKED_METRIC (metric)
        if (metric != view->metric && metric_is_of_any_heap(metric) &&
            metric_is_known(view->profile, metric, NULL) &&
            (count + 1) * (COLUMN_WIDTH + 1) + NAME_WIDTH <= view->terminal->width)
            columns[count++] = metric;
    return count;
}

static void show_source(struct view *view, GHashTable *sources, const struct location *location)
{
    char **lines;
    if (!g_hash_table_lookup_extended(sources, location->file, NULL, (gpointer *)&lines)) {
        struct stat status;
        g_autofree char *text = NULL;
        if (stat(location->file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
            status.st_size <= LARGEST_SOURCE)
            g_file_get_contents(location->file, &text, NULL, NULL);
        lines = g_strsplit_set(text ? text : "", "\n", -1);
        g_hash_table_insert(sources, (gpointer)location->file, lines);
    }
    if (location->line == 0 || location->line > g_strv_length(lines))
        return;
    char *line = g_strstrip(g_strdelimit(lines[location->line - 1], "\t", ' '));
    put(view->terminal, STYLE_DIM, "%*s| %s", COLUMN_WIDTH + 2, "", line);
    end_line(view->terminal);
}

/* Ends a line's row with the calls and types of its paths: beside it, as far as they fit. */
static void show_kinds(struct view *view, GArray *paths)
{
    struct terminal *terminal = view->terminal;
    g_autoptr(GPtrArray) kinds = g_ptr_array_new_with_free_func(g_free);
    ranking_sort(paths, 0);
    for (uint32_t i = 0; i < paths->len && kinds->len < KINDS_SHOWN; i++) {
        g_autofree char *kind =
            describe_blocks(view->profile, &view->profile->paths[RANKED(paths, i).index]);
        if (!*kind || g_ptr_array_find_with_equal_func(kinds, kind, g_str_equal, NULL))
            continue;
        if (kinds->len > 0 || terminal->column + 2 + text_width(kind) > terminal->width) {
            end_line(terminal);
            put(terminal, STYLE_PLAIN, "%*s", COLUMN_WIDTH, "");
        }
        put(terminal, STYLE_PLAIN, "  ");
        put_name(terminal, STYLE_DIM, kind, 0);
        g_ptr_array_add(kinds, g_steal_pointer(&kind));
    }
    end_line(terminal);
}

static void show_groups(struct view *view, const GArray *groups, const char *noun)
{
    struct terminal *terminal = view->terminal;
    enum metric columns[METRIC_COUNT];
    unsigned column_count = choose_columns(view, columns);
    for (unsigned i = 0; i < column_count; i++)
        put(terminal, STYLE_DIM, "%*s ", COLUMN_WIDTH, metric_descriptions[columns[i]].title);
    put(terminal, STYLE_DIM, " %s", noun);
    end_line(terminal);

    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < groups->len; i++) {
        const uint64_t *metrics = g_array_index(groups, struct group, i).metrics;
        if (metrics[view->metric] || metrics[METRIC_ALLOCATIONS])
            g_array_append_val(ranking, ((struct ranked){i, metrics[view->metric]}));
    }
    g_autoptr(GHashTable) sources =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
    uint32_t shown = ranking_sort(ranking, view->top);
    for (uint32_t row = 0; row < shown; row++) {
        const struct group *group =
            &g_array_index(groups, struct group, RANKED(ranking, row).index);
        for (unsigned i = 0; i < column_count; i++)
            put(terminal, i ? STYLE_PLAIN : STYLE_FIGURE, "%*s ", COLUMN_WIDTH,
                format_quantity(group->metrics[columns[i]], metric_descriptions[columns[i]].unit)
                    .text);
        put(terminal, STYLE_PLAIN, " ");
        if (group->name) {
            put_name(terminal, STYLE_PLAIN, group->name, 0);
            end_line(terminal);
        } else {
            put_location(view, group->location);
            show_kinds(view, group->paths);
            show_source(view, sources, &view->profile->locations[group->location]);
        }
    }
    if (shown < ranking->len)
        paragraph(terminal, STYLE_DIM, "%*s more", COLUMN_WIDTH, NUMBER(ranking->len - shown));
}

static GArray *groups_new(uint32_t count)
{
    return g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct group)), count);
}

static void add_metrics(struct group *group, const uint64_t *metrics)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        group->metrics[metric] += metrics[metric];
}

static void show_by_name(struct view *view, enum grouping grouping)
{
    const struct profile *profile = view->profile;
    g_autoptr(GArray) groups = groups_new(0);
    g_autoptr(Numbering) numbers = numbering_new();
    for (const struct path *path = profile->paths; path < profile->paths + profile->path_count;
         path++) {
        if (path->heap != view->heap)
            continue;
        const char *name = path_group(profile, path, grouping);
        uint32_t number = number_of_string(numbers, name, NULL);
        if (number == groups->len)
            g_array_append_val(groups, ((struct group){.name = name}));
        add_metrics(&g_array_index(groups, struct group, number), path->metrics);
    }
    heap_heading(view, "By %s", grouping_nouns[grouping]);
    show_groups(view, groups, grouping_nouns[grouping]);
}

void view_files(struct view *view)
{
    show_by_name(view, BY_FILE);
}

void view_modules(struct view *view)
{
    show_by_name(view, BY_MODULE);
}

void view_types(struct view *view)
{
    show_by_name(view, BY_TYPE);
}

void view_tags(struct view *view)
{
    show_by_name(view, BY_TAG);
}

void view_lines(struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree uint32_t *sites = profile_sites(profile);
    g_autoptr(GArray) groups = groups_new(profile->location_count);
    g_autoptr(GPtrArray) members = rankings_new(profile->location_count);
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const struct path *path = &profile->paths[i];
        if (path->heap != view->heap ||
            !(path->metrics[view->metric] || path->metrics[METRIC_ALLOCATIONS]))
            continue;
        uint32_t site = sites[path_location(profile, path)];
        struct group *group = &g_array_index(groups, struct group, site);
        group->location = site;
        group->paths = ranking_at(members, site);
        g_array_append_val(group->paths, ((struct ranked){i, path->metrics[view->metric]}));
        add_metrics(group, path->metrics);
    }
    heap_heading(view, "By line");
    show_groups(view, groups, "line");
}

void view_functions(struct view *view)
{
    const struct profile *profile = view->profile;
    g_autoptr(GArray) groups = groups_new(profile->function_count);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (!metric_is_of_any_heap(metric) && metric != view->metric)
            continue;
        g_autofree uint64_t *sums = profile_function_sums(profile, view->heap, metric, true);
        for (uint32_t i = 0; i < profile->function_count; i++) {
            g_array_index(groups, struct group, i).name = profile->functions[i].label;
            g_array_index(groups, struct group, i).metrics[metric] = sums[i];
        }
    }
    heap_heading(view, "By function, with all that it calls");
    show_groups(view, groups, "function");
}

static void show_free_bytes(struct view *view)
{
    struct terminal *terminal = view->terminal;
    bool has_heading = false;
    for (uint32_t i = 0; i < view->profile->heap_count; i++) {
        const struct heap *heap = &view->profile->heaps[i];
        if (!heap->tells_free_bytes ||
            (*view->profile->selection && !heap->metrics[METRIC_ALLOCATIONS]))
            continue;
        if (!has_heading) {
            heading(terminal, "Free bytes, as the allocator counts them");
            put(terminal, STYLE_DIM, "%11s %11s  heap", "least", "at the end");
            end_line(terminal);
        }
        has_heading = true;
        put(terminal, STYLE_FIGURE, "%11s ", BYTES(heap->least_free_bytes));
        put(terminal, STYLE_PLAIN, "%11s  ", BYTES(heap->free_bytes));
        put_name(terminal, STYLE_PLAIN, heap->name, 0);
        end_line(terminal);
    }
}

void view_heaps(struct view *view)
{
    g_autoptr(GArray) groups = groups_new(view->profile->heap_count);
    for (uint32_t i = 0; i < groups->len; i++) {
        g_array_index(groups, struct group, i).name = view->profile->heaps[i].name;
        add_metrics(&g_array_index(groups, struct group, i), view->profile->heaps[i].metrics);
    }
    heading(view->terminal, "By heap");
    show_groups(view, groups, "heap");
    show_free_bytes(view);
}

void view_threads(struct view *view)
{
    const struct profile *profile = view->profile;
    struct terminal *terminal = view->terminal;
    g_autofree struct share *sums = profile_thread_sums(profile, view->heap);
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        struct ranked row = {i, view->metric == METRIC_ALLOCATIONS ? sums[i].allocations
                                                                   : sums[i].bytes_allocated};
        g_array_append_val(ranking, row);
    }
    heap_heading(view, "By thread");
    put(terminal, STYLE_DIM, "%11s %11s %11s %8s  thread", "allocated", "allocations", "stack peak",
        "id");
    end_line(terminal);
    uint32_t shown = ranking_sort(ranking, view->top);
    for (uint32_t i = 0; i < shown; i++) {
        const struct thread *thread = &profile->threads[RANKED(ranking, i).index];
        const struct share *sum = &sums[RANKED(ranking, i).index];
        put(terminal, STYLE_FIGURE, "%11s ", BYTES(sum->bytes_allocated));
        put(terminal, STYLE_PLAIN, "%11s %11s %8u  %s", NUMBER(sum->allocations),
            BYTES(thread->stack_peak_bytes), thread->system_id, thread->name);
        if (thread->lives > 1)
            put(terminal, STYLE_DIM, " (%s threads in turn)", NUMBER(thread->lives));
        end_line(terminal);
    }
    show_remainder(view, ranking, shown,
                   view->metric == METRIC_ALLOCATIONS ? UNIT_COUNT : UNIT_BYTES);
}
