/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "views/catalogue.h"

#include "failure.h"

#include <string.h>

const struct view_entry view_catalogue[] = {
    {"summary", view_summary, VIEW_LIVE, 3, "Peak, leaks, busiest paths, calls and stack"},
    {"paths", view_paths, VIEW_PER_HEAP | VIEW_RANKED, 10, "The top call paths"},
    {"top-down", view_top_down, VIEW_PER_HEAP | VIEW_RANKED, 0, "The tree of callees"},
    {"bottom-up", view_bottom_up, VIEW_PER_HEAP | VIEW_RANKED, 0, "The tree of callers"},
    {"leaks", view_leaks, VIEW_PER_HEAP | VIEW_LIVE, 10, "Lost blocks, then reachable ones"},
    {"growth", view_growth, VIEW_PER_HEAP | VIEW_LIVE, 10,
     "What grew between snapshots, and what still does"},
    {"resident", view_resident, 0, 5, "All the memory that the process has in RAM"},
    {"functions", view_functions, VIEW_PER_HEAP | VIEW_RANKED, 30,
     "Totals by function, with all that it calls"},
    {"lines", view_lines, VIEW_PER_HEAP | VIEW_RANKED, 20, "Totals by line, with its source"},
    {"files", view_files, VIEW_PER_HEAP | VIEW_RANKED, 30, "Totals by source file"},
    {"modules", view_modules, VIEW_PER_HEAP | VIEW_RANKED, 30, "Totals by program or library"},
    {"types", view_types, VIEW_PER_HEAP | VIEW_RANKED, 30, "Totals by type"},
    {"tags", view_tags, VIEW_PER_HEAP | VIEW_RANKED, 30, "Totals by tag"},
    {"threads", view_threads, VIEW_PER_HEAP, 30, "Totals by thread"},
    {"heaps", view_heaps, VIEW_RANKED, 30, "Totals by heap"},
    {"sizes", view_sizes, 0, 0, "A histogram of block sizes"},
    {"timeline", view_timeline, 0, 20, "Each heap over time"},
    {"markers", view_markers, 0, 100, "Marks and snapshots"},
    {"stack", view_stack, 0, 10, "Each thread's deepest stack"},
    {"calls", view_calls, 0, 20, "The most called functions"},
    {"callers", view_callers, VIEW_RANKED, 15, "Callers and callees of --function"},
    {"time", view_time, 0, 20, "Self and total time by function"},
    {"trace", view_trace, 0, 20, "Exact times and their spread (needs mode=trace)"},
    {"library", view_library, 0, 20, "Who calls libraries and compiler helpers"},
    {"unused", view_unused, 0, 0, "Probed functions that never ran"},
    {"faults", view_faults, VIEW_LIVE, 10, "Failed allocations and bad frees, by path"},
    {"invalid", view_invalid, 0, 20, "The same, one by one (needs events)"},
    {"lifetimes", view_lifetimes, VIEW_PER_HEAP, 10, "How long blocks live (needs events)"},
    {"reallocs", view_reallocs, VIEW_PER_HEAP, 10, "Chains of realloc (needs events)"},
    {"address", view_address, 0, 20, "The history of --address (needs events)"},
    {"fragmentation", view_fragmentation, VIEW_PER_HEAP, 0, "Holes over time (needs events)"},
    {0}};

const struct view_entry *view_named(const char *name)
{
    for (const struct view_entry *entry = view_catalogue; entry->name; entry++)
        if (strcmp(entry->name, name) == 0)
            return entry;
    return NULL;
}

bool view_show(const struct view_entry *entry, struct view settings, GError **error)
{
    if ((entry->traits & VIEW_RANKED &&
         !metric_is_known(settings.profile, settings.metric, error)) ||
        (entry->traits & VIEW_LIVE && !metric_is_known(settings.profile, METRIC_LIVE_BYTES, error)))
        return false;
    GError *failure = NULL;
    settings.error = &failure;
    settings.top = settings.top ? settings.top : entry->top;
    if (entry->traits & VIEW_PER_HEAP)
        for_each_heap(&settings, entry->show);
    else
        entry->show(&settings);
    view_clear(&settings);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
