/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof cc: runs a GCC command with all that it needs to make a profiled program. */
#include "config.h"

#include "commands.h"
#include "driver/compiler.h"
#include "driver/installation.h"
#include "driver/link.h"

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
    struct link link; /* its runtime is null unless that is linked */
};

/* The compiler's place in COMMAND. A launcher that options follow stands for cc. */
static char **skip_launchers(char **command)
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

static bool report_missing(const struct invocation *invocation, const char *part,
                           const char *configure_options)
{
    g_autofree char *advice = installation_advice(invocation->compiler[0], configure_options);
    g_printerr("memprof cc: no %s is installed for GCC %s for %s\n"
               "To add it, run in memprof's source:\n  %s\n",
               part, invocation->plan->version, invocation->plan->triple, advice);
    return false;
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
static bool add_plugin(struct invocation *invocation)
{
    const struct compiler_plan *plan = invocation->plan;
    if (invocation->has_plugin)
        return true;
    g_autofree char *plugin = installation_plugin(plan->triple, plan->version);
    if (plugin) {
        add_joined(invocation->before, "-fplugin=", plugin, NULL);
        make_ccache_watch_rules(plan);
        invocation->has_plugin = true;
    } else if (compiler_plan_has(plan, "-finstrument-functions") ||
               compiler_plan_has(plan, "-pg")) {
        g_strv_builder_add(invocation->before, "-DMEMPROF_ENABLE");
    } else if (plan->compiles) {
        return report_missing(invocation, "plugin", "");
    }
    return true;
}

static bool has_default_libraries(const struct compiler_plan *plan)
{
    return !compiler_plan_has(plan, "-nostdlib") && !compiler_plan_has(plan, "-nodefaultlibs");
}

static bool links_libc(const struct compiler_plan *plan)
{
    return any_matches(plan->link, PATTERNS("-lc", "*[/:]libc.*", "libc.*"));
}

static bool links_library(const struct compiler_plan *plan)
{
    return any_matches(plan->link, PATTERNS("-shared", "--shared", "-Bshareable"));
}

/* The linker's own options can ask for a static libc, without GCC's knowledge. */
static bool links_static_libc(const struct compiler_plan *plan)
{
    bool is_static = false;
    for (GStrv word = plan->link; *word && !g_str_equal(*word, "-lc"); word++) {
        if (matches_any(*word, PATTERNS("-static", "--static", "-Bstatic", "-dn", "-non_shared")))
            is_static = true;
        else if (matches_any(*word, PATTERNS("-Bdynamic", "-dy", "-call_shared", "--pop-state")))
            is_static = false;
    }
    return is_static && has_default_libraries(plan) && !links_library(plan);
}

static bool is_static_link(const struct compiler_plan *plan)
{
    return any_matches(plan->options, PATTERNS("-static", "-static-pie"));
}

static bool is_bare_metal(const struct compiler_plan *plan)
{
    return !strstr(plan->triple, "-linux") ||
           compiler_plan_has(plan, "-fplugin-arg-memprof-os=none");
}

static bool is_partial_link(const struct compiler_plan *plan)
{
    return any_matches(plan->link, PATTERNS("-r", "-i", "-Ur", "--relocatable"));
}

static void add_object(struct invocation *invocation, const char *directory, const char *name)
{
    g_strv_builder_add(invocation->before, "-Xlinker");
    add_joined(invocation->before, directory, name, NULL);
}

static void link_dynamically(struct invocation *invocation, const char *directory,
                             bool feature_test)
{
    g_autofree char *library = g_build_filename(directory, "libmemprof.so", NULL);
    if (!feature_test) /* first, so that it sits on top of any other malloc */
        g_strv_builder_add_many(invocation->before, "-Wl,--push-state,--no-as-needed", "-Xlinker",
                                library, "-Wl,--pop-state", NULL);
    else if (has_default_libraries(invocation->plan)) /* only for libraries that have probes */
        g_strv_builder_add_many(invocation->after, "-Wl,--push-state,--as-needed", "-lc",
                                "-Xlinker", library, "-Wl,--pop-state", NULL);

    if (!feature_test && !links_library(invocation->plan))
        add_object(invocation, directory, "/memprof-program.o");

    static const char *const searched[] = {"/usr/lib", "/usr/lib64",
                                           ("/usr/lib/" MEMPROF_HOST_TRIPLE), NULL};
    if (!matches_any(directory, searched))
        g_strv_builder_add_many(invocation->after, "-Xlinker", "-rpath", "-Xlinker", directory,
                                NULL);
}

static void link_statically(struct invocation *invocation, const char *directory)
{
    const struct compiler_plan *plan = invocation->plan;
    if (!is_bare_metal(plan) && !is_static_link(plan))
        g_strv_builder_add(invocation->after, "-static");
    /* The specs ask for operator new, and jemalloc's, or ours under lld, needs the C++ library. */
    if (!any_matches(plan->link, PATTERNS("-l*c++*", "*c++*.a")))
        g_strv_builder_add(invocation->after, "-UMEMPROF_LINKS_CXX");
    /* libgfortran takes one thread function, which the runtime draws in, as a promise of all. */
    if (!is_bare_metal(plan) && any_matches(plan->link, PATTERNS("-lgfortran", "*libgfortran.a")))
        g_strv_builder_add_many(
            invocation->after, "-upthread_cond_broadcast", "-upthread_cond_destroy",
            "-upthread_cond_init", "-upthread_cond_wait", "-upthread_getspecific", "-upthread_join",
            "-upthread_key_delete", "-upthread_mutex_destroy", "-upthread_mutex_init",
            "-upthread_mutex_trylock", "-upthread_setspecific", NULL);
    if (!any_matches(plan->options, own_specs))
        add_joined(invocation->after, "-specs=", directory, "/memprof.specs");
    /* Only our wrappers name malloc, so a firmware's own archives are searched again after them.
       On Linux the specs ask for it first. */
    if (!has_default_libraries(plan) || is_bare_metal(plan)) {
        g_strv_builder_add(invocation->before, "-Wl,--start-group");
        g_strv_builder_add_many(invocation->after, "-lmemprof", "-Wl,--end-group", NULL);
    }
}

static bool add_multilib(struct invocation *invocation, const char *directory)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *multilib =
        compiler_print(invocation->compiler, "-print-multi-directory", &error);
    if (!multilib) {
        g_printerr("memprof cc: %s\n", error->message);
        return false;
    }
    g_autofree char *libraries = g_build_filename(directory, multilib, NULL);
    g_autofree char *library = g_build_filename(libraries, "libmemprof.a", NULL);
    if (access(library, F_OK) != 0) {
        g_autofree char *part = g_strdup_printf("runtime of the multilib '%s'", multilib);
        g_autofree char *options =
            g_strconcat("--with-os=none --with-multilib-list=", multilib, NULL);
        return report_missing(invocation, part, options);
    }
    add_joined(invocation->after, "-L", libraries, NULL);
    invocation->link.archives = g_steal_pointer(&libraries);
    return true;
}

