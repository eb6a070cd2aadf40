/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Only the linker knows which allocator it takes from the archives. So this looks at what it has
   made, and in the rare case that an allocator without probes is in it, links again. */
#include "config.h"

#include "commands.h"
#include "driver/cache.h"
#include "driver/installation.h"
#include "driver/wrappers.h"
#include "failure.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

bool links_default_libraries(const struct compiler_plan *plan)
{
    return !compiler_plan_has(plan, "-nostdlib") && !compiler_plan_has(plan, "-nodefaultlibs");
}

bool links_libc(const struct compiler_plan *plan)
{
    return any_matches(plan->link, PATTERNS("-lc", "*[/:]libc.*", "libc.*"));
}

bool links_library(const struct compiler_plan *plan)
{
    return any_matches(plan->link, PATTERNS("-shared", "--shared", "-Bshareable"));
}

/* The linker's own options can ask for a static libc, without GCC's knowledge. */
bool links_static_libc(const struct compiler_plan *plan)
{
    bool is_static = false;
    for (GStrv word = plan->link; *word && !g_str_equal(*word, "-lc"); word++) {
        if (matches_any(*word, PATTERNS("-static", "--static", "-Bstatic", "-dn", "-non_shared")))
            is_static = true;
        else if (matches_any(*word, PATTERNS("-Bdynamic", "-dy", "-call_shared", "--pop-state")))
            is_static = false;
    }
    return is_static && links_default_libraries(plan) && !links_library(plan);
}

bool links_statically(const struct compiler_plan *plan)
{
    return any_matches(plan->options, PATTERNS("-static", "-static-pie"));
}

bool links_partially(const struct compiler_plan *plan)
{
    return any_matches(plan->link, PATTERNS("-r", "-i", "-Ur", "--relocatable"));
}

static int run(GStrvBuilder *builder, bool is_quiet, char **messages)
{
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(GError) error = NULL;
    int status;
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
                        G_SPAWN_CHILD_INHERITS_STDIN | (is_quiet ? G_SPAWN_STDOUT_TO_DEV_NULL : 0);
    if (!g_spawn_sync(NULL, argv, NULL, flags, NULL, NULL, NULL, messages, &status, &error)) {
        g_printerr("memprof cc: %s\n", error->message);
        return EXIT_BAD_INPUT;
    }
    enum { SIGNAL_STATUS = 128 };
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
}

static void add_each(GStrvBuilder *builder, const char *before_each, const GPtrArray *words)
{
    for (guint i = 0; i < words->len; i++) {
        if (before_each)
            g_strv_builder_add(builder, before_each);
        g_strv_builder_add(builder, words->pdata[i]);
    }
}

static bool write_file(const char *path, const char *text)
{
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR,
                                  &error))
        g_printerr("memprof cc: %s\n", error->message);
    return !error;
}

static bool compile(const struct wrappers *wrappers, const char *directory, const char *object)
{
    const struct link *link = wrappers->link;
    g_autofree char *source = g_build_filename(directory, "memprof-wrappers.c", NULL);
    g_autofree char *headers = installation_include_directory();
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, link->compiler, "-O2", "-w", "-ffreestanding",
                            "-ffunction-sections", "-isystem", headers, "-c", "-o", object, "-xc",
                            source, NULL);
    if (!link->is_bare_metal)
        g_strv_builder_add_many(command, "-fPIC", "-funwind-tables", NULL);
    for (GStrv option = link->plan->options; option && *option; option++)
        if (matches_any(*option, PATTERNS("-m*", "-E[BL]", "-fcf-protection*", "--sysroot=*")))
            g_strv_builder_add(command, *option);
    return write_file(source, wrappers->source->str) && run(command, false, NULL) == 0;
}

static bool copy_archives(const struct wrappers *wrappers, const char *directory)
{
    char *const compiler[] = {(char *)wrappers->link->compiler, NULL};
    g_autofree char *objcopy = compiler_print(compiler, "-print-prog-name=objcopy", NULL);
    g_autoptr(GDir) archives = g_dir_open(wrappers->link->archives, 0, NULL);
    for (const char *name; archives && (name = g_dir_read_name(archives));) {
        if (!matches_any(name, PATTERNS(wrappers->link->is_bare_metal ? "libmemprof-*-objects.a"
                                                                      : "libmemprof.a")))
            continue;
        g_autofree char *original = g_build_filename(wrappers->link->archives, name, NULL);
        g_autofree char *copy = g_build_filename(directory, name, NULL);
        g_autoptr(GStrvBuilder) command = g_strv_builder_new();
        g_strv_builder_add_many(command, objcopy ? objcopy : "objcopy", original, copy, NULL);
        add_each(command, NULL, wrappers->renames);
        if (run(command, false, NULL) != 0)
            return false;
    }
    return true;
}

/* The object has to come after every library, and DIRECTORY before the runtime's own. Only libgcc
   follows again, since ARM's unwinding tables refer to it. */
