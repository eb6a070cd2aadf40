/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof stack. */
#include "config.h"

#include "bound/report.h"
#include "cli/input.h"
#include "commands.h"
#include "failure.h"
#include "symbols/elf-file.h"
#include "units.h"
#include "views/terminal.h"

#include <memprof/sites.h>

enum {
    OPTION_JSON = 0x100,
    OPTION_ENTRY,
    OPTION_RULES,
    OPTION_MAX,
    OPTION_BASELINE,
    OPTION_GROWTH
};

struct limit {
    char *function; /* null for every entry */
    uint64_t bytes;
};

struct request {
    struct load_options load;
    const char *elf, *capture, *baseline;
    GSList *entries, *rules_files;
    GArray *limits;
    bool json, limits_growth;
    uint64_t growth;
};

static uint64_t parse_size(struct argp_state *state, const char *text)
{
    uint64_t bytes = 0;
    if (!parse_quantity(text, UNIT_BYTES, &bytes))
        argp_error(state, "'%s' is not a size such as 512 or 2K", text);
    return bytes;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->load;
        return 0;
    case OPTION_JSON:
        request->json = true;
        return 0;
    case OPTION_ENTRY:
        request->entries = g_slist_append(request->entries, argument);
        return 0;
    case OPTION_RULES:
        request->rules_files = g_slist_append(request->rules_files, argument);
        return 0;
    case OPTION_MAX: {
        const char *equals = strrchr(argument, '=');
        struct limit limit = {equals ? g_strndup(argument, (size_t)(equals - argument)) : NULL,
                              parse_size(state, equals ? equals + 1 : argument)};
        g_array_append_val(request->limits, limit);
        return 0;
    }
    case OPTION_BASELINE:
        request->baseline = argument;
        return 0;
    case OPTION_GROWTH:
        request->limits_growth = true;
        request->growth = parse_size(state, argument);
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num > 1)
            argp_error(state, "too many files");
        *(state->arg_num ? &request->capture : &request->elf) = argument;
        return 0;
    case ARGP_KEY_END:
        if (!request->elf)
            argp_error(state, "no ELF file given");
        if (request->limits_growth && !request->baseline)
            argp_error(state, "--max-growth needs --baseline");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool applies(const struct limit *limit, const struct entry *entry)
{
    static const struct rule users;
    return !limit->function || routine_matches(entry->routine, &users, limit->function);
}

G_GNUC_PRINTF(2, 3) static bool complain(const struct entry *entry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *name = terminal_safe(entry->name);
    fflush(stdout);
    fprintf(stderr, "memprof stack: %s %s\n", name, text);
    return false;
}

static bool passes(const struct request *request, const struct entry *entry,
                   const struct stack_report *baseline)
{
    for (guint i = 0; i < request->limits->len; i++) {
        const struct limit *limit = &g_array_index(request->limits, struct limit, i);
        if (applies(limit, entry) && entry->bound == NO_BOUND)
            return complain(entry, "has no bound, so it may pass the limit of %s bytes",
                            NUMBER(limit->bytes));
        if (applies(limit, entry) && (uint64_t)entry->bound > limit->bytes)
            return complain(entry, "may need %s bytes, over the limit of %s",
                            NUMBER((uint64_t)entry->bound), NUMBER(limit->bytes));
    }
    const struct entry *old = request->limits_growth ? matching_entry(baseline, entry) : NULL;
    if (!old || old->bound == NO_BOUND)
        return true;
    if (entry->bound == NO_BOUND)
        return complain(entry, "had a bound of %s bytes, and now has none",
                        NUMBER((uint64_t)old->bound));
    uint64_t growth = (uint64_t)MAX(entry->bound - old->bound, 0);
    return growth <= request->growth || complain(entry, "grew by %s bytes, over the limit of %s",
                                                 NUMBER(growth), NUMBER(request->growth));
}

