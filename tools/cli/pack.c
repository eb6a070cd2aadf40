/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof pack and memprof merge. */
#include "config.h"

#include "cli/pack.h"

#include "cli/input.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "commands.h"
#include "model/pack.h"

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
    return pack_or_merge(argc, argv, true, "-o FILE CAPTURE...",
                         "Sum the captures of many processes or devices. The result needs no "
                         "binary, and has no events.\v"
                         "Example:\n"
                         "  memprof merge -o all.cap app.cap app.cap.*");
}

COMMAND("pack", pack_main, "Make a capture small and self-contained")
COMMAND("merge", merge_main, "Sum several captures into one")
