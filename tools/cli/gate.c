/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof diff and memprof check. */
#include "config.h"

#include "cli/input.h"
#include "commands.h"
#include "views/changes.h"
#include "views/gates.h"

#include <string.h>

enum { OPTION_LIMIT = 0x100, DEFAULT_TOP = 5 };

#define METRICS_HELP                                                                               \
    "METRIC is " METRIC_NAMES STACK_PEAK_NAME ", " RESIDENT_PEAK_NAME " or " RESIDENT_END_NAME     \
    ". An incomplete capture never passes. "                                                       \
    "The exit status is 1 if a limit fails"

struct request {
    struct load_options load;
    const char *files[SIDE_COUNT];
    bool comparing;
    GArray *limits;
    GPtrArray *views; /* of diff_view */
    struct view settings;
};

static void add_limit(struct argp_state *state, const char *text)
{
    struct request *request = state->input;
    const char *equals = strchr(text, '=');
    if (!equals) {
        argp_error(state, "'%s' is not METRIC=LIMIT, such as peak_bytes=64K", text);
        return;
    }
    g_autofree char *name = g_strndup(text, (size_t)(equals - text));
    const char *value = equals + 1;
    struct limit limit = {.subject = limit_subject_named(name)};
    if (limit.subject == ON_METRIC)
        limit.metric = input_parse_metric(state, name);
    enum unit unit =
        limit.subject != ON_METRIC ? UNIT_BYTES : metric_descriptions[limit.metric].unit;
    limit.relative = parse_percentage(value, &limit.percent);
    if (limit.relative && !request->comparing && limit.subject != ON_STACK)
        argp_error(state, "a percentage needs two captures; use 'memprof diff --fail-above'");
    if (!limit.relative && !parse_quantity(value, unit, &limit.amount))
        argp_error(state, "'%s' is not a limit for %s, such as %s", value, name,
                   unit == UNIT_BYTES   ? "4096, 64K or 1.5MiB"
                   : unit == UNIT_COUNT ? "500 or 10k"
                                        : "20ms or 1.5s");
    g_array_append_val(request->limits, limit);
}

static void add_views(struct argp_state *state, const char *list)
{
    struct request *request = state->input;
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++) {
        g_autoptr(GString) known = g_string_new("");
        const struct diff_view *entry = diff_views;
        for (; entry->name && strcmp(entry->name, g_strstrip(*name)) != 0; entry++)
            g_string_append_printf(known, "%s%s", known->len ? ", " : "", entry->name);
        if (!entry->name)
            argp_error(state, "diff has no view '%s'; there are %s", *name, known->str);
        g_ptr_array_add(request->views, (gpointer)entry);
    }
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case OPTION_LIMIT:
        add_limit(state, argument);
        return 0;
    case 'v':
        add_views(state, argument);
        return 0;
    case 'b':
        request->settings.metric = input_parse_metric(state, argument);
        return 0;
    case 'n':
        request->settings.top = input_parse_count(state, argument);
        return 0;
    case 'd':
        request->settings.depth = input_parse_count(state, argument);
        return 0;
    case ARGP_KEY_SUCCESS:
        if (request->comparing && request->views->len == 0)
            add_views(state, diff_views->name);
        if (!request->comparing && request->limits->len == 0)
            argp_error(state, "give a limit, such as --max peak_bytes=64K");
        return 0;
    default:
        return input_parse_captures(key, argument, state, &request->load,
                                    request->files + !request->comparing, 1U + request->comparing);
    }
}

