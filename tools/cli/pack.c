/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof pack and memprof merge. */
#include "config.h"

#include "cli/pack.h"

#include "capture/processes.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "commands.h"
#include "load/pack.h"
#include "views/terminal.h"

#include <string.h>

struct request {
    struct pack_options options;
    const char *const *files;
    int file_count;
    const char *output;
};

static bool write_packed(FILE *stream, void *data, GError **error)
{
    struct request *request = data;
    request->options.load.progress = show_progress;
    request->options.inspect = input_warn_of_missing_names;
    for (int i = 0; i < request->file_count; i++)
        if (!pack_capture(request->files[i], &request->options, stream, error))
            return false;
    return true;
}

bool pack_in_place(const char *file, GError **error)
{
    struct request request = {.options.in_place = true, .files = &file, .file_count = 1};
    return output_write(file, write_packed, &request, error);
}

/* The runtime adds a process's id, and perhaps a number, to the name that it was given. Returns
   that name, or null if FILE's was not made so. */
static char *name_given(const char *file, struct capture_origin *origin)
{
    if (!g_regex_match_simple("\\.\\d+$", file, G_REGEX_RAW, 0) ||
        !capture_read_origin(file, origin))
        return NULL;
    g_autofree char *pattern = g_strdup_printf("^(.+?)\\.%u(\\.\\d+)?$", origin->process);
    g_auto(GStrv) parts = g_regex_split_simple(pattern, file, G_REGEX_RAW | G_REGEX_DOTALL, 0);
    return parts[1] ? g_strdup(parts[1]) : NULL;
}

/* A run replaces NAME, but an earlier run's NAME.PID stay, and NAME.* finds them all. They are
   left out where they would be mixed with the later run. */
static GPtrArray *without_earlier_runs(const struct request *request)
{
    /* Each has names that runs were given. */
    g_autoptr(GHashTable) current = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) replaced = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < request->file_count; i++) {
        struct capture_origin own, latest;
        g_autofree char *name = name_given(request->files[i], &own);
        g_autofree char *key = g_canonicalize_filename(name ? name : request->files[i], NULL);
        bool is_earlier =
            name && capture_read_origin(name, &latest) && own.run_start < latest.run_start;
        g_ptr_array_add(replaced, is_earlier ? g_steal_pointer(&key) : NULL);
        if (key)
            g_hash_table_add(current, g_steal_pointer(&key));
    }
    GPtrArray *files = g_ptr_array_new();
    const char *left_out = NULL;
    for (uint32_t i = 0; i < replaced->len; i++) {
        if (replaced->pdata[i] && g_hash_table_contains(current, replaced->pdata[i]))
            left_out = request->files[i];
        else
            g_ptr_array_add(files, (char *)request->files[i]);
    }
    if (left_out) {
        g_autofree char *shown = terminal_safe(left_out);
        fprintf(stderr, "memprof: left out %u that an earlier run wrote, such as %s\n",
                replaced->len - files->len, shown);
    }
    return files;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    bool merging = request->options.drop_events;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->options.load;
        return 0;
    case 'o':
        request->output = argument;
        return 0;
    case ARGP_KEY_ARGS:
        request->files = (const char *const *)state->argv + state->next;
        request->file_count = state->argc - state->next;
        return 0;
    case ARGP_KEY_SUCCESS:
        if (request->file_count == 0)
            argp_error(state, "no capture given");
        if (!merging && request->file_count > 1)
            argp_error(state, "give one capture ('memprof merge' sums several)");
        if (merging && !request->output)
            argp_error(state, "name the result with -o FILE");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int pack_or_merge(int argc, char **argv, bool merging, const char *arguments,
                         const char *doc)
{
    const struct argp parser = {
        (const struct argp_option[]){{"output", 'o', "FILE", .doc = "Write to FILE"}, {0}},
        parse_option, arguments, doc,
        .children = (const struct argp_child[]){{.argp = &binary_options}, {0}}};
    struct request request = {.options.drop_events = merging};
    argp_parse(&parser, argc, argv, 0, NULL, &request);
    if (!request.output)
        request.output = request.files[0];
    for (int i = 0; i < request.file_count; i++)
        request.options.in_place |= strcmp(request.output, request.files[i]) == 0;
    g_autoptr(GPtrArray) files = without_earlier_runs(&request);
    request.files = (const char *const *)files->pdata;
    request.file_count = (int)files->len;
    GError *error = NULL;
    return output_write(request.output, write_packed, &request, &error) ? 0 : command_fail(error);
}

static int pack_main(int argc, char **argv)
{
    return pack_or_merge(argc, argv, false, "CAPTURE",
                         "Compress a capture and add its names, so that it needs no binary. "
                         "Without -o, it is replaced.\v"
                         "Examples:\n"
                         "  memprof pack memprof.1234.cap\n"
                         "  memprof pack --elf firmware.elf -o board.cap memprof.cap");
}

static int merge_main(int argc, char **argv)
{
    return pack_or_merge(
        argc, argv, true, "-o FILE CAPTURE...",
        "Sum the captures of many processes or devices. The result needs no "
        "binary, and has no events. Children of an earlier run under the same name are left out.\v"
        "Example:\n"
        "  memprof merge -o all.cap app.cap app.cap.*");
}

COMMAND("pack", pack_main, "Make a capture small and self-contained")
COMMAND("merge", merge_main, "Sum several captures into one")
