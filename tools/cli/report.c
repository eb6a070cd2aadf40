/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof report and memprof info. */
#include "config.h"

#include "cli/input.h"
#include "commands.h"
#include "views/catalogue.h"
#include "views/json.h"

#include <string.h>

enum {
    OPTION_JSON = 0x100,
    OPTION_NO_PATHS,
    OPTION_THRESHOLD,
    OPTION_SNAPSHOTS,
    OPTION_ADDRESS,
    MOST_VIEWS = 64
};

struct request {
    struct load_options load;
    const char *file;
    bool json, no_paths, has_metric, has_address;
    const struct view_entry *views[MOST_VIEWS];
    unsigned view_count;
    struct view settings;
};

static void add_views(struct argp_state *state, const char *list)
{
    struct request *request = state->input;
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++) {
        const struct view_entry *entry = view_named(g_strstrip(*name));
        if (!entry)
            argp_error(state, "unknown view '%s'", *name);
        else if (request->view_count == MOST_VIEWS)
            argp_error(state, "too many views");
        else
            request->views[request->view_count++] = entry;
    }
}

static void check_request(struct argp_state *state)
{
    struct request *request = state->input;
    if (request->view_count == 0 && (request->has_address || request->settings.snapshots))
        add_views(state, request->has_address ? "address" : "growth");
    if (request->view_count == 0 && request->has_metric)
        add_views(state, "paths");
    if (request->no_paths && !request->json)
        argp_error(state, "--no-paths is for --json");
    if (request->json && request->view_count > 0)
        argp_error(state, "--json lists everything, so it takes no view");
    if (request->view_count == 0)
        add_views(state, view_catalogue->name);
    for (unsigned i = 0; i < request->view_count; i++) {
        if (request->views[i]->show == view_callers && !request->load.filter.function)
            argp_error(state, "--view callers needs --function");
        if (request->views[i]->show == view_callers)
            request->load.kept_function = request->load.filter.function;
        if (request->views[i]->show == view_address && !request->has_address)
            argp_error(state, "--view address needs --address");
    }
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    struct view *settings = &request->settings;
    switch (key) {
    case OPTION_JSON:
        request->json = true;
        return 0;
    case OPTION_NO_PATHS:
        request->no_paths = true;
        return 0;
    case 'v':
        add_views(state, argument);
        return 0;
    case 'b':
        settings->metric = input_parse_metric(state, argument);
        request->has_metric = true;
        return 0;
    case 'n':
        settings->top = input_parse_count(state, argument);
        return 0;
    case 'd':
        settings->depth = input_parse_count(state, argument);
        return 0;
    case OPTION_THRESHOLD:
        if (!parse_percentage(argument, &settings->threshold) && strcmp(argument, "0") != 0)
            argp_error(state, "'%s' is not a percentage such as 0.5%%", argument);
        settings->threshold /= 100;
        return 0;
    case OPTION_SNAPSHOTS:
        settings->snapshots = argument;
        return 0;
    case OPTION_ADDRESS:
        request->has_address = true;
        if (!g_ascii_string_to_unsigned(argument + (g_ascii_strncasecmp(argument, "0x", 2) ? 0 : 2),
                                        16, 0, UINT64_MAX, &settings->address, NULL))
            argp_error(state, "'%s' is not an address such as 0x5561a0", argument);
        return 0;
    case ARGP_KEY_SUCCESS:
        check_request(state);
        return 0;
    default:
        return input_parse_captures(key, argument, state, &request->load, &request->file, 1);
    }
}

static char *list_views(int key, const char *text, G_GNUC_UNUSED void *input)
{
    if (key != ARGP_KEY_HELP_POST_DOC)
        return (char *)text;
    GString *help = g_string_new("Views:\n");
    for (const struct view_entry *entry = view_catalogue; entry->name; entry++)
        g_string_append_printf(help, "  %-15s%s\n", entry->name, entry->summary);
    g_string_append_printf(help, "\n%s", text);
    return g_string_free(help, FALSE);
}

static int show(struct request *request)
{
    request->load.accepts_allocations_only = !request->json;
    if (request->json) { /* its paths are whole */
        request->load.all_frames = true;
        request->load.hidden_functions = NULL;
    }
    g_autoptr(Profile) profile = input_load(request->file, &request->load);
    if (!profile)
        return EXIT_BAD_INPUT;
    if (request->json) {
        json_report(profile, !request->no_paths, stdout);
        return 0;
    }
    struct terminal terminal = terminal_for(stdout);
    struct view settings = request->settings;
    settings.terminal = &terminal;
    settings.profile = profile;
    settings.function = request->load.filter.function;
    settings.thread = request->load.filter.thread;
    settings.all_frames = request->load.all_frames;
    show_problems(&settings);
    GError *error = NULL;
    for (unsigned i = 0; i < request->view_count; i++)
        if (!view_show(request->views[i], settings, &error))
            return command_fail(error);
    return 0;
}

static int report_main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"json", OPTION_JSON, .doc = "Everything, as JSON"},
        {"no-paths", OPTION_NO_PATHS,
         .doc = "Leave the call paths, by far the most, out of the JSON"},
        {"view", 'v', "VIEW,...", .doc = "What to show; see below"},
        {"by", 'b', "METRIC",
         .doc = "Rank by peak (the default), live, count, bytes, temporary, leaked or time"},
        {"top", 'n', "N", .doc = "Rows in each list; 0 for all"},
        {"depth", 'd', "N", .doc = "Frames of each path, or levels of a tree; 0 for all"},
        {"threshold", OPTION_THRESHOLD, "PERCENT", .doc = "Hide smaller branches (default 1%)"},
        {"snapshots", OPTION_SNAPSHOTS, "OLD,NEW", .doc = "Show what grew between these"},
        {"address", OPTION_ADDRESS, "HEX", .doc = "Show the history of this address"},
        {0}};
    const struct argp parser = {options,
                                parse_option,
                                "CAPTURE",
                                "Show what a capture holds.\v"
                                "Examples:\n"
                                "  memprof report app.cap\n"
                                "  memprof report --view bottom-up --by count app.cap\n"
                                "  memprof report --view callers --function 'parse*' app.cap\n"
                                "  memprof report --by live --from start --until 2.5s app.cap\n"
                                "  memprof report --json --elf firmware.elf memprof.cap",
                                (const struct argp_child[]){{.argp = &input_options}, {0}},
                                .help_filter = list_views};
    struct request request = {.settings = {.metric = METRIC_PEAK_BYTES, .threshold = 0.01}};
    argp_parse(&parser, argc, argv, 0, NULL, &request);
    return show(&request);
}

static error_t parse_info_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    return input_parse_captures(key, argument, state, &request->load, &request->file, 1);
}

static int info_main(int argc, char **argv)
{
    const struct argp parser = {NULL, parse_info_option, "CAPTURE",
                                "Describe a capture: its program, target, state and modules. "
                                "No binary is needed.\v"
                                "Example:\n"
                                "  memprof info app.cap",
                                .children =
                                    (const struct argp_child[]){{.argp = &binary_options}, {0}}};
    static const struct view_entry info = {"info", .show = view_info};
    struct request request = {.load.names_optional = true, .views = {&info}, .view_count = 1};
    argp_parse(&parser, argc, argv, 0, NULL, &request);
    return show(&request);
}

COMMAND("report", report_main, "Show what a capture holds")
COMMAND("info", info_main, "Describe a capture")