/* A limit that applies to nothing would pass for ever. */
static bool check_limits(const struct request *request, const struct stack_report *report,
                         GError **error)
{
    for (guint i = 0; i < request->limits->len; i++) {
        const struct limit *limit = &g_array_index(request->limits, struct limit, i);
        bool is_used = false;
        for (guint j = 0; j < report->entries->len; j++)
            is_used |= applies(limit, ENTRY(report, j));
        if (!is_used)
            return FAIL(error, "--max names '%s', which is no entry; add it with --entry",
                        limit->function ? limit->function : "*");
    }
    return true;
}

static int run(struct request *request)
{
    GError *error = NULL;
    g_autoptr(Rules) rules = rules_new();
    for (const GSList *file = request->rules_files; file; file = file->next)
        if (!rules_read(rules, file->data, &error))
            return command_fail(error);
    struct image *image = image_open(request->elf, &error);
    if (!image)
        return command_fail(error);
    /* A firmware's capture does not say where its program is. */
    if (!request->load.search.elf_files && elf_file_section(image->elf, MEMPROF_SITES_SECTION))
        request->load.search.elf_files = g_slist_append(NULL, (char *)request->elf);
    g_autoptr(Profile) profile =
        request->capture ? input_load(request->capture, &request->load) : NULL;
    if (request->capture && !profile) {
        image_close(image);
        return EXIT_BAD_INPUT;
    }
    if (profile)
        input_warn_of_missing_names(profile);
    g_autoptr(StackReport) report =
        stack_report_new(image, rules, request->entries, profile, &error);
    if (!report || !check_limits(request, report, &error))
        return command_fail(error);
    if (profile && is_run_of_other_program(report->program, profile)) {
        (void)FAIL(&error, "%s is from another program: %s has none of its functions",
                   request->capture, request->elf);
        return command_fail(error);
    }
    g_autoptr(StackReport) baseline = request->baseline
                                          ? stack_report_new(image_open(request->baseline, &error),
                                                             rules, request->entries, NULL, &error)
                                          : NULL;
    if (request->baseline && !baseline)
        return command_fail(error);
    stack_report_print(report, baseline, request->json);
    bool is_within = true;
    for (guint i = 0; i < report->entries->len; i++)
        is_within &= passes(request, ENTRY(report, i), baseline);
    return is_within ? 0 : EXIT_OVER_LIMIT;
}

static void clear_limit(gpointer limit)
{
    g_free(((struct limit *)limit)->function);
}

static int stack_main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"json", OPTION_JSON, .doc = "Write JSON"},
        {"entry", OPTION_ENTRY, "FUNCTION",
         .doc = "Bound this function, in place of main, the tasks and the handlers; repeatable"},
        {"rules", OPTION_RULES, "FILE",
         .doc = "Read what cannot be worked out, such as the depth of a recursion"},
        {"max", OPTION_MAX, "[FUNCTION=]SIZE",
         .doc = "Exit with 1 if that entry, or any, may need more or has no bound; repeatable"},
        {"baseline", OPTION_BASELINE, "ELF", .doc = "Show the growth since this older build"},
        {"max-growth", OPTION_GROWTH, "SIZE", .doc = "Exit with 1 if a bound has grown by more"},
        {0}};
    const struct argp parser = {
        options, parse_option, "ELF [CAPTURE]",
        "Work out the most stack that a program can use, without running it. With a capture, also "
        "show what a run used.\v"
        "Examples:\n"
        "  memprof cc arm-none-eabi-gcc -fplugin-arg-memprof-mode=static ...\n"
        "  memprof stack firmware.elf\n"
        "  memprof stack --rules stack.rules --max sensor_task=1K firmware.elf\n"
        "  memprof stack --baseline old.elf --max-growth 64 firmware.elf\n"
        "  memprof stack app app.cap",
        .children = (const struct argp_child[]){{.argp = &binary_options}, {0}}};
    g_autoptr(GArray) limits = g_array_new(FALSE, FALSE, sizeof(struct limit));
    g_array_set_clear_func(limits, clear_limit);
    struct request request = {.limits = limits};
    argp_parse(&parser, argc, argv, 0, NULL, &request);
    int status = run(&request);
    g_slist_free(request.entries);
    g_slist_free(request.rules_files);
    return status;
}

COMMAND("stack", stack_main, "Bound each stack, without a run")
