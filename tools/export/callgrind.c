/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The callgrind format: costs by source line, and calls with the costs beneath them.

   A routine is a function as called or as inlined. The two are kept apart so that call counts
   stay exact: the format has no call without a count, and inlined code is given a count of 1. */
#include "config.h"

#include "export/export.h"

#include <inttypes.h>

/* Readers add up a routine's costs from the calls to it, so the outermost frames need a caller.
   It takes the number of "(unknown)" as inlined. */
enum { ROOT_ROUTINE = 1 };

/* The costs at a line: its own if it has no callee, or else those beneath that call. */
struct record {
    uint32_t routine, location, callee;
    uint64_t calls;
    uint64_t costs[METRIC_COUNT];
};

struct graph {
    const struct profile *profile;
    FILE *stream;
    GArray *records;
    struct numbering *arcs, *record_numbers;
    struct numbering *objects, *files, *routines; /* the names written so far */
};

static uint32_t routine_of(uint32_t function, bool inlined)
{
    return 2 * function + (inlined && function != 0);
}

static uint32_t routine_at(const struct profile *profile, uint32_t location)
{
    return routine_of(profile->locations[location].function, profile->locations[location].inlined);
}

static struct record *record_for(struct graph *graph, uint32_t routine, uint32_t location,
                                 uint32_t callee)
{
    bool is_new;
    uint32_t arc = number_of_pair(graph->arcs, routine, callee, NULL);
    uint32_t index = number_of_pair(graph->record_numbers, arc, location, &is_new);
    if (is_new)
        g_array_append_val(graph->records, ((struct record){routine, location, callee, 0, {0}}));
    return &g_array_index(graph->records, struct record, index);
}

static void add_costs(uint64_t *sums, const uint64_t *costs)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        sums[metric] += costs[metric];
}

static bool has_costs(const uint64_t *costs)
{
    return memcmp(costs, (const uint64_t[METRIC_COUNT]){0}, sizeof(uint64_t[METRIC_COUNT])) != 0;
}

/* Only the outermost call of a recursion carries costs, so that none is counted twice. */
static void add_paths(struct graph *graph, const struct export_job *job, uint64_t *totals)
{
    const struct profile *profile = graph->profile;
    g_autofree uint64_t(*beneath)[METRIC_COUNT] = g_malloc0_n(profile->node_count, sizeof *beneath);
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const struct path *path = &profile->paths[i];
        uint64_t costs[METRIC_COUNT];
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            costs[metric] = export_value(job, path, metric);
        if (!has_costs(costs))
            continue;
        uint32_t location = profile->nodes[path->node].location;
        add_costs(record_for(graph, routine_at(profile, location), location, PROFILE_NONE)->costs,
                  costs);
        add_costs(beneath[path->node], costs);
    }

    g_autofree uint32_t *routines = g_new(uint32_t, profile->location_count);
    for (uint32_t i = 0; i < profile->location_count; i++)
        routines[i] = routine_at(profile, i);
    g_autofree bool *outermost =
        profile_outermost_nodes(profile, routines, 2 * profile->function_count);
    for (uint32_t i = profile->node_count - 1; i > 0; i--) {
        if (!has_costs(beneath[i]))
            continue;
        uint32_t parent = profile->nodes[i].parent, from = profile->nodes[parent].location;
        struct record *call = record_for(graph, parent ? routines[from] : ROOT_ROUTINE, from,
                                         routines[profile->nodes[i].location]);
        if (outermost[i])
            add_costs(call->costs, beneath[i]);
        add_costs(beneath[parent], beneath[i]);
    }
    add_costs(totals, beneath[0]);
}

static void add_calls(struct graph *graph)
{
    const struct profile *profile = graph->profile;
    g_autofree uint64_t *from_sites = g_new0(uint64_t, profile->function_count);
    for (uint32_t i = 0; i < profile->call_site_count; i++) {
        const struct call_site *site = &profile->call_sites[i];
        uint32_t caller =
            site->location ? routine_at(profile, site->location) : routine_of(site->caller, false);
        record_for(graph, caller, site->location, routine_of(site->callee, false))->calls +=
            site->calls;
        from_sites[site->callee] += site->calls;
    }
    for (uint32_t i = 0; i < profile->function_count; i++)
        if (profile->functions[i].calls > from_sites[i])
            record_for(graph, ROOT_ROUTINE, 0, routine_of(i, false))->calls +=
                profile->functions[i].calls - from_sites[i];
}