static bool add_wrappers(GStrvBuilder *command, const struct wrappers *wrappers,
                         const char *directory)
{
    g_autofree char *object = g_build_filename(directory, "memprof-wrappers.o", NULL);
    if (!compile(wrappers, directory, object))
        return false;
    add_each(command, "-Xlinker", wrappers->options);
    g_autofree char *specs = g_build_filename(directory, "wrappers.specs", NULL);
    g_autofree char *text = g_strdup_printf("%%rename link memprof_usual_link\n\n"
                                            "*link:\n-L%s %%(memprof_usual_link)\n\n"
                                            "*link_gcc_c_sequence:\n+ %s %%G\n\n",
                                            directory, object);
    if (!wrappers->link->has_default_libraries)
        g_strv_builder_add_many(command, "-Xlinker", object, NULL);
    g_strv_builder_add_many(command, "-specs", specs, NULL);
    return write_file(specs, text);
}

/* A link that IS_AGAIN has said all that it has to say, unless it fails. */
static int link_once(const struct wrappers *wrappers, char *const *words, const char *last_option,
                     bool is_again)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *directory = NULL;
    if (wrappers->options->len > 0 && !(directory = g_dir_make_tmp("memprof-XXXXXX", &error))) {
        g_printerr("memprof cc: %s\n", error->message);
        return EXIT_BAD_INPUT;
    }
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_addv(command, (const char **)words);
    if (last_option)
        g_strv_builder_add(command, last_option);

    int status = EXIT_BAD_INPUT;
    g_autofree char *messages = NULL;
    if (!directory || (add_wrappers(command, wrappers, directory) &&
                       (wrappers->renames->len == 0 || copy_archives(wrappers, directory))))
        status = run(command, is_again, is_again ? &messages : NULL);
    if (status != 0 && messages)
        g_printerr("%s", messages);
    if (directory)
        remove_tree(directory);
    return status;
}

static const char *output_of(const struct compiler_plan *plan)
{
    const char *output = "a.out";
    for (GStrv word = plan->link; word[0] && word[1]; word++)
        if (matches_any(*word, PATTERNS("-o", "--output")))
            output = word[1];
    return output;
}

/* A source that comes from a pipe cannot be compiled twice. */
static bool reads_pipe(char *const *words)
{
    return any_matches(words, PATTERNS("-", "/dev/stdin", "/dev/fd/*", "/proc/self/fd/*"));
}

static int link_with_wrappers(const struct link *link, char *const *command)
{
    g_auto(Wrappers) wrappers;
    wrappers_init(&wrappers, link);
    wrap_under_own_wraps(&wrappers);
    const char *output = output_of(link->plan);
    bool inspects = !link->is_bare_metal && !reads_pipe(command) &&
                    !any_matches(command, PATTERNS("-###", "-static-lib*san"));
    bool strips = inspects && any_matches(link->plan->link, PATTERNS("-s", "--strip-all"));
    int status = link_once(&wrappers, command, strips ? "-Wl,--strip-debug" : NULL, false);
    if (status != 0 || !inspects)
        return status;
    bool wraps =
        g_file_test(output, G_FILE_TEST_IS_REGULAR) && wrap_linked_allocators(&wrappers, output);
    /* The linker wraps only calls between objects, so LTO must not put its units together. */
    const char *option = wraps ? "-flto-partition=1to1" : NULL;
    return wraps || strips ? link_once(&wrappers, command, option, true) : 0;
}

static bool copy_runtime(const struct link *link, GError **error)
{
    enum { MODE = 0777 };
    g_autofree char *original = g_build_filename(link->runtime, "libmemprof.so.1", NULL);
    g_autofree char *beside = g_path_get_dirname(output_of(link->plan));
    g_autofree char *directory = g_build_filename(beside, link->copy_directory, NULL);
    g_autofree char *copy = g_build_filename(directory, "libmemprof.so.1", NULL);
    g_autofree char *wanted = NULL;
    g_autofree char *present = NULL;
    gsize size, present_size;
    if (!g_file_get_contents(original, &wanted, &size, error))
        return false;
    if (g_file_get_contents(copy, &present, &present_size, NULL) && present_size == size &&
        memcmp(present, wanted, size) == 0)
        return true;
    if (g_mkdir_with_parents(directory, MODE) != 0)
        return FAIL(error, "cannot make %s: %s", directory, g_strerror(errno));
    return g_file_set_contents_full(copy, wanted, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT,
                                    MODE, error);
}

int link_run(const struct link *link, char *const *command)
{
    int status = link_with_wrappers(link, command);
    g_autoptr(GError) error = NULL;
    if (status != 0 || !link->copy_directory || any_matches(command, PATTERNS("-###")) ||
        !g_file_test(output_of(link->plan), G_FILE_TEST_IS_REGULAR) || copy_runtime(link, &error))
        return status;
    g_printerr("memprof cc: %s\n", error->message);
    return EXIT_BAD_INPUT;
}
