/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "driver/compiler.h"

#include <fnmatch.h>
#include <libiberty/libiberty.h>
#include <string.h>

bool matches_any(const char *word, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, word, 0) == 0)
            return true;
    return false;
}

bool any_matches(char *const *words, const char *const *patterns)
{
    for (; words && *words; words++)
        if (matches_any(*words, patterns))
            return true;
    return false;
}

error_t take_command(int key, char *argument G_GNUC_UNUSED, struct argp_state *state)
{
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    *(char ***)state->input = state->argv + state->next - 1;
    state->next = state->argc;
    return 0;
}

char **skip_launchers(char **command)
{
    for (; command[1] && command[1][0] != '-'; command++) {
        g_autofree char *name = g_path_get_basename(*command);
        if (g_str_equal(name, "memprof") && g_str_equal(command[1], "cc") && command[2])
            command++;
        else if (!matches_any(name, PATTERNS("ccache", "sccache", "buildcache", "distcc", "icecc",
                                             "env", "nice", "time")) &&
                 !g_regex_match_simple("^\\w+=", *command, G_REGEX_RAW, 0))
            break;
    }
    return command;
}

/* Returns the lines of standard output, or of standard error, where GCC describes itself. */
static GStrv ask(char *const *command, const char *option, bool want_errors, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, command[0], option, NULL);
    g_strv_builder_addv(builder, (const char **)command + 1);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    g_autofree char *output = NULL;
    g_autofree char *errors = NULL;
    if (!g_spawn_sync(NULL, argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                      NULL, NULL, &output, &errors, NULL, error))
        return NULL;
    return g_strsplit(want_errors ? errors : output, "\n", -1);
}

/* What follows PREFIX up to one of STOPS, on the first line that starts with it. */
static char *text_after(GStrv lines, const char *prefix, const char *stops)
{
    for (; *lines; lines++) {
        if (g_str_has_prefix(*lines, prefix)) {
            const char *text = *lines + strlen(prefix);
            return g_strstrip(g_strndup(text, strcspn(text, stops)));
        }
    }
    return NULL;
}

/* Splits the command at *LINE, after PREFIX. A quoted word may hold newlines, so *LINE moves on to
   the command's last line. */
static GStrv take_words(GStrv *line, const char *prefix)
{
    g_autoptr(GString) text = g_string_new(**line + strlen(prefix));
    GStrv words = NULL;
    while (!g_shell_parse_argv(text->str, NULL, &words, NULL) && (*line)[1])
        g_string_append_printf(text, "\n%s", *++*line);
    return words;
}

/* Replaces the user's -wrapper, whose length GCC does not tell. As an option, GCC refuses it. */
static const char own_wrapper[] = "--memprof-step";

static void note_step(struct compiler_plan *plan, GStrv words)
{
    if (!words)
        return;
    size_t first = words[1] && g_str_equal(words[0], own_wrapper);
    g_autofree char *program = g_path_get_basename(words[first]);
    if (matches_any(program, PATTERNS("cc1", "cc1plus", "cc1obj", "cc1objplus", "lto1"))) {
        plan->compiles = true;
        g_free(plan->programs);
        plan->programs = g_path_get_dirname(words[first]);
    } else if (!plan->link && matches_any(program, PATTERNS("collect2", "ld", "ld.*", "*-ld"))) {
        plan->link = g_strdupv(words + first + 1);
    }
}

static void read_steps(struct compiler_plan *plan, GStrv lines)
{
    static const char options[] = "COLLECT_GCC_OPTIONS=";
    for (; *lines; lines++) {
        if (**lines == ' ') {
            g_auto(GStrv) words = take_words(&lines, " ");
            note_step(plan, words);
        } else if (g_str_has_prefix(*lines, options)) {
            g_strfreev(plan->options);
            plan->options = take_words(&lines, options);
        }
    }
}

