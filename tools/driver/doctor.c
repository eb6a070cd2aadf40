/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof doctor: whether a compiler is ready to use, and the commands that make it so. */
#include "config.h"

#include "commands.h"
#include "driver/compiler.h"
#include "driver/installation.h"

#include <argp.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_GCC = 9 };

/* What the compiler says when it is given PLUGIN: nothing, if that loads. */
static char *load_messages(char *compiler, const char *plugin)
{
    g_autofree char *option = g_strconcat("-fplugin=", plugin, NULL);
    char *const command[] = {compiler, "-xc", "-fsyntax-only", "/dev/null", NULL};
    return compiler_messages(command, option);
}

static bool check_plugin_support(char *compiler, const struct compiler_plan *plan)
{
    g_autofree char *messages = load_messages(compiler, "/dev/null/absent.so");
    if (strstr(messages, "/dev/null/absent.so") && strtol(plan->version, NULL, 10) >= OLDEST_GCC) {
        g_print("plugins:  supported\n");
        return true;
    }
    g_print("plugins:  NO: memprof needs GCC %d or later, built with --enable-plugin\n"
            "fix:      use such a compiler, or build with -finstrument-functions\n",
            OLDEST_GCC);
    return false;
}

static bool check_plugin(char *compiler, const struct compiler_plan *plan)
{
    g_autofree char *plugin = installation_plugin(plan->triple, plan->version);
    if (!plugin) {
        g_print("plugin:   NOT INSTALLED\n");
        return false;
    }
    g_autofree char *messages = load_messages(compiler, plugin);
    if (*messages) {
        g_print("plugin:   DOES NOT LOAD: %s\n%s\n", plugin, g_strchomp(messages));
        return false;
    }
    g_print("plugin:   %s\n", plugin);

    g_autofree char *by_name = load_messages(compiler, "memprof.so");
    g_autofree char *libdir = installation_libdir();
    if (*by_name)
        g_print("note:     memprof cc works; plain -fplugin=memprof.so needs %s in "
                "LD_LIBRARY_PATH or in ldconfig's cache\n",
                libdir);
    return true;
}

static bool check_runtime(const struct compiler_plan *plan)
{
    bool is_linux = strstr(plan->triple, "-linux");
    g_autofree char *hosted = is_linux ? installation_runtime_directory(plan->triple, false) : NULL;
    g_autofree char *bare_metal = installation_runtime_directory(plan->triple, true);
    if (hosted)
        g_print("runtime:  %s\n", hosted);
    if (bare_metal)
        g_print("runtime:  %s (bare metal)\n", bare_metal);
    if (!hosted && !bare_metal)
        g_print("runtime:  NOT INSTALLED\n");
    return hosted || bare_metal;
}

static void advise_headers(char *compiler, const struct compiler_plan *plan)
{
    char *const command[] = {compiler, NULL};
    g_autofree char *header =
        compiler_print(command, "-print-file-name=plugin/include/gcc-plugin.h", NULL);
    if (header && g_path_is_absolute(header))
        return;
    bool native = g_str_equal(plan->triple, MEMPROF_HOST_TRIPLE);
    g_print("fix:      apt install gcc-%ld-plugin-dev%s%s     (Fedora: gcc-plugin-devel)\n",
            strtol(plan->version, NULL, 10), native ? "" : "-", native ? "" : plan->triple);
}

static int examine(char *compiler)
{
    char *const command[] = {compiler, NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(CompilerPlan) plan = compiler_plan(command, &error);
    if (!plan) {
        g_printerr("memprof doctor: %s\n", error->message);
        return EXIT_BAD_INPUT;
    }
    g_print("compiler: GCC %s for %s\n", plan->version, plan->triple);
    bool supported = check_plugin_support(compiler, plan);
    bool has_plugin = supported && check_plugin(compiler, plan);
    bool has_runtime = check_runtime(plan);
    if (supported && !has_plugin)
        advise_headers(compiler, plan);
    if (!has_runtime || (supported && !has_plugin)) {
        g_autofree char *advice =
            installation_advice(compiler, supported ? "" : "--disable-plugin");
        g_print("fix:      in memprof's source, %s\n", advice);
    }
    return has_plugin && has_runtime ? EXIT_SUCCESS : EXIT_FAILURE;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    if (key != ARGP_KEY_ARG || state->arg_num > 0)
        return ARGP_ERR_UNKNOWN;
    *(char **)state->input = argument;
    return 0;
}

static int doctor_main(int argc, char **argv)
{
    static const struct argp parser = {
        .parser = parse_option,
        .args_doc = "[COMPILER]",
        .doc = "Say whether COMPILER (by default gcc) can load plugins, whether a plugin and a "
               "runtime are installed for it, and how to add what is missing.\v"
               "The exit status is 0 if it is ready to use, and 1 if not.\n\n"
               "Example:\n  memprof doctor arm-none-eabi-gcc",
    };
    char *compiler = "gcc";
    argp_parse(&parser, argc, argv, 0, NULL, &compiler);
    return examine(compiler);
}

COMMAND("doctor", doctor_main, "Check that a compiler is ready to use")
