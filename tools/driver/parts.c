/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "driver/parts.h"

#include "driver/cache.h"
#include "driver/installation.h"
#include "driver/link.h"
#include "driver/requirements.h"
#include "driver/target.h"
#include "failure.h"

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

static const struct {
    const char *name, *description;
} kinds[] = {
    [PLUGIN] = {"plugin", "the plugin"},
    [SHARED_RUNTIME] = {"shared", "the runtime"},
    [STATIC_RUNTIME] = {"static", "the static runtime"},
    [FIRMWARE_RUNTIME] = {"firmware", "the bare-metal runtime"},
};

void parts_clear(struct parts *parts)
{
    g_clear_pointer(&parts->plugin, g_free);
    g_clear_pointer(&parts->runtime, g_free);
    g_clear_pointer(&parts->libraries, g_free);
}

/* mode=static inserts no probes. The last mode counts. */
static bool needs_no_runtime(const struct compiler_plan *plan)
{
    bool is_static = false;
    for (GStrv option = plan->options; option && *option; option++)
        if (g_str_has_prefix(*option, "-fplugin-arg-memprof-mode="))
            is_static = g_str_has_suffix(*option, "=static");
    return is_static;
}

enum part parts_runtime_of(const struct compiler_plan *plan)
{
    if (!plan->link || links_partially(plan) || needs_no_runtime(plan))
        return NO_RUNTIME;
    if (target_is_bare_metal(plan))
        return FIRMWARE_RUNTIME;
    return links_statically(plan) || links_static_libc(plan) ? STATIC_RUNTIME : SHARED_RUNTIME;
}

static char *read_line(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

/* ---- Built ahead ---- */

static char *installed_plugin(const struct compiler_plan *plan)
{
    g_autofree char *plugin = installation_plugin(plan->triple, plan->version);
    g_autofree char *directory = plugin ? g_path_get_dirname(plugin) : NULL;
    g_autofree char *release = plugin ? read_line(directory, "compiler") : NULL;
    return g_strcmp0(release, plan->release) == 0 ? g_steal_pointer(&plugin) : NULL;
}

/* Such as -m32. */
static bool asks_for_other_multilib(char *const *command)
{
    if (!any_matches(command + 1, PATTERNS("-m*", "-E[BL]", "@*")))
        return false;
    char *const alone[] = {command[0], NULL};
    g_autofree char *asked = compiler_print(command, "-print-multi-directory", NULL);
    if (!asked || g_str_equal(asked, "."))
        return false;
    g_autofree char *usual = compiler_print(alone, "-print-multi-directory", NULL);
    return g_strcmp0(asked, usual) != 0;
}

static char *installed_linux_runtime(char *const *command, const struct compiler_plan *plan)
{
    g_autofree char *triple = target_triple(plan);
    g_autofree char *directory = installation_runtime_directory(triple, false);
    g_autofree char *sysroot = directory ? read_line(directory, "memprof.sysroot") : NULL;
    return sysroot && target_has_sysroot(plan, sysroot) && !asks_for_other_multilib(command)
               ? g_steal_pointer(&directory)
               : NULL;
}

static bool find_installed_firmware_runtime(struct parts *parts, char *const *command,
                                            const struct compiler_plan *plan)
{
    g_autofree char *directory = installation_runtime_directory(plan->triple, true);
    g_autofree char *multilib =
        directory ? compiler_print(command, "-print-multi-directory", NULL) : NULL;
    if (!multilib)
        return false;
    g_autofree char *library = g_build_filename(directory, multilib, "libmemprof.a", NULL);
    if (!g_file_test(library, G_FILE_TEST_EXISTS))
        return false;
    parts->libraries = g_path_get_dirname(library);
    parts->runtime = g_steal_pointer(&directory);
    return true;
}

/* ---- Built on first use ---- */

static void add_file_identity(GString *key, const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory ? directory : "/", name, NULL);
    struct stat status;
    if (stat(path, &status) == 0)
        g_string_append_printf(key, "%jd %jd\n", (intmax_t)status.st_size,
                               (intmax_t)status.st_mtime);
}

/* It is made from the plan and from files' dates, as running the compiler again would slow every
   command. Null if memprof's sources are not installed. */
static char *entry_name(const struct compiler_plan *plan, enum part part)
{
    g_autofree char *source = installation_source_directory();
    g_autofree char *digest =
        read_line(source, part == PLUGIN ? "plugin.sha256" : "runtime.sha256");
    if (!digest)
        return NULL;
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%s\n%s\n%s\n%s\n", digest, MEMPROF_HOST_TRIPLE, plan->release,
                    plan->configuration ? plan->configuration : "");
    add_file_identity(key, plan->programs, "cc1");
    if (part != PLUGIN) {
        g_auto(GStrv) options = target_options(plan);
        for (GStrv option = options; *option; option++) {
            g_string_append_printf(key, "%s\n", *option);
            if (g_str_has_prefix(*option, "-specs="))
                add_file_identity(key, NULL, strchr(*option, '=') + 1);
        }
    }
    if (part == SHARED_RUNTIME || part == STATIC_RUNTIME) {
        g_autofree char *libc = target_libc_directory(plan);
        add_file_identity(key, libc, "crti.o");
    }
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, -1);
    g_autofree char *triple = part == PLUGIN ? g_strdup(plan->triple) : target_triple(plan);
    return g_strdelimit(
        g_strdup_printf("%s-%s-%s-%.16s", triple, plan->version, kinds[part].name, hash), "/", '-');
}

