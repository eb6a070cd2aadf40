/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof cc: runs a GCC command with all that it needs to make a profiled program. */
#include "config.h"

#include "commands.h"
#include "driver/compiler.h"
#include "driver/installation.h"
#include "driver/link.h"
#include "driver/parts.h"
#include "driver/target.h"

#include <argp.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The user's command, and what goes around its arguments. */
struct invocation {
    char **compiler; /* and its arguments */
    const struct compiler_plan *plan;
    GStrvBuilder *before, *after;
    bool has_plugin;
    struct parts parts;
    struct link link; /* its runtime is null unless that is linked */
};

static const char *const own_plugin[] = {"-fplugin=memprof", "-fplugin=memprof.so",
                                         "-fplugin=*/memprof.so", NULL};
static const char *const own_specs[] = {"-*specs=memprof.specs", "-*specs=*/memprof.specs", NULL};

static void drop_options(char **arguments, const char *const *patterns)
{
    char **kept = arguments;
    for (; *arguments; arguments++)
        if (!matches_any(*arguments, patterns))
            *kept++ = *arguments;
    *kept = NULL;
}

/* The test programs of Autoconf, CMake and Meson, which must not leave captures about. */
static bool is_feature_test(char *const *arguments)
{
    static const char *const names[] = {"conftest.*", "*cmTC_?????*", "*/meson-private/*", NULL};
    for (; *arguments; arguments++)
        if (**arguments != '-' && matches_any(*arguments, names))
            return true;
    return false;
}

static void add_joined(GStrvBuilder *builder, const char *first, const char *second,
                       const char *third)
{
    g_autofree char *joined = g_strconcat(first, second, third, NULL);
    g_strv_builder_add(builder, joined);
}

/* ccache knows nothing of the files that a plugin reads. */
static void make_ccache_watch_rules(const struct compiler_plan *plan)
{
    static const char option[] = "-fplugin-arg-memprof-rules=";
    for (GStrv word = plan->options; word && *word; word++) {
        if (!g_str_has_prefix(*word, option) || strchr(*word, ':') ||
            access(*word + strlen(option), R_OK) != 0)
            continue;
        g_autofree char *files =
            g_strjoin(":", *word + strlen(option), g_getenv("CCACHE_EXTRAFILES"), NULL);
        g_setenv("CCACHE_EXTRAFILES", files, TRUE);
    }
}

/* A link gets the plugin too, since that is when LTO compiles. The compiler's own build is
   named, not the dispatcher, so that ccache notices a new one. */
static void add_plugin(struct invocation *invocation)
{
    if (invocation->has_plugin)
        return;
    if (invocation->parts.plugin) {
        add_joined(invocation->before, "-fplugin=", invocation->parts.plugin, NULL);
        make_ccache_watch_rules(invocation->plan);
        invocation->has_plugin = true;
    } else {
        g_strv_builder_add(invocation->before, "-DMEMPROF_ENABLE");
    }
}

static void add_object(struct invocation *invocation, const char *directory, const char *name)
{
    g_strv_builder_add(invocation->before, "-Xlinker");
    add_joined(invocation->before, directory, name, NULL);
}

static void add_run_path(struct invocation *invocation, const char *path)
{
    if (!matches_any(path, PATTERNS("/usr/lib", "/usr/lib64", ("/usr/lib/" MEMPROF_HOST_TRIPLE))))
        g_strv_builder_add_many(invocation->after, "-Xlinker", "-rpath", "-Xlinker", path, NULL);
}

/* The link puts a copy of the runtime beside the program, where an emulator finds it too. Its
   directory names the target, as programs for several may be built in one place. */
static void add_run_path_beside_output(struct invocation *invocation)
{
    g_autofree char *triple = target_triple(invocation->plan);
    invocation->link.copy_directory = g_strconcat("memprof-", triple, NULL);
    g_autofree char *path =
        g_strconcat("$ORIGIN/", invocation->link.copy_directory, ":$ORIGIN", NULL);
    add_run_path(invocation, path);
}