/* Given a response file, GCC hands the linker's inputs on in another, which is gone by now. */
static void recover_link_inputs(struct compiler_plan *plan, char *const *command)
{
    if (!plan->link || !any_matches(command + 1, PATTERNS("@*")))
        return;
    char **words = (char **)command; /* expandargv copies it before any change */
    expandargv(&(int){countargv(words)}, &words);
    g_autoptr(GStrvBuilder) link = g_strv_builder_new();
    for (char **word = words + 1; *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, ",", g_str_has_prefix(*word, "-Wl,") ? -1 : 1);
        g_strv_builder_addv(link, (const char **)parts);
    }
    if (words != command)
        freeargv(words);
    g_strv_builder_addv(link, (const char **)plan->link);
    g_strfreev(plan->link);
    plan->link = g_strv_builder_end(link);
}

/* GCC runs its programs for these, but only to have them describe themselves. */
static bool is_question(const struct compiler_plan *plan)
{
    const char *const *questions = PATTERNS("--version", "--help", "--help=*", "--target-help");
    return any_matches(plan->options, questions) || any_matches(plan->link, questions);
}

static bool read_identity(struct compiler_plan *plan, GStrv lines)
{
    g_autofree char *triple = text_after(lines, "Target: ", " ");
    g_autofree char *version = text_after(lines, "gcc version ", " ");
    if (!triple || !version)
        return false;
    plan->triple = g_steal_pointer(&triple);
    plan->version = g_steal_pointer(&version);
    plan->release = text_after(lines, "gcc version ", "");
    plan->configuration = text_after(lines, "Configured with: ", "");
    /* For a command that only links. With -c, GCC leaves this line out. */
    g_autofree char *program = text_after(lines, "COLLECT_LTO_WRAPPER=", "");
    plan->programs = program ? g_path_get_dirname(program) : NULL;
    return true;
}

struct compiler_plan *compiler_plan(char *const *command, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)command);
    g_strv_builder_add_many(builder, "-wrapper", own_wrapper, NULL);
    g_auto(GStrv) wrapped = g_strv_builder_end(builder);
    g_auto(GStrv) steps = ask(wrapped, "-###", true, error);
    if (!steps)
        return NULL;
    g_autoptr(CompilerPlan) plan = g_new0(struct compiler_plan, 1);
    if (read_identity(plan, steps)) {
        read_steps(plan, steps);
        recover_link_inputs(plan, command);
        if (is_question(plan)) {
            plan->compiles = false;
            g_clear_pointer(&plan->link, g_strfreev);
        }
        return g_steal_pointer(&plan);
    }
    char *const alone[] = {command[0], NULL};
    g_auto(GStrv) identity = ask(alone, "-v", true, error);
    if (!identity)
        return NULL;
    if (read_identity(plan, identity))
        return g_steal_pointer(&plan);
    g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
                "'%s' is not GCC; the probes come from a GCC plugin", command[0]);
    return NULL;
}

void compiler_plan_free(struct compiler_plan *plan)
{
    g_free(plan->triple);
    g_free(plan->version);
    g_free(plan->release);
    g_free(plan->configuration);
    g_free(plan->programs);
    g_strfreev(plan->options);
    g_strfreev(plan->link);
    g_free(plan);
}

bool compiler_plan_has(const struct compiler_plan *plan, const char *option)
{
    return plan->options && g_strv_contains((const char *const *)plan->options, option);
}

char *compiler_print(char *const *command, const char *option, GError **error)
{
    g_auto(GStrv) lines = ask(command, option, false, error);
    if (lines && !lines[0])
        g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "'%s %s' printed nothing",
                    command[0], option);
    return lines ? g_strdup(lines[0]) : NULL;
}

char *run_quietly(char *const *command, const char *const *arguments, char **messages)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)command);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autofree char *output = NULL;
    g_autofree char *errors = NULL;
    g_autoptr(GError) error = NULL;
    int status;
    bool ran = g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &errors,
                            &status, &error);
    if (ran)
        g_spawn_check_wait_status(status, &error);
    if (messages)
        *messages = first_lines(error && !(errors && *errors) ? error->message : errors);
    return error ? NULL : g_steal_pointer(&output);
}

char *first_lines(const char *messages)
{
    enum { MOST_LINES = 15 };
    g_auto(GStrv) lines = g_strsplit(messages, "\n", MOST_LINES + 1);
    if (g_strv_length(lines) > MOST_LINES)
        g_clear_pointer(&lines[MOST_LINES], g_free);
    return g_strchomp(g_strjoinv("\n", lines));
}