static char *cached(const struct compiler_plan *plan, enum part part)
{
    g_autofree char *name = entry_name(plan, part);
    return name ? cache_find(name) : NULL;
}

static void find_plugin(struct parts *parts, const struct compiler_plan *plan)
{
    parts->plugin = installed_plugin(plan);
    g_autofree char *directory = parts->plugin ? NULL : cached(plan, PLUGIN);
    if (directory)
        parts->plugin = g_build_filename(directory, "memprof.so", NULL);
}

void parts_find_runtime(struct parts *parts, char *const *command, const struct compiler_plan *plan,
                        enum part runtime)
{
    if (runtime == NO_RUNTIME ||
        (runtime == FIRMWARE_RUNTIME && find_installed_firmware_runtime(parts, command, plan)))
        return;
    if (runtime != FIRMWARE_RUNTIME)
        parts->runtime = installed_linux_runtime(command, plan);
    if (!parts->runtime)
        parts->runtime = cached(plan, runtime);
    parts->libraries = g_strdup(parts->runtime);
}

/* The compiler with the target's options, to be run from any directory. */
static GStrv compiler_for_target(char *const *command, const struct compiler_plan *plan)
{
    g_autofree char *program = g_find_program_in_path(command[0]);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, program ? program : command[0]);
    /* GCC refuses specs that are named twice, and a wrapper such as musl-gcc names its own. */
    char *const alone[] = {command[0], "/dev/null", NULL};
    g_autoptr(CompilerPlan) usual = compiler_plan(alone, NULL);
    g_auto(GStrv) own = usual ? target_options(usual) : g_new0(char *, 1);
    g_auto(GStrv) options = target_options(plan);
    for (GStrv option = options; *option; option++)
        if (!g_str_has_prefix(*option, "-specs=") || !g_strv_contains((const char **)own, *option))
            g_strv_builder_add(words, *option);
    return g_strv_builder_end(words);
}

static void clear_job(void *element)
{
    struct cache_job *job = element;
    g_free(job->name);
    g_strfreev(job->command);
}

static bool add_job(GArray *jobs, char *const *compiler, const struct compiler_plan *plan,
                    enum part part, GError **error)
{
    if (!require_served_target(compiler, plan, error) ||
        !(part == PLUGIN ? require_plugin_tools : require_runtime_tools)(compiler, plan, error))
        return false;
    g_autofree char *source = installation_source_directory();
    struct cache_job job = {entry_name(plan, part), kinds[part].description, NULL};
    if (!job.name)
        return FAIL(error,
                    "cannot build %s: memprof's sources are missing from %s.\n"
                    "Install memprof again.",
                    job.description, source);
    g_autoptr(GString) quoted = g_string_new(NULL);
    for (char *const *word = compiler; *word; word++) {
        g_autofree char *text = g_shell_quote(*word);
        g_string_append_printf(quoted, " %s", text);
    }
    g_autofree char *script = g_build_filename(source, "glue", "first-use", NULL);
    g_autofree char *triple = target_triple(plan);
    job.command = g_strdupv((char *[]){"/bin/sh", script, (char *)kinds[part].name, quoted->str,
                                       triple, plan->version, NULL});
    g_array_append_val(jobs, job);
    return true;
}

static bool can_do_without_plugin(const struct compiler_plan *plan)
{
    return !plan->compiles || any_matches(plan->options, PATTERNS("-finstrument-functions", "-pg"));
}

static bool build_missing(const struct parts *parts, char *const *command,
                          const struct compiler_plan *plan, enum part runtime, GError **error)
{
    g_auto(GStrv) compiler = compiler_for_target(command, plan);
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(struct cache_job));
    g_array_set_clear_func(jobs, clear_job);
    bool is_optional = can_do_without_plugin(plan);
    if (!parts->plugin && !add_job(jobs, compiler, plan, PLUGIN, is_optional ? NULL : error) &&
        !is_optional)
        return false;
    if (runtime != NO_RUNTIME && !parts->runtime && !add_job(jobs, compiler, plan, runtime, error))
        return false;
    g_autofree char *triple = target_triple(plan);
    g_autofree char *purpose = g_strdup_printf("GCC %s (%s)", plan->version, triple);
    return jobs->len == 0 || cache_build(jobs, purpose, error);
}

bool parts_provide(struct parts *parts, char *const *command, const struct compiler_plan *plan,
                   enum part runtime, GError **error)
{
    find_plugin(parts, plan);
    parts_find_runtime(parts, command, plan, runtime);
    if (parts->plugin && (runtime == NO_RUNTIME || parts->runtime))
        return true;
    g_setenv(BUILDING_VARIABLE, "1", TRUE);
    bool is_built = build_missing(parts, command, plan, runtime, error);
    g_unsetenv(BUILDING_VARIABLE);
    if (!is_built)
        return false;
    parts_clear(parts);
    find_plugin(parts, plan);
    parts_find_runtime(parts, command, plan, runtime);
    return ((parts->plugin || can_do_without_plugin(plan)) &&
            (runtime == NO_RUNTIME || parts->runtime)) ||
           FAIL(error, "the compiler or the cache changed during the build; try again");
}
