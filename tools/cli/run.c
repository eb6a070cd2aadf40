/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof run. The program writes straight to the capture's final name, so the capture can be
   read during the run, and is there even if this process is killed. */
#include "config.h"

#include "capture/processes.h"
#include "cli/child.h"
#include "cli/input.h"
#include "cli/pack.h"
#include "commands.h"
#include "driver/preload.h"
#include "failure.h"
#include "views/terminal.h"

#include <errno.h>
#include <inttypes.h>
#include <memprof/run.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPTION_NO_PACK = 0x100, OPTION_RECORD, OPTION_ARGUMENTS, OPTION_PRELOAD, NAMES_SHOWN = 5 };

struct request {
    const char *output;
    char **command;
    bool no_pack, quiet;
    enum { PRELOAD_AUTO, PRELOAD_ALWAYS, PRELOAD_NEVER } preload;
    bool has_launchers, was_explained;
};

struct destination {
    const char *output;
    char *directory;
    GRegex *names;        /* of this run's captures, its children's included */
    GHashTable *before;   /* those that were there already */
    uint64_t old_version; /* of the output */
    uint64_t run_start;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case 'o':
        request->output = argument;
        return 0;
    case OPTION_RECORD:
        if (strcmp(argument, "totals") != 0 && strcmp(argument, "events") != 0)
            argp_error(state, "--record takes totals or events, not '%s'", argument);
        g_setenv("MEMPROF_RECORD", argument, TRUE);
        return 0;
    case 'e':
        g_setenv("MEMPROF_RECORD", "events", TRUE);
        return 0;
    case OPTION_ARGUMENTS:
        g_setenv("MEMPROF_ARGUMENTS", "1", TRUE);
        return 0;
    case OPTION_PRELOAD: {
        static const char *const choices[] = {"auto", "always", "never", NULL};
        for (request->preload = 0; choices[request->preload]; request->preload++)
            if (strcmp(choices[request->preload], argument) == 0)
                return 0;
        argp_error(state, "--preload takes auto, always or never, not '%s'", argument);
        return 0;
    }
    case 'q':
        request->quiet = true;
        return 0;
    case OPTION_NO_PACK:
        request->no_pack = true;
        return 0;
    case ARGP_KEY_ARG:
        request->command = state->argv + state->next - 1;
        state->next = state->argc;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "no program given");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static char *replaced(const char *text, const char *old, const char *new)
{
    GString *result = g_string_new(text);
    g_string_replace(result, old, new, 0);
    return g_string_free(result, FALSE);
}

/* The name is absolute, as children may change directory. */
static void tell_runtime(const struct destination *destination, const char *name)
{
    const char *directory = destination->directory;
    g_autofree char *current = g_get_current_dir();
    g_autofree char *absolute =
        g_build_filename(*directory == '/' ? "/" : current, directory, NULL);
    g_autofree char *literal_directory = replaced(absolute, "%", "%%");
    g_autofree char *literal_name = replaced(name, "%", "%%");
    g_autofree char *pattern = replaced(literal_name, "%%p", "%p");
    g_autofree char *path = g_build_filename(literal_directory, pattern, NULL);
    g_setenv("MEMPROF_OUTPUT", path, TRUE);
    g_setenv("MEMPROF_KEEP", "1", TRUE);
    g_autofree char *run =
        g_strdup_printf("%" PRIu64 ":%" PRIu64, destination->run_start, destination->old_version);
    g_setenv("MEMPROF_RUN", run, TRUE);
}

static GRegex *capture_names(const char *name)
{
    g_autoptr(GString) pattern = g_string_new("^");
    for (; *name; name++) {
        if (g_str_has_prefix(name, "%p")) {
            g_string_append(pattern, "\\d+");
            name++;
        } else {
            g_string_append_printf(pattern, "\\x%02x", (unsigned char)*name);
        }
    }
    g_string_append(pattern, "(\\.\\d+){0,2}$");
    return g_regex_new(pattern->str, G_REGEX_RAW, 0, NULL);
}

static GHashTable *list_captures(const struct destination *destination)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) directory = g_dir_open(destination->directory, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        if (g_regex_match(destination->names, name, 0, NULL) &&
            !(destination->before && g_hash_table_contains(destination->before, name)))
            g_hash_table_add(names, g_strdup(name));
    return names;
}

/* Or 0 if there is no such file. */
static uint64_t version_of(const char *file)
{
    struct stat status;
    return lstat(file, &status) == 0 ? memprof_file_version(status.st_ino, status.st_mtim) : 0;
}

static bool may_replace(const char *output, GError **error)
{
    struct stat old;
    if (lstat(output, &old) != 0)
        return errno == ENOENT || FAIL(error, "cannot write %s: %s", output, g_strerror(errno));
    return S_ISREG(old.st_mode) || S_ISLNK(old.st_mode) ||
           FAIL(error, "cannot write %s: a capture must be a regular file", output);
}

static bool prepare(struct destination *destination, GError **error)
{
    const char *output = destination->output;
    g_autofree char *name = g_path_get_basename(output);
    destination->directory = g_path_get_dirname(output);
    if (!*output || strcmp(output, "-") == 0)
        return FAIL(error, "-o needs the name of a file");
    if (access(destination->directory, W_OK | X_OK) != 0)
        return FAIL(error, "cannot write %s: %s", output, g_strerror(errno));
    if (!may_replace(output, error))
        return false;
    destination->names = capture_names(name);
    destination->before = list_captures(destination);
    destination->old_version = version_of(output);
    destination->run_start = (uint64_t)g_get_real_time() * 1000;
    tell_runtime(destination, name);
    return true;
}

