/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "cli/input.h"

#include "cli/progress.h"
#include "commands.h"
#include "failure.h"
#include "units.h"
#include "views/terminal.h"

enum {
    OPTION_ELF = 0x1000,
    OPTION_SYSROOT,
    OPTION_DEBUG_DIRECTORY,
    OPTION_FUNCTION,
    OPTION_TAG,
    OPTION_HEAP,
    OPTION_THREAD,
    OPTION_FROM,
    OPTION_UNTIL,
    OPTION_MIN_SIZE,
    OPTION_MAX_SIZE,
    OPTION_FROM_EVENTS,
    OPTION_SUPPRESSIONS,
    OPTION_HIDE,
    OPTION_ALL_FRAMES
};

/* Each list lasts as long as the process. */
static void add_path(GSList **list, char *path)
{
    static GSList *kept;
    *list = g_slist_append(*list, path);
    kept = g_slist_prepend(kept, *list);
}

static error_t parse_binary_option(int key, char *argument, struct argp_state *state)
{
    struct binary_search *search = &((struct load_options *)state->input)->search;
    if ((key == OPTION_SYSROOT || key == OPTION_DEBUG_DIRECTORY) &&
        !g_file_test(argument, G_FILE_TEST_IS_DIR))
        argp_error(state, "'%s' is not a directory", argument);
    if (key == OPTION_ELF)
        add_path(&search->elf_files, argument);
    else if (key == OPTION_DEBUG_DIRECTORY)
        add_path(&search->debug_directories, argument);
    else if (key == OPTION_SYSROOT)
        search->sysroot = argument;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp binary_options = {
    .options =
        (const struct argp_option[]){
            {.doc = "Finding the binaries:", .group = 20},
            {"elf", OPTION_ELF, "FILE", .doc = "The program or a library, unstripped; repeatable"},
            {"sysroot", OPTION_SYSROOT, "DIR", .doc = "A copy of the target's file system"},
            {"debug-dir", OPTION_DEBUG_DIRECTORY, "DIR",
             .doc = "Look for DIR/.build-id/xx/yyyy.debug; repeatable"},
            {0}},
    .parser = parse_binary_option};

static uint64_t parse_size(struct argp_state *state, const char *text, uint64_t least)
{
    uint64_t size = 0;
    if (!parse_quantity(text, UNIT_BYTES, &size) || size < least)
        argp_error(state, "'%s' is not a size such as 100, 64K or 1.5MiB", text);
    return size;
}

static error_t parse_input_option(int key, char *argument, struct argp_state *state)
{
    struct load_options *options = state->input;
    struct filter *filter = &options->filter;
    const char **texts[] = {&filter->function, &filter->tag,  &filter->heap,
                            &filter->thread,   &filter->from, &filter->until};
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = options;
    else if (key >= OPTION_FUNCTION && key <= OPTION_UNTIL)
        *texts[key - OPTION_FUNCTION] = argument;
    else if (key == OPTION_MIN_SIZE)
        filter->min_size = parse_size(state, argument, 0);
    else if (key == OPTION_MAX_SIZE)
        filter->max_size = parse_size(state, argument, 1);
    else if (key == OPTION_FROM_EVENTS)
        options->from_events = true;
    else if (key == OPTION_SUPPRESSIONS)
        add_path(&options->suppression_files, argument);
    else if (key == OPTION_HIDE)
        add_path(&options->hidden_functions, argument);
    else if (key == OPTION_ALL_FRAMES)
        options->all_frames = options->c_library_frames = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp input_options = {
    .options =
        (const struct argp_option[]){
            {.doc = "Counting only some blocks:", .group = 10},
            {"function", OPTION_FUNCTION, "GLOB", .doc = "With this function in their path"},
            {"tag", OPTION_TAG, "GLOB", .doc = "With this tag"},
            {"heap", OPTION_HEAP, "GLOB", .doc = "In this heap"},
            {"thread", OPTION_THREAD, "GLOB", .doc = "Allocated by this thread, by name or id"},
            {"suppressions", OPTION_SUPPRESSIONS, "FILE",
             .doc = "Known leaks, as lines of leak:PATTERN; repeatable"},
            {.doc = "Likewise, with events:", .group = 11},
            {"from", OPTION_FROM, "MOMENT", .doc = "Allocated after a time (1.5s) or a marker"},
            {"until", OPTION_UNTIL, "MOMENT", .doc = "As if the run had ended then"},
            {"min-size", OPTION_MIN_SIZE, "SIZE", .doc = "At least this large"},
            {"max-size", OPTION_MAX_SIZE, "SIZE", .doc = "At most this large"},
            {"from-events", OPTION_FROM_EVENTS,
             .doc = "Work the totals out from the events, even without a filter"},
            {.doc = "Whose blocks they are:", .group = 12},
            {"hide", OPTION_HIDE, "GLOB",
             .doc = "Charge this function's blocks to its caller; repeatable"},
            {"all-frames", OPTION_ALL_FRAMES,
             .doc = "Do not charge libraries and wrappers to the line that calls them"},
            {0}},
    .parser = parse_input_option,
    .children = (const struct argp_child[]){{.argp = &binary_options}, {0}}};

error_t input_parse_captures(int key, const char *argument, struct argp_state *state,
                             struct load_options *options, const char **files, unsigned count)
{
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = options;
    else if (key == ARGP_KEY_ARG && state->arg_num < count)
        files[state->arg_num] = argument;
    else if (key == ARGP_KEY_ARG)
        argp_error(state, "one capture too many: '%s' ('memprof merge' sums captures)", argument);
    else if (key == ARGP_KEY_END && state->arg_num < count)
        argp_error(state, count == 1 ? "no capture given" : "give the old capture and the new one");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

enum metric input_parse_metric(struct argp_state *state, const char *text)
{
    enum metric metric = metric_named(text);
    if (metric < METRIC_COUNT)
        return metric;
    g_autoptr(GString) names = g_string_new("");
    for (metric = 0; metric < METRIC_COUNT; metric++)
        g_string_append_printf(names, "%s%s", metric ? ", " : "", metric_descriptions[metric].name);
    argp_error(state, "unknown metric '%s'; there are %s", text, names->str);
    return 0;
}

uint32_t input_parse_count(struct argp_state *state, const char *text)
{
    uint64_t count = 0;
    if (g_strcmp0(text, "all") != 0 && !parse_quantity(text, UNIT_COUNT, &count))
        argp_error(state, "'%s' is not a number", text);
    return count == 0 ? UINT32_MAX : (uint32_t)MIN(count, UINT32_MAX);
}

static void warn_of_idle_globs(const char *file, const struct profile *profile, const GSList *globs)
{
    for (; globs; globs = globs->next) {
        uint32_t i = 1;
        while (i < profile->function_count &&
               !function_matches(&profile->functions[i], globs->data))
            i++;
        g_autofree char *text =
            g_strdup_printf("%s: no function matches --hide '%s'", file, (const char *)globs->data);
        g_autofree char *safe = terminal_safe(text);
        if (i == profile->function_count)
            fprintf(stderr, "memprof: %s\n", safe);
    }
}

struct profile *input_load(const char *file, struct load_options *options)
{
    GError *error = NULL;
    options->progress = show_progress;
    struct profile *profile = profile_load(file, options, &error);
    if (!profile)
        command_fail(error);
    else
        warn_of_idle_globs(file, profile, options->hidden_functions);
    return profile;
}

void input_warn_of_missing_names(const struct profile *profile)
{
    for (uint32_t i = 0; i < profile->note_count; i++) {
        g_autofree char *note = terminal_safe(profile->notes[i]);
        if (g_str_has_prefix(note, NAMES_MISSING))
            fprintf(stderr, "memprof: %s\n", note);
    }
}

int command_fail(GError *error)
{
    g_autofree char *message = terminal_safe(error->message);
    fprintf(stderr, "memprof: %s\n", message);
    g_error_free(error);
    return EXIT_BAD_INPUT;
}
