/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The memprof command: picks the subcommand. */
#include "config.h"

#include "commands.h"

#include <argp.h>
#include <glib.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *argp_program_version = "memprof " PACKAGE_VERSION;

static GSList *commands;

void command_register(const struct command *command)
{
    commands = g_slist_prepend(commands, (gpointer)command);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "no command given");
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    if (strcmp(argument, "help") == 0) {
        if (state->next == state->argc)
            argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
        argument = state->argv[state->next];
        state->argv[state->next] = "--help";
    }
    for (const GSList *link = commands; link; link = link->next) {
        const struct command *command = link->data;
        if (strcmp(command->name, argument) != 0)
            continue;
        g_autofree char *name = g_strconcat("memprof ", argument, NULL);
        char **argv = state->argv + state->next - 1;
        argv[0] = name;
        *(int *)state->input = command->main(state->argc - state->next + 1, argv);
        state->next = state->argc;
        return 0;
    }
    argp_error(state, "unknown command '%s'", argument);
    return 0;
}

/* GLib's one fatal error that input can cause is to run out of memory. */
static void report_fatal(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    if (strstr(message, "failed to allocate")) {
        fputs("memprof: out of memory: the capture is too large for the memory allowed\n", stderr);
        _Exit(EXIT_BAD_INPUT);
    }
    g_log_default_handler(domain, level, message, data);
}

int main(int argc, char **argv)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      report_fatal, NULL);
    (void)setlocale(LC_CTYPE, "");
    argp_err_exit_status = EXIT_BAD_INPUT;

    /* argp sorts these by name. */
    g_autofree struct argp_option *options =
        g_new0(struct argp_option, g_slist_length(commands) + 2);
    struct argp_option *option = options;
    *option++ = (struct argp_option){.doc = "Commands:"};
    for (const GSList *link = commands; link; link = link->next) {
        const struct command *command = link->data;
        *option++ = (struct argp_option){
            .name = command->name, .flags = OPTION_DOC | OPTION_NO_USAGE, .doc = command->summary};
    }
    const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "COMMAND [ARGUMENT...]",
        .doc = "Heap, stack and calls by full call path, from probes that GCC inserts.\v"
               "Example:\n"
               "  memprof cc gcc -O2 -g app.c -o app\n"
               "  memprof run -o app.cap -- ./app\n"
               "  memprof report app.cap\n\n"
               "'memprof COMMAND --help' describes a command.",
    };
    int status = 0;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &status);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != EXIT_BAD_INPUT) {
        perror("memprof: cannot write the output");
        return EXIT_BAD_INPUT;
    }
    return status;
}