static void link_dynamically(struct invocation *invocation, const char *directory,
                             bool feature_test)
{
    g_autofree char *library = g_build_filename(directory, "libmemprof.so", NULL);
    if (!feature_test) /* first, so that it sits on top of any other malloc */
        g_strv_builder_add_many(invocation->before, "-Wl,--push-state,--no-as-needed", "-Xlinker",
                                library, "-Wl,--pop-state", NULL);
    else if (links_default_libraries(invocation->plan)) /* only for libraries that have probes */
        g_strv_builder_add_many(invocation->after, "-Wl,--push-state,--as-needed", "-lc",
                                "-Xlinker", library, "-Wl,--pop-state", NULL);

    if (!feature_test && !links_library(invocation->plan))
        add_object(invocation, directory, "/memprof-program.o");

    if (!target_is_cross(invocation->plan))
        add_run_path(invocation, directory);
    else if (!feature_test)
        add_run_path_beside_output(invocation);
}

static void link_statically(struct invocation *invocation, const char *directory)
{
    const struct compiler_plan *plan = invocation->plan;
    if (!target_is_bare_metal(plan) && !links_statically(plan))
        g_strv_builder_add(invocation->after, "-static");
    /* The specs ask for operator new, and jemalloc's, or ours under lld, needs the C++ library. */
    if (!any_matches(plan->link, PATTERNS("-l*c++*", "*c++*.a")))
        g_strv_builder_add(invocation->after, "-UMEMPROF_LINKS_CXX");
    /* libgfortran takes one thread function, which the runtime draws in, as a promise of all. */
    if (!target_is_bare_metal(plan) &&
        any_matches(plan->link, PATTERNS("-lgfortran", "*libgfortran.a")))
        g_strv_builder_add_many(
            invocation->after, "-upthread_cond_broadcast", "-upthread_cond_destroy",
            "-upthread_cond_init", "-upthread_cond_wait", "-upthread_getspecific", "-upthread_join",
            "-upthread_key_delete", "-upthread_mutex_destroy", "-upthread_mutex_init",
            "-upthread_mutex_trylock", "-upthread_setspecific", NULL);
    if (!any_matches(plan->options, own_specs))
        add_joined(invocation->after, "-specs=", directory, "/memprof.specs");
    /* Only our wrappers name malloc, so a firmware's own archives are searched again after them.
       On Linux the specs ask for it first. */
    if (!links_default_libraries(plan) || target_is_bare_metal(plan)) {
        g_strv_builder_add(invocation->before, "-Wl,--start-group");
        if (target_is_bare_metal(plan))
            g_strv_builder_add_many(invocation->after, "-umemprof_port_clock",
                                    "-lmemprof-absence-objects", "-lmemprof-clock", NULL);
        g_strv_builder_add_many(invocation->after, "-lmemprof", "-Wl,--end-group", NULL);
    }
}

static void add_runtime(struct invocation *invocation, enum part runtime, bool feature_test)
{
    const struct parts *parts = &invocation->parts;
    add_joined(invocation->after, "-L", parts->libraries, NULL);
    if (runtime != FIRMWARE_RUNTIME && !parts->plugin && !invocation->has_plugin && !feature_test)
        add_object(invocation, parts->runtime, "/memprof-hooks.o");

    if (runtime == SHARED_RUNTIME) {
        link_dynamically(invocation, parts->runtime, feature_test);
    } else if (!feature_test) {
        link_statically(invocation, parts->runtime);
        invocation->link.archives = parts->libraries;
    }
    /* With the user's own -specs=memprof.specs, our --wrap options would pass for the user's. */
    if (!feature_test && !any_matches(invocation->plan->options, own_specs))
        invocation->link.runtime = parts->runtime;
}

/* The Linux runtime could not run in what such a command makes. */
static bool lacks_libc(const struct compiler_plan *plan)
{
    return parts_runtime_of(plan) == STATIC_RUNTIME && links_statically(plan) &&
           !links_library(plan) &&
           !(links_libc(plan) && any_matches(plan->link, PATTERNS("*crt[1i].o")));
}

static bool add_options(struct invocation *invocation)
{
    const struct compiler_plan *plan = invocation->plan;
    if (!plan->compiles && !plan->link)
        return true;
    g_autofree char *headers = installation_include_directory();
    g_strv_builder_add_many(invocation->after, "-isystem", headers, NULL);

    bool feature_test = is_feature_test(invocation->compiler + 1);
    if (lacks_libc(plan)) {
        if (!feature_test)
            g_printerr("memprof cc: building without probes: the runtime needs the C library and "
                       "its start-up code\n");
        return true;
    }
    enum part runtime = parts_runtime_of(plan);
    g_autoptr(GError) error = NULL;
    if (feature_test) { /* it builds nothing, as some tests take any message for a failure */
        parts_find_runtime(&invocation->parts, invocation->compiler, plan, runtime);
    } else if (parts_provide(&invocation->parts, invocation->compiler, plan, runtime, &error)) {
        add_plugin(invocation);
    } else {
        g_printerr("memprof cc: %s\n", error->message);
        return false;
    }
    if (invocation->parts.runtime)
        add_runtime(invocation, runtime, feature_test);
    return true;
}

