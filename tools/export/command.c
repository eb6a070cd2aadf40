/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof export */
#include "config.h"

#include "bound/report.h"
#include "cli/input.h"
#include "cli/output.h"
#include "commands.h"
#include "export/export.h"
#include "export/frames.h"
#include "failure.h"
#include "model/curve.h"
#include "units.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum format_flags { ONE_HEAP = 1, BINARY = 2, TIMELINE = 4 };

static const struct format {
    const char *name;
    const char *usual_names; /* of its files: globs, in lower case */
    exporter *write;
    unsigned flags;
} formats[] = {
    {"html", "*.html *.htm", export_html, TIMELINE},
    {"pprof", "*.pprof *.pb.gz", export_pprof, ONE_HEAP | BINARY},
    {"callgrind", "callgrind.out* *.callgrind", export_callgrind, ONE_HEAP},
    {"massif", "massif.out* *.massif", export_massif, ONE_HEAP},
    {"folded", "*.folded", export_folded, ONE_HEAP},
    {"trace", "*.json", export_trace, TIMELINE},
    {"gmon", "gmon.out* *.gmon", export_gmon, BINARY},
    {"mtuner", "*.mtuner", export_mtuner, BINARY},
};
#define FORMAT_NAMES "html, pprof, callgrind, massif, folded, trace, gmon or mtuner"

enum { OPTION_BASE = 0x100, OPTION_METRIC, OPTION_MODULE, OPTION_SIZE_LIMIT, OPTION_END };
enum { DEFAULT_SIZE_LIMIT = 100 << 20, LEAST_SIZE_LIMIT = 4 << 10 };

struct request {
    const struct format *format;
    const char *capture, *output, *base;
    bool given[OPTION_END - OPTION_BASE];
    struct load_options load;
    struct export_job job;
};

static const struct argp_option options[] = {
    {"format", 'f', "FORMAT", .doc = FORMAT_NAMES "; by default, what FILE's name suggests"},
    {"output", 'o', "FILE", .doc = "Where to write; - is the standard output"},
    {"base", OPTION_BASE, "CAPTURE", .doc = "html: compare with this earlier run"},
    {"metric", OPTION_METRIC, "METRIC",
     .doc = "folded: bytes_allocated (default), allocations, peak_bytes, live_bytes, time, ..."},
    {"module", OPTION_MODULE, "GLOB", .doc = "gmon: this shared library, not the program"},
    {"size-limit", OPTION_SIZE_LIMIT, "SIZE", .doc = "trace: at most this large (default 100M)"},
    {0}};

static const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    return NULL;
}

static const struct format *format_of_file(const char *file)
{
    g_autofree char *name = g_path_get_basename(file);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_auto(GStrv) globs = g_strsplit(formats[i].usual_names, " ", -1);
        for (char **glob = globs; *glob; glob++)
            if (g_pattern_match_simple(*glob, lower))
                return &formats[i];
    }
    return NULL;
}

static bool same_file(const char *one, const char *other)
{
    struct stat a, b;
    return other && stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void check_request(struct request *request, struct argp_state *state)
{
    static const char *const option_formats[] = {"html", "folded", "gmon", "trace"};
    if (!request->output) {
        argp_error(state, "no output given: add -o FILE");
        return;
    }
    if (!request->format && !(request->format = format_of_file(request->output))) {
        argp_error(state, "give a --format: " FORMAT_NAMES);
        return;
    }
    for (const struct argp_option *option = options; option->name; option++) {
        int index = option->key - OPTION_BASE;
        if (index >= 0 && request->given[index] &&
            strcmp(request->format->name, option_formats[index]) != 0)
            argp_error(state, "--%s is for --format %s", option->name, option_formats[index]);
    }
    if (same_file(request->output, request->capture) || same_file(request->output, request->base))
        argp_error(state, "the output would replace the capture");
    if (request->format->flags & BINARY && strcmp(request->output, "-") == 0 &&
        isatty(STDOUT_FILENO))
        argp_error(state, "%s is a binary format: give -o a file", request->format->name);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key >= OPTION_BASE && key < OPTION_END)
        request->given[key - OPTION_BASE] = true;
    switch (key) {
    case 'f':
        request->format = format_named(argument);
        if (!request->format)
            argp_error(state, "'%s' is not a format: choose " FORMAT_NAMES, argument);
        return 0;
    case 'o':
        request->output = argument;
        return 0;
    case OPTION_BASE:
        request->base = argument;
        return 0;
    case OPTION_METRIC:
        request->job.metric = input_parse_metric(state, argument);
        return 0;
    case OPTION_MODULE:
        request->job.module = argument;
        return 0;
    case OPTION_SIZE_LIMIT:
        if (!parse_quantity(argument, UNIT_BYTES, &request->job.size_limit) ||
            request->job.size_limit < LEAST_SIZE_LIMIT)
            argp_error(state, "'%s' is not a size of 4K or more", argument);
        return 0;
    case ARGP_KEY_SUCCESS:
        check_request(request, state);
        return 0;
    default:
        return input_parse_captures(key, argument, state, &request->load, &request->capture, 1);
    }
}

