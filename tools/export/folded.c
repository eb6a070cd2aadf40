/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Folded stacks: "main;parse;grow 4096", one line for each chain of functions. */
#include "config.h"

#include "export/export.h"
#include "export/frames.h"
#include "views/terminal.h"

#include <inttypes.h>

/* For each node, the first whose functions have the same names. */
static uint32_t *find_first_alike(const struct profile *profile)
{
    g_autoptr(Numbering) names = numbering_new();
    g_autoptr(Numbering) chains = numbering_new();
    g_autofree uint32_t *first_nodes = g_new(uint32_t, profile->node_count);
    uint32_t *first_alike = g_new0(uint32_t, profile->node_count);
    for (uint32_t i = 1; i < profile->node_count; i++) {
        bool is_new;
        uint32_t name =
            number_of_string(names, profile_node_function(profile, i)->short_name, NULL);
        uint32_t chain =
            number_of_pair(chains, first_alike[profile->nodes[i].parent], name, &is_new);
        if (is_new)
            first_nodes[chain] = i;
        first_alike[i] = first_nodes[chain];
    }
    return first_alike;
}

bool export_folded(FILE *stream, const struct export_job *job, GError **error)
{
    const struct profile *profile = job->profile;
    if (!metric_is_known(profile, job->metric, error))
        return false;
    g_autofree uint32_t *first_alike = find_first_alike(profile);
    g_autofree uint64_t *sums = g_new0(uint64_t, profile->node_count);
    for (uint32_t i = 0; i < profile->path_count; i++)
        sums[first_alike[profile->paths[i].node]] +=
            export_value(job, &profile->paths[i], job->metric);

    g_auto(GStrv) names = g_new0(char *, profile->function_count + 1);
    for (uint32_t i = 0; i < profile->function_count; i++)
        names[i] = g_strdelimit(terminal_safe(profile->functions[i].short_name), ";", ':');

    for (uint32_t node = 1; node < profile->node_count && !ferror(stream); node++) {
        if (sums[node] == 0)
            continue;
        struct stack stack;
        stack_of_node(profile, node, &stack);
        for (uint32_t i = stack.count; i-- > 0;) {
            fputs(names[profile->locations[stack.locations[i]].function], stream);
            fputc(i > 0 ? ';' : ' ', stream);
        }
        fprintf(stream, "%" PRIu64 "\n", sums[node]);
    }
    return true;
}