/* A name is spelt out once, and is a number from then on. */
static void write_name(struct graph *graph, const char *key, struct numbering *known,
                       const char *name)
{
    bool is_new;
    fprintf(graph->stream, "%s=(%" PRIu32 ")", key, number_of_string(known, name, &is_new) + 1);
    if (is_new) {
        fputc(' ', graph->stream);
        write_line_safe(graph->stream, *name ? name : "???");
    }
    fputc('\n', graph->stream);
}

static void write_routine(struct graph *graph, uint32_t routine, bool is_callee)
{
    const struct function *function = &graph->profile->functions[routine / 2];
    bool has_module = function->module != PROFILE_NONE, is_new;
    write_name(graph, is_callee ? "cob" : "ob", graph->objects,
               has_module ? graph->profile->modules[function->module].path : "");
    write_name(graph, is_callee ? "cfi" : "fl", graph->files, function->file);
    fprintf(graph->stream, "%s=(%" PRIu32 ")", is_callee ? "cfn" : "fn",
            number_of_pair(graph->routines, routine, 0, &is_new) + 1);
    if (is_new) {
        fputc(' ', graph->stream);
        write_line_safe(graph->stream, routine == ROOT_ROUTINE ? "(root)" : function->name);
        fputs(routine % 2 && routine != ROOT_ROUTINE ? " (inlined)" : "", graph->stream);
    }
    fputc('\n', graph->stream);
}

static void write_costs(struct graph *graph, const uint64_t *costs)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_is_known(graph->profile, metric, NULL))
            fprintf(graph->stream, " %" PRIu64, costs[metric]);
    fputc('\n', graph->stream);
}

static void write_record(struct graph *graph, const struct record *record)
{
    const struct function *functions = graph->profile->functions;
    const struct location *location = &graph->profile->locations[record->location];
    write_routine(graph, record->routine, false);
    if (*location->file && location->file != functions[record->routine / 2].file)
        write_name(graph, "fi", graph->files, location->file);
    if (record->callee != PROFILE_NONE) {
        write_routine(graph, record->callee, true);
        fprintf(graph->stream, "calls=%" PRIu64 " %" PRIu32 "\n", MAX(record->calls, 1),
                functions[record->callee / 2].line);
    }
    fprintf(graph->stream, "%" PRIu32, location->line);
    write_costs(graph, record->costs);
    fputc('\n', graph->stream);
}

static void write_header(FILE *stream, const struct export_job *job)
{
    const struct profile *profile = job->profile;
    fprintf(stream, "# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\n");
    fprintf(stream, "pid: %" PRIu32 "\ncmd: ", profile->process);
    write_line_safe(stream, profile->command);
    fputs("\ndesc: Heap: ", stream);
    write_line_safe(stream, profile->heaps[job->heap].name);
    fputc('\n', stream);
    write_problems(stream, profile, "desc: Incomplete: ");
    fputs("positions: line\nevents:", stream);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_is_known(profile, metric, NULL))
            fprintf(stream, " %s", metric_descriptions[metric].event_name);
    fputs("\nsummary:", stream);
}

bool export_callgrind(FILE *stream, const struct export_job *job, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct record));
    g_autoptr(Numbering) arcs = numbering_new(), record_numbers = numbering_new(),
                         objects = numbering_new(), files = numbering_new(),
                         routines = numbering_new();
    struct graph graph = {job->profile,   stream,  records, arcs,
                          record_numbers, objects, files,   routines};
    uint64_t totals[METRIC_COUNT] = {0};
    add_paths(&graph, job, totals);
    add_calls(&graph);

    write_header(stream, job);
    write_costs(&graph, totals);
    fputc('\n', stream);
    for (uint32_t i = 0; i < records->len; i++)
        write_record(&graph, &g_array_index(records, struct record, i));
    fputs("totals:", stream);
    write_costs(&graph, totals);
    return true;
}
