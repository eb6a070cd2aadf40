/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof suggest: a rules file that excludes the functions whose probes cost most and tell
   least. Those are small, called very often, and on no path that allocates. */
#include "config.h"

#include "cli/input.h"
#include "cli/output.h"
#include "commands.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_MAX_BYTES = 256, LEAST_CALLS = 1000, LEAST_SHARE_DIVISOR = 200 };
enum { OPTION_MAX_BYTES = 0x100 };

struct request {
    const char *capture, *output;
    guint64 max_bytes;
    struct load_options load;
    const struct profile *profile;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case 'o':
        request->output = argument;
        return 0;
    case OPTION_MAX_BYTES:
        if (!g_ascii_string_to_unsigned(argument, 10, 0, G_MAXUINT64, &request->max_bytes, NULL))
            argp_error(state, "--max-bytes needs a number, not '%s'", argument);
        return 0;
    default:
        return input_parse_captures(key, argument, state, &request->load, &request->capture, 1);
    }
}

/* The symbols of all functions on a heap path. A rule would also catch a static namesake. */
static GHashTable *symbols_on_heap_paths(const struct profile *profile)
{
    GHashTable *symbols = g_hash_table_new(NULL, NULL);
    g_autofree bool *seen = g_new0(bool, profile->node_count);
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const uint64_t *metrics = profile->paths[i].metrics;
        if (!metrics[METRIC_ALLOCATIONS] && !profile->paths[i].fault)
            continue;
        for (uint32_t node = profile->paths[i].node; node && !seen[node];
             node = profile->nodes[node].parent) {
            seen[node] = true;
            g_hash_table_add(symbols, (void *)profile_node_function(profile, node)->symbol);
        }
    }
    return symbols;
}

/* Anything else in a name could be read as a pattern, or as another rule. */
static bool is_plain_symbol(const char *symbol)
{
    return *symbol && !symbol[strspn(symbol, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$")];
}

static int most_called_first(const void *left, const void *right)
{
    const struct function *one = *(const struct function *const *)left;
    const struct function *other = *(const struct function *const *)right;
    if (one->calls != other->calls)
        return one->calls > other->calls ? -1 : 1;
    return strcmp(one->symbol, other->symbol);
}

static bool write_rules(FILE *stream, void *data, GError **error)
{
    (void)error;
    const struct request *request = data;
    const struct profile *profile = request->profile;
    uint64_t all_calls = 0;
    for (uint32_t i = 0; i < profile->function_count; i++)
        all_calls += profile->functions[i].probed ? profile->functions[i].calls : 0;

    g_autoptr(GHashTable) telling = symbols_on_heap_paths(profile);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    uint64_t chosen_calls = 0;
    for (uint32_t i = 0; i < profile->function_count; i++) {
        struct function *function = &profile->functions[i];
        if (function->probed && function->size && function->size <= request->max_bytes &&
            function->calls >= MAX(LEAST_CALLS, all_calls / LEAST_SHARE_DIVISOR) &&
            is_plain_symbol(function->symbol) &&
            !g_hash_table_contains(telling, function->symbol)) {
            g_ptr_array_add(chosen, function);
            chosen_calls += function->calls;
        }
    }
    g_ptr_array_sort(chosen, most_called_first);

    fprintf(stream,
            "# Small, much-called functions that allocate nothing: %" PRIu64
            " of the run's %" PRIu64
            " probed calls.\n# Use with -fplugin-arg-memprof-rules=FILE.\n",
            chosen_calls, all_calls);
    for (guint i = 0; i < chosen->len; i++) {
        const struct function *function = chosen->pdata[i];
        g_autofree char *name = g_strescape(function->short_name, NULL);
        fprintf(stream, "exclude %s  # %s: %" PRIu64 " calls, %" PRIu64 " bytes\n",
                function->symbol, name, function->calls, function->size);
    }
    return true;
}

static int suggest_main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"output", 'o', "FILE", .doc = "Write the rules here, not to standard output"},
        {"max-bytes", OPTION_MAX_BYTES, "N",
         .doc = "Keep functions with more code than this, probes included (default 256)"},
        {0}};
    const struct argp parser = {
        options, parse_option, "CAPTURE",
        "Write a rules file that excludes the functions whose probes cost most and tell least.",
        .children = (const struct argp_child[]){{.argp = &binary_options}, {0}}};
    struct request request = {.output = "-", .max_bytes = DEFAULT_MAX_BYTES};
    argp_parse(&parser, argc, argv, 0, NULL, &request);

    g_autoptr(Profile) profile = input_load(request.capture, &request.load);
    if (!profile)
        return EXIT_BAD_INPUT;
    request.profile = profile;
    GError *error = NULL;
    if (!calls_are_known(profile, &error) ||
        !output_write_shared(request.output, write_rules, &request, &error))
        return command_fail(error);
    return 0;
}

COMMAND("suggest", suggest_main, "Write rules that exclude tiny, hot functions")