static bool add_runtime(struct invocation *invocation, bool feature_test)
{
    const struct compiler_plan *plan = invocation->plan;
    bool bare_metal = is_bare_metal(plan);
    g_autofree char *directory = installation_runtime_directory(plan->triple, bare_metal);
    if (!directory)
        return bare_metal ? report_missing(invocation, "bare-metal runtime", "--with-os=none")
                          : report_missing(invocation, "runtime", "");
    if (bare_metal) {
        if (!add_multilib(invocation, directory))
            return false;
    } else {
        add_joined(invocation->after, "-L", directory, NULL);
        g_autofree char *plugin = installation_plugin(plan->triple, plan->version);
        if (!plugin && !feature_test)
            add_object(invocation, directory, "/memprof-hooks.o");
    }

    if (!bare_metal && !is_static_link(plan) && !links_static_libc(plan)) {
        link_dynamically(invocation, directory, feature_test);
    } else if (!feature_test) {
        link_statically(invocation, directory);
        if (!bare_metal)
            invocation->link.archives = g_strdup(directory);
    }
    /* With the user's own -specs=memprof.specs, our --wrap options would pass for the user's. */
    if (!feature_test && !any_matches(plan->options, own_specs))
        invocation->link.runtime = g_steal_pointer(&directory);
    return true;
}