static int judge(const struct request *request, const struct profile *old,
                 const struct profile *new)
{
    struct terminal terminal = terminal_for(stdout);
    struct gate gate = {request->settings, {old, new}, request->limits};
    gate.view.terminal = &terminal;
    gate.view.all_frames = request->load.all_frames;
    GError *error = NULL;
    if (!gate_can_judge(&gate, &error))
        return command_fail(error);
    for (enum side side = old ? SIDE_OLD : SIDE_NEW; side < SIDE_COUNT; side++) {
        gate.view.profile = gate.profiles[side];
        if (gate.view.metric != METRIC_COUNT &&
            !metric_is_known(gate.view.profile, gate.view.metric, &error))
            return command_fail(error);
        if (old && gate.view.profile->problem_count + gate.view.profile->note_count > 0)
            heading(&terminal, "%s", request->files[side]);
        show_problems(&gate.view);
    }
    g_autoptr(Matching) matching = old ? matching_new(old, new) : NULL;
    for (uint32_t i = 0; i < request->views->len; i++)
        if (!diff_view_show(request->views->pdata[i], gate.view, matching, &error))
            return command_fail(error);
    return request->limits->len == 0 || gate_passes(&gate) ? 0 : EXIT_OVER_LIMIT;
}

static int gate_main(int argc, char **argv, struct argp parser, bool comparing)
{
    g_autoptr(GArray) limits = g_array_new(FALSE, FALSE, sizeof(struct limit));
    g_autoptr(GPtrArray) views = g_ptr_array_new();
    struct request request = {.comparing = comparing,
                              .views = views,
                              .limits = limits,
                              .settings = {.metric = METRIC_COUNT, .top = DEFAULT_TOP}};
    parser.parser = parse_option;
    parser.children = (const struct argp_child[]){{.argp = &input_options}, {0}};
    argp_parse(&parser, argc, argv, 0, NULL, &request);
    g_autoptr(Profile) old = comparing ? input_load(request.files[SIDE_OLD], &request.load) : NULL;
    if (comparing && !old)
        return EXIT_BAD_INPUT;
    g_autoptr(Profile) new = input_load(request.files[SIDE_NEW], &request.load);
    return new ? judge(&request, old, new) : EXIT_BAD_INPUT;
}

static int diff_main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"fail-above", OPTION_LIMIT, "METRIC=LIMIT",
         .doc = "Fail if it grew by more than LIMIT, such as 5% or 64K; repeatable"},
        {"view", 'v', "VIEW,...",
         .doc = "summary (the default), paths, leaks, lines, functions, files, modules, types, "
                "tags, calls, time, stack or resident"},
        {"by", 'b', "METRIC", .doc = "List what changed in this metric alone"},
        {"top", 'n', "N", .doc = "Rows in each list; 0 for all"},
        {"depth", 'd', "N", .doc = "Frames of each path; 0 for all"},
        {0}};
    const struct argp parser = {
        options, .args_doc = "OLD NEW",
        .doc = "Compare two captures. Paths match by their functions, so moved lines are no "
               "change.\v" METRICS_HELP ".\n\n"
               "Examples:\n"
               "  memprof diff old.cap new.cap\n"
               "  memprof diff --fail-above peak_bytes=5% old.cap new.cap"};
    return gate_main(argc, argv, parser, true);
}

static int check_main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"max", OPTION_LIMIT, "METRIC=LIMIT",
         .doc = "Fail if it is over LIMIT, such as 64K or 1.5MiB, or for a stack 80% of its size; "
                "repeatable"},
        {"depth", 'd', "N", .doc = "Frames of each guilty path; 0 for all"},
        {0}};
    const struct argp parser = {
        options, .args_doc = "CAPTURE",
        .doc =
            "Hold a capture to limits, and name the paths that break them.\v" METRICS_HELP ".\n\n"
            "Examples:\n"
            "  memprof check --max peak_bytes=1.5MiB --max leaked_bytes=0 app.cap\n"
            "  memprof check --max stack=80% app.cap\n"
            "  memprof check --max stack_peak_bytes=2K --elf firmware.elf memprof.cap"};
    return gate_main(argc, argv, parser, false);
}

COMMAND("diff", diff_main, "Compare two captures, and fail on growth")
COMMAND("check", check_main, "Fail if a capture is over a limit")