static int replace_process(char **argv)
{
    execvp(argv[0], argv);
    g_printerr("memprof cc: cannot run '%s': %s\n", argv[0], g_strerror(errno));
    return EXIT_BAD_INPUT;
}

static void invocation_clear(struct invocation *invocation)
{
    parts_clear(&invocation->parts);
    g_free(invocation->link.copy_directory);
}
typedef struct invocation Invocation;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

static int run(char **command)
{
    if (g_getenv(BUILDING_VARIABLE))
        return replace_process(command);
    char **compiler = skip_launchers(command);
    /* GCC refuses a plugin or a specs file that is named twice, so ours replace the user's. Those
       in a response file or a wrapper script stay, and replace ours. */
    drop_options(compiler + 1, own_plugin);
    drop_options(compiler + 1, own_specs);

    g_autoptr(GError) error = NULL;
    g_autoptr(CompilerPlan) plan = compiler_plan(compiler, &error);
    if (!plan) {
        g_printerr("memprof cc: %s\n", error->message);
        return EXIT_BAD_INPUT;
    }
    g_autoptr(GStrvBuilder) before = g_strv_builder_new();
    g_autoptr(GStrvBuilder) after = g_strv_builder_new();
    for (char **word = command; word <= compiler; word++)
        g_strv_builder_add(before, *word);
    g_auto(Invocation) invocation = {.compiler = compiler,
                                     .plan = plan,
                                     .before = before,
                                     .after = after,
                                     .has_plugin = any_matches(plan->options, own_plugin),
                                     .link = {.plan = plan, .compiler = compiler[0]}};
    if (!add_options(&invocation))
        return EXIT_BAD_INPUT;
    if (!invocation.has_plugin) /* GCC refuses them then */
        drop_options(compiler + 1, PATTERNS("-fplugin-arg-memprof-*"));
    if (compiler_plan_has(plan, "-fplugin-arg-memprof-mode=static") &&
        parts_runtime_of(plan) == NO_RUNTIME) /* a transport, which belongs to the runtime */
        drop_options(compiler + 1, PATTERNS("-lmemprof*"));

    g_auto(GStrv) last = g_strv_builder_end(after);
    g_strv_builder_addv(before, (const char **)compiler + 1);
    g_strv_builder_addv(before, (const char **)last);
    g_auto(GStrv) argv = g_strv_builder_end(before);
    if (invocation.link.runtime) {
        invocation.link.is_bare_metal = target_is_bare_metal(plan);
        invocation.link.is_library = links_library(plan);
        invocation.link.has_default_libraries = links_default_libraries(plan);
        return link_run(&invocation.link, argv);
    }
    return replace_process(argv);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "no compiler given");
    return take_command(key, argument, state);
}

static int cc_main(int argc, char **argv)
{
    static const struct argp parser = {
        .parser = parse_option,
        .args_doc = "COMPILER [ARGUMENT...]",
        .doc =
            "Run a GCC command, adding the plugin, the runtime and the linker options that "
            "it needs. The first command for a new compiler, or for new target flags, builds them "
            "under $XDG_CACHE_HOME/memprof.\v"
            "Examples:\n"
            "  memprof cc gcc -O2 -g app.c -o app\n"
            "  make CC='memprof cc arm-none-eabi-gcc'\n"
            "  ./configure CC='memprof cc ccache gcc' CXX='memprof cc ccache g++'\n\n"
            "Add GCC's -v or -### to see what was added.",
    };
    if (argc > 2 && argv[1][0] == '-' && strcmp(argv[1], "--") != 0) {
        g_printerr("memprof cc: the compiler comes first, as in: memprof cc gcc %s ...\n", argv[1]);
        return EXIT_BAD_INPUT;
    }
    char **command = NULL;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &command);
    /* The caller still reads ARGV, and options are dropped from this. */
    g_autofree char **words = g_memdup2(command, (g_strv_length(command) + 1) * sizeof *command);
    return run(words);
}

COMMAND("cc", cc_main, "Compile or link with probes")