/* Such as -m32. The Linux runtime is built for the compiler's default multilib. */
static bool asks_for_other_multilib(const struct invocation *invocation)
{
    if (!any_matches(invocation->compiler + 1, PATTERNS("-m*", "@*")))
        return false;
    char *const alone[] = {invocation->compiler[0], NULL};
    g_autofree char *asked = compiler_print(invocation->compiler, "-print-multi-directory", NULL);
    if (!asked || g_str_equal(asked, "."))
        return false;
    g_autofree char *usual = compiler_print(alone, "-print-multi-directory", NULL);
    return g_strcmp0(asked, usual) != 0;
}

/* Why the Linux runtime could not run in what the command makes, or null. */
static const char *obstacle(const struct invocation *invocation)
{
    const struct compiler_plan *plan = invocation->plan;
    if (is_bare_metal(plan))
        return NULL;
    if (asks_for_other_multilib(invocation))
        return "there is no runtime for this multilib";
    if (plan->link && is_static_link(plan) && !is_partial_link(plan) && !links_library(plan) &&
        !(links_libc(plan) && any_matches(plan->link, PATTERNS("*crt[1i].o"))))
        return "the runtime needs the C library and its start-up code";
    return NULL;
}

static bool add_options(struct invocation *invocation)
{
    const struct compiler_plan *plan = invocation->plan;
    if (!plan->compiles && !plan->link)
        return true;
    g_autofree char *headers = installation_include_directory();
    g_strv_builder_add_many(invocation->after, "-isystem", headers, NULL);

    bool feature_test = is_feature_test(invocation->compiler + 1);
    const char *reason = obstacle(invocation);
    if (reason) {
        if (!feature_test)
            g_printerr("memprof cc: building without probes: %s\n", reason);
        return true;
    }
    if (!feature_test && !add_plugin(invocation))
        return false;
    return !plan->link || is_partial_link(plan) || add_runtime(invocation, feature_test);
}

static int run(char **command)
{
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
    struct invocation invocation = {compiler,
                                    plan,
                                    before,
                                    after,
                                    any_matches(plan->options, own_plugin),
                                    {.plan = plan, .compiler = compiler[0]}};
    if (!add_options(&invocation))
        return EXIT_BAD_INPUT;
    if (!invocation.has_plugin) /* GCC refuses them then */
        drop_options(compiler + 1, PATTERNS("-fplugin-arg-memprof-*"));

    g_auto(GStrv) last = g_strv_builder_end(after);
    g_strv_builder_addv(before, (const char **)compiler + 1);
    g_strv_builder_addv(before, (const char **)last);
    g_auto(GStrv) argv = g_strv_builder_end(before);
    g_autofree char *runtime = invocation.link.runtime;
    G_GNUC_UNUSED g_autofree char *archives = invocation.link.archives;
    if (runtime) {
        invocation.link.is_bare_metal = is_bare_metal(plan);
        invocation.link.is_library = links_library(plan);
        invocation.link.has_default_libraries = has_default_libraries(plan);
        return link_run(&invocation.link, argv);
    }
    execvp(argv[0], argv);
    g_printerr("memprof cc: cannot run '%s': %s\n", argv[0], g_strerror(errno));
    return EXIT_BAD_INPUT;
}

static error_t parse_option(int key, char *argument G_GNUC_UNUSED, struct argp_state *state)
{
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "no compiler given");
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    *(char ***)state->input = state->argv + state->next - 1;
    state->next = state->argc;
    return 0;
}

static int cc_main(int argc, char **argv)
{
    static const struct argp parser = {
        .parser = parse_option,
        .args_doc = "COMPILER [ARGUMENT...]",
        .doc = "Run a GCC command, adding the plugin, the runtime and the linker options that "
               "it needs.\v"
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
