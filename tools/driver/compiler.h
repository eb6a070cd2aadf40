/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Asks a GCC driver what it is and what a command line would make it do. GCC reads its own
   options, response files and specs, so we need not. */
#ifndef MEMPROF_DRIVER_COMPILER_H
#define MEMPROF_DRIVER_COMPILER_H

#include <argp.h>
#include <glib.h>
#include <stdbool.h>

struct compiler_plan {
    char *triple;
    char *version;
    char *release;       /* the version, and the vendor's name for this build */
    char *configuration; /* may be null, and so may the next */
    char *programs;      /* the directory of cc1 */
    GStrv options;       /* in canonical spelling, without input files */
    bool compiles;       /* runs a compiler of the C family, if only to preprocess */
    GStrv link;          /* what the linker is given, or null */
};

/* An argp parser that points its input at the first argument, and leaves the rest unread. */
error_t take_command(int key, char *argument, struct argp_state *state);

/* The compiler's place in COMMAND. A launcher that options follow stands for cc. */
char **skip_launchers(char **command);

/* COMMAND is the compiler and its arguments; nothing is compiled. A command that only prints
   something, or that GCC rejects, neither compiles nor links. Fails if COMMAND cannot be run
   or is not GCC. */
struct compiler_plan *compiler_plan(char *const *command, GError **error);
void compiler_plan_free(struct compiler_plan *plan);
typedef struct compiler_plan CompilerPlan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CompilerPlan, compiler_plan_free)

/* PATTERNS are globs, and end with null. WORDS may be null. */
bool matches_any(const char *word, const char *const *patterns);
bool any_matches(char *const *words, const char *const *patterns);
#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

bool compiler_plan_has(const struct compiler_plan *plan, const char *option);

/* The line that COMMAND prints when given a -print- OPTION as well, or null. */
char *compiler_print(char *const *command, const char *option, GError **error);

/* The output of any COMMAND with more ARGUMENTS, or null if it fails. MESSAGES, unless null, gets
   the first lines of its standard error, or else the cause of the failure. */
char *run_quietly(char *const *command, const char *const *arguments, char **messages);
char *first_lines(const char *messages);

#endif