static int compare_names(gconstpointer left, gconstpointer right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* Another run may have had the name all along, and changed its file meanwhile. */
static bool has_replaced_output(const struct destination *destination)
{
    struct capture_origin origin;
    return destination->old_version &&
           version_of(destination->output) != destination->old_version &&
           capture_read_origin(destination->output, &origin) &&
           origin.run_start >= destination->run_start;
}

static GPtrArray *new_captures(const struct destination *destination)
{
    g_autoptr(GHashTable) names = list_captures(destination);
    if (has_replaced_output(destination))
        g_hash_table_add(names, g_path_get_basename(destination->output));
    const char *directory = strchr(destination->output, '/') ? destination->directory : "";
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, names);
    for (gpointer name; g_hash_table_iter_next(&iterator, &name, NULL);) {
        char *file = g_build_filename(directory, name, NULL);
        g_ptr_array_add(files, file);
        GError *error = NULL;
        if (!capture_move_guests_out(file, files, &error))
            command_fail(error);
    }
    g_ptr_array_sort(files, compare_names);
    return files;
}

static bool is_off(void)
{
    return g_strcmp0(g_getenv("MEMPROF_RECORD"), "off") == 0;
}

/* EXITED is the program's process, unless that was killed. */
static void collect(const struct request *request, const struct destination *destination,
                    pid_t exited)
{
    g_autoptr(GPtrArray) files = new_captures(destination);
    for (uint32_t i = 0; exited && i < files->len; i++)
        capture_note_exit(files->pdata[i], (uint32_t)exited);
    bool lacks_probes =
        request->has_launchers && preload_drop_launchers(files, destination->output);
    unsigned count = 0;
    for (uint32_t i = 0; i < files->len; i++) {
        const char *file = files->pdata[i];
        GError *error = NULL;
        if (!request->no_pack && !pack_in_place(file, &error))
            command_fail(error);
        g_autofree char *shown = terminal_safe(file);
        if (!request->quiet && count++ < NAMES_SHOWN)
            fprintf(stderr, "memprof: wrote %s\n", shown);
    }
    if (count > NAMES_SHOWN)
        fprintf(stderr, "memprof: and %u more captures\n", count - NAMES_SHOWN);
    if (count > 0 && lacks_probes)
        fputs("memprof: " NOT_REBUILT "\n", stderr);
    if (files->len == 0 && !is_off())
        fprintf(
            stderr, "memprof: no capture was written%s\n",
            request->was_explained ? ""
            : request->has_launchers || request->preload == PRELOAD_ALWAYS
                ? "; was the program built with 'memprof cc'?"
                : "; for a program that was not built with 'memprof cc', give --preload=always");
}

static void arrange_preloading(struct request *request)
{
    g_unsetenv("MEMPROF_LAUNCHERS");
    if (is_off() || request->preload == PRELOAD_NEVER ||
        (request->preload == PRELOAD_AUTO &&
         preload_is_needless(request->command, request->output)))
        return;
    g_autofree char *obstacle = preload_runtime(request->command[0]);
    g_autofree char *shown = obstacle ? terminal_safe(obstacle) : NULL;
    if ((request->was_explained = shown))
        fprintf(stderr, "memprof: %s\n", shown);
    if ((request->has_launchers = request->preload == PRELOAD_AUTO))
        g_setenv("MEMPROF_LAUNCHERS", "1", TRUE);
}

static int record(struct request *request, struct destination *destination)
{
    GError *error = NULL;
    if (!prepare(destination, &error))
        return command_fail(error);
    arrange_preloading(request);
    int status;
    pid_t child = child_run(request->command, &status);
    /* Neither a closed stderr nor a file size limit may hide the program's own status. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (child > 0)
        collect(request, destination, WIFEXITED(status) ? child : 0);
    return child_imitate_end(status);
}

static int run_main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"output", 'o', "FILE", .doc = "Name the capture; %p is the pid (default memprof.%p.cap)"},
        {"events", 'e', .doc = "Keep every heap operation, as well as the totals"},
        {"record", OPTION_RECORD, "KIND", .doc = "totals (the default) or events"},
        {"arguments", OPTION_ARGUMENTS, .doc = "Keep the program's arguments, as well as its name"},
        {"preload", OPTION_PRELOAD, "WHEN",
         .doc = "Record programs that were not built with 'memprof cc': auto (the default: if the "
                "run has none that was), always or never"},
        {"no-pack", OPTION_NO_PACK, .doc = "Leave captures as the program wrote them"},
        {"quiet", 'q', .doc = "Do not list the captures"},
        {0}};
    const struct argp parser = {
        options, parse_option, "[--] PROGRAM [ARGUMENT...]",
        .doc = "Run a program, rebuilt with 'memprof cc' or not, and leave a small capture that "
               "needs no "
               "binary. Child processes get FILE.PID. The exit status is the program's.\v"
               "Examples:\n"
               "  memprof run -o app.cap -- ./app input.txt\n"
               "  memprof run --events -o app.cap -- ./app"};
    const char *inherited = g_getenv("MEMPROF_OUTPUT");
    g_autofree char *fallback =
        replaced(inherited && *inherited ? inherited : "memprof.%p.cap", "%%", "%");
    struct request request = {.output = fallback};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &request);

    struct destination destination = {.output = request.output};
    int status = record(&request, &destination);
    g_clear_pointer(&destination.names, g_regex_unref);
    g_clear_pointer(&destination.before, g_hash_table_unref);
    g_free(destination.directory);
    return status;
}

COMMAND("run", run_main, "Run a program and keep its capture")
