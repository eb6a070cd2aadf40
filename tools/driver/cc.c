/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof cc: runs a GCC command with all that it needs to make a profiled program. */
#include "config.h"

#include "commands.h"
#include "driver/compiler.h"
#include "driver/installation.h"

#include <argp.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The user's command, and what goes around its arguments. */
struct invocation {
    char **compiler; /* and its arguments */
    const struct compiler_plan *plan;
    GStrvBuilder *before, *after;
};

static bool matches_any(const char *text, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, text))
            return true;
    return false;
}

static bool is_launcher(const char *program)
{
    static const char *const launchers[] = {"ccache", "sccache", "distcc", "icecc", NULL};
    g_autofree char *name = g_path_get_basename(program);
    return matches_any(name, launchers);
}

/* GCC refuses a plugin or a specs file that is named twice, so ours replace the user's. */
static void drop_own_options(char **arguments)
{
    static const char *const own[] = {"-fplugin=memprof",        "-fplugin=memprof.so",
                                      "-fplugin=*/memprof.so",   "-*specs=memprof.specs",
                                      "-*specs=*/memprof.specs", NULL};
    char **kept = arguments;
    for (; *arguments; arguments++)
        if (!matches_any(*arguments, own))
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
        if (!g_str_has_prefix(*word, option) || access(*word + strlen(option), R_OK) != 0)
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
    g_autofree char *plugin = installation_plugin(plan->triple, plan->version);
    if (plugin) {
        add_joined(invocation->before, "-fplugin=", plugin, NULL);
        make_ccache_watch_rules(plan);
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

static bool link_names(const struct compiler_plan *plan, const char *const *patterns)
{
    for (GStrv word = plan->link; *word; word++)
        if (matches_any(*word, patterns))
            return true;
    return false;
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

    static const char *const shared[] = {"-shared", "--shared", "-Bshareable", NULL};
    if (!feature_test && !link_names(invocation->plan, shared))
        add_object(invocation, directory, "/memprof-program.o");

    static const char *const searched[] = {"/usr/lib", "/usr/lib64",
                                           ("/usr/lib/" MEMPROF_HOST_TRIPLE), NULL};
    if (!matches_any(directory, searched))
        g_strv_builder_add_many(invocation->after, "-Xlinker", "-rpath", "-Xlinker", directory,
                                NULL);
}

static void link_statically(struct invocation *invocation, const char *directory)
{
    /* The specs ask for operator new, and jemalloc's needs the C++ library. */
    if (link_names(invocation->plan, (const char *const[]){"*jemalloc*", NULL}) &&
        !link_names(invocation->plan, (const char *const[]){"-l*c++*", "*c++*.a", NULL}))
        g_strv_builder_add(invocation->after, "-UMEMPROF_LINKS_CXX");
    add_joined(invocation->after, "-specs=", directory, "/memprof.specs");
    if (!has_default_libraries(invocation->plan)) {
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
    return true;
}

static bool add_runtime(struct invocation *invocation, bool feature_test)
{
    const struct compiler_plan *plan = invocation->plan;
    bool bare_metal =
        !strstr(plan->triple, "-linux") || compiler_plan_has(plan, "-fplugin-arg-memprof-os=none");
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

    if (!bare_metal && !compiler_plan_has(plan, "-static") &&
        !compiler_plan_has(plan, "-static-pie"))
        link_dynamically(invocation, directory, feature_test);
    else if (!feature_test)
        link_statically(invocation, directory);
    return true;
}

static bool add_options(struct invocation *invocation)
{
    const struct compiler_plan *plan = invocation->plan;
    if (!plan->compiles && !plan->link)
        return true;
    g_autofree char *headers = installation_include_directory();
    g_strv_builder_add_many(invocation->after, "-isystem", headers, NULL);

    bool feature_test = is_feature_test(invocation->compiler + 1);
    if (!feature_test && !add_plugin(invocation))
        return false;
    return !plan->link || compiler_plan_has(plan, "-r") || add_runtime(invocation, feature_test);
}

/* Returns only on failure. */
static int run(char **command)
{
    char **compiler = command;
    while (compiler[1] && is_launcher(compiler[0]))
        compiler++;
    drop_own_options(compiler + 1);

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
    if (!add_options(&(struct invocation){compiler, plan, before, after}))
        return EXIT_BAD_INPUT;

    g_auto(GStrv) last = g_strv_builder_end(after);
    g_strv_builder_addv(before, (const char **)compiler + 1);
    g_strv_builder_addv(before, (const char **)last);
    g_auto(GStrv) argv = g_strv_builder_end(before);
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
    return run(command);
}

COMMAND("cc", cc_main, "Compile or link with probes")
