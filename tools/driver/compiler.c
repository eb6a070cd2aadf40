/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "driver/compiler.h"

#include <string.h>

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

/* The word after PREFIX, on the first line that starts with it. */
static char *word_after(GStrv lines, const char *prefix)
{
    for (; *lines; lines++) {
        if (g_str_has_prefix(*lines, prefix)) {
            const char *word = *lines + strlen(prefix);
            return g_strndup(word, strcspn(word, " "));
        }
    }
    return NULL;
}

static void note_key(struct compiler_plan *plan, const char *line)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL))
        return;
    g_autofree char *program = g_path_get_basename(words[0]);
    if (g_str_equal(program, "collect2") || g_str_equal(program, "ld") ||
        g_str_has_suffix(program, "-ld"))
        plan->link = plan->link ? plan->link : g_steal_pointer(&words);
    else if (g_strv_contains((const char *const *)words, "-quiet"))
        plan->compiles = true;
}

static void read_keys(struct compiler_plan *plan, GStrv lines)
{
    static const char options[] = "COLLECT_GCC_OPTIONS=";
    for (; *lines; lines++) {
        if (**lines == ' ')
            note_key(plan, *lines);
        else if (!plan->options && g_str_has_prefix(*lines, options))
            g_shell_parse_argv(*lines + strlen(options), NULL, &plan->options, NULL);
    }
}

static bool read_identity(struct compiler_plan *plan, GStrv lines)
{
    plan->version = word_after(lines, "gcc version ");
    if (plan->version)
        plan->triple = word_after(lines, "Target: ");
    if (!plan->triple)
        g_clear_pointer(&plan->version, g_free);
    return plan->triple != NULL;
}

struct compiler_plan *compiler_plan(char *const *command, GError **error)
{
    g_auto(GStrv) steps = ask(command, "-###", true, error);
    if (!steps)
        return NULL;
    g_autoptr(CompilerPlan) plan = g_new0(struct compiler_plan, 1);
    if (read_identity(plan, steps)) {
        read_keys(plan, steps);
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

char *compiler_messages(char *const *command, const char *option)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) lines = ask(command, option, true, &error);
    return lines ? g_strjoinv("\n", lines) : g_strdup(error->message);
}
