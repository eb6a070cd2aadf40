/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof gcda. */
#include "config.h"

#include "cli/input.h"
#include "cli/output.h"
#include "commands.h"
#include "failure.h"
#include "load/coverage.h"
#include "views/terminal.h"

#include <string.h>

struct request {
    const char *capture, *directory;
    uint32_t run;
};

static bool write_bytes(FILE *stream, void *bytes, G_GNUC_UNUSED GError **error)
{
    fwrite(g_bytes_get_data(bytes, NULL), 1, g_bytes_get_size(bytes), stream);
    return true;
}

/* A capture may name any file. Only the notes of a build show that one belongs there. */
static bool has_notes_beside(const char *name)
{
    g_autofree char *notes =
        g_strdup_printf("%.*s.gcno", (int)(strlen(name) - strlen(".gcda")), name);
    return g_file_test(notes, G_FILE_TEST_IS_REGULAR);
}

static bool choose_places(const GArray *files, const char *directory, GPtrArray *places,
                          GError **error)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < files->len; i++) {
        const char *name = g_array_index(files, struct coverage_file, i).name;
        if (!g_str_has_suffix(name, ".gcda"))
            return FAIL(error, "the capture names '%s', which is no .gcda file", name);
        if (!directory && !has_notes_beside(name))
            return FAIL(error, "%s has no .gcno file beside it; name a directory with -o", name);
        g_autofree char *base = g_path_get_basename(name);
        char *place = directory ? g_build_filename(directory, base, NULL) : g_strdup(name);
        g_ptr_array_add(places, place);
        if (!g_hash_table_add(taken, place))
            return FAIL(error, "two units would both be written to %s", place);
    }
    return true;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == 'o')
        request->directory = argument;
    else if (key == 'r')
        request->run = input_parse_count(state, argument);
    else if (key == ARGP_KEY_ARG && !request->capture)
        request->capture = argument;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "no capture given");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static int gcda_main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"output", 'o', "DIR", .doc = "Write into DIR, not beside the .gcno files"},
        {"run", 'r', "N", .doc = "Of a capture that spans resets, take the Nth run"},
        {0}};
    const struct argp parser = {options, parse_option, "CAPTURE",
                                .doc = "Write the .gcda files in a firmware's capture, for gcov.\v"
                                       "Example:\n"
                                       "  memprof gcda memprof.cap && arm-none-eabi-gcov main.o"};
    struct request request = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &request);

    GError *error = NULL;
    g_autoptr(GArray) files = coverage_read(request.capture, request.run, &error);
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    if (!files || !choose_places(files, request.directory, places, &error))
        return command_fail(error);
    for (uint32_t i = 0; i < files->len; i++) {
        if (!output_write_shared(places->pdata[i], write_bytes,
                                 g_array_index(files, struct coverage_file, i).bytes, &error))
            return command_fail(error);
        g_autofree char *safe = terminal_safe(places->pdata[i]);
        puts(safe);
    }
    return 0;
}

COMMAND("gcda", gcda_main, "Write a firmware's coverage data for gcov")