/* Heaps are never added up. The first in use is the system heap, unless --heap emptied it. */
static uint32_t choose_heap(const struct profile *profile)
{
    uint32_t chosen = PROFILE_NONE;
    for (uint32_t i = 0; i < profile->heap_count; i++) {
        if (profile->heaps[i].metrics[METRIC_ALLOCATIONS] == 0)
            continue;
        if (chosen == PROFILE_NONE)
            chosen = i;
        else
            export_note("this format holds one heap, here '%s'; --heap '%s' exports another",
                        profile->heaps[chosen].name, profile->heaps[i].name);
    }
    return chosen == PROFILE_NONE ? 0 : chosen;
}

static bool find_time(const struct profile *profile, const char *text, bool last, uint64_t *time,
                      GError **error)
{
    struct moment moment;
    if (!parse_moment(profile->markers, profile->marker_count, text, last, &moment, error))
        return false;
    *time = moment.marker == PROFILE_NONE ? moment.time : profile->markers[moment.marker].time;
    return true;
}

/* Firmware does not know what it is called. */
static void name_program(struct profile *framed, const struct request *request)
{
    const GSList *given = request->load.search.elf_files;
    if (given && !*framed->modules[0].path)
        framed->modules[0].path = given->data;
    if (!*framed->command)
        framed->command = *framed->modules[0].path ? framed->modules[0].path : request->capture;
}

static bool write_export(FILE *stream, void *data, GError **error)
{
    const struct request *request = data;
    return request->format->write(stream, &request->job, error);
}

static int run_request(struct request *request)
{
    /* A trace shows a stretch of the whole run: blocks from before it stay in the counter. */
    const char *from = NULL, *until = NULL;
    if (request->format->write == export_trace) {
        from = g_steal_pointer(&request->load.filter.from);
        until = g_steal_pointer(&request->load.filter.until);
    }
    g_autoptr(Profile) profile = input_load(request->capture, &request->load);
    g_autoptr(Profile) base =
        profile && request->base ? input_load(request->base, &request->load) : NULL;
    if (!profile || (request->base && !base))
        return EXIT_BAD_INPUT;
    g_autoptr(FramedProfile) framed = framed_profile_new(profile);
    g_autoptr(FramedProfile) framed_base = base ? framed_profile_new(base) : NULL;

    name_program(framed, request);

    struct export_job *job = &request->job;
    job->profile = framed;
    job->base = framed_base;
    job->all_frames = request->load.all_frames;
    g_autoptr(Rules) rules = rules_new();
    g_autoptr(StackReport) bounds = request->format->write == export_html
                                        ? stack_report_of_run(profile, &request->load.search, rules)
                                        : NULL;
    job->bounds = bounds;
    if (request->format->flags & ONE_HEAP)
        job->heap = choose_heap(profile);
    GError *error = NULL;
    bool lacks_time = request->format->flags & TIMELINE && !profile->has_clock;
    if ((lacks_time && !count_operations_as_time(framed, &error)) ||
        !find_time(framed, from, false, &job->from, &error) ||
        !find_time(framed, until, true, &job->until, &error) ||
        !(job->from <= job->until || FAIL(&error, "--from comes after --until")) ||
        !output_write_shared(request->output, write_export, request, &error))
        return command_fail(error);
    write_problems(stderr, profile, "memprof: the capture is incomplete: ");
    input_warn_of_missing_names(profile);
    return 0;
}

static int export_main(int argc, char **argv)
{
    const struct argp parser = {
        options, parse_option, "-o FILE CAPTURE",
        "Write a capture as a web page, or for another tool.\v"
        "Examples:\n"
        "  memprof export -o app.html app.cap\n"
        "  memprof export -o change.html --base old.cap new.cap\n"
        "  memprof export -f pprof -o app.pb.gz app.cap\n"
        "  memprof export -f folded --metric peak_bytes -o - app.cap | flamegraph.pl\n"
        "  memprof export -f trace --from 2s --until 2.5s -o app.json app.cap",
        .children = (const struct argp_child[]){{.argp = &input_options}, {0}}};
    struct request request = {.job = {.metric = METRIC_BYTES_ALLOCATED,
                                      .until = UINT64_MAX,
                                      .size_limit = DEFAULT_SIZE_LIMIT}};
    argp_parse(&parser, argc, argv, 0, NULL, &request);
    return run_request(&request);
}

COMMAND("export", export_main, "Write a web page, or a file for another tool")
