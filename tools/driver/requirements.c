/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "driver/requirements.h"

#include "driver/target.h"
#include "failure.h"

#include <stdlib.h>
#include <string.h>

enum { OLDEST_GCC = 9 };
#define USE_HOOKS "Without the plugin, memprof can work from GCC's -finstrument-functions."

static bool missing(GError **error, const char *what, const char *debian, const char *fedora)
{
    return FAIL(error, "cannot find %s.\nInstall %s (Debian, Ubuntu) or %s (Fedora).", what, debian,
                fedora);
}

/* The macros that COMPILER has after reading HEADER; null if it cannot. */
static char *macros_after(char *const *compiler, const char *header, char **messages)
{
    return run_quietly(compiler, PATTERNS("-E", "-dM", "-include", header, "-xc", "/dev/null"),
                       messages);
}

static long macro_value(const char *macros, const char *name)
{
    g_autofree char *start = g_strconcat("#define ", name, " ", NULL);
    const char *line = strstr(macros, start);
    return line ? strtol(line + strlen(start), NULL, 10) : 0;
}

static bool unserved(GError **error, const struct compiler_plan *plan, const char *reason)
{
    return FAIL(error, "memprof cannot serve the target %s: %s.", plan->triple, reason);
}

bool require_served_target(char *const *compiler, const struct compiler_plan *plan, GError **error)
{
    g_autofree char *messages = NULL;
    g_autofree char *macros = macros_after(compiler, "/dev/null", &messages);
    if (!macros)
        return FAIL(error, "the compiler does not work:\n%s", messages);
    enum { WORD_BYTES = 4, BYTE_BITS = 8 };
    if (macro_value(macros, "__SIZEOF_POINTER__") < WORD_BYTES ||
        macro_value(macros, "__SIZEOF_INT__") < WORD_BYTES ||
        macro_value(macros, "__CHAR_BIT__") != BYTE_BITS)
        return unserved(error, plan, "it needs a 32-bit or 64-bit processor");
    if (matches_any(plan->triple, PATTERNS("*mingw*", "*cygwin*", "*darwin*", "*-aix*", "*bsd*",
                                           "*solaris*", "*-qnx*", "*android*", "*uclibc*")))
        return unserved(error, plan, "it needs bare metal, or Linux with glibc or musl");
    return true;
}

static bool require_make(GError **error)
{
    g_autofree char *make = g_find_program_in_path("make");
    return make || missing(error, "GNU make", "make", "make");
}

static bool require_plugin_support(char *const *compiler, const struct compiler_plan *plan,
                                   GError **error)
{
    if (strtol(plan->version, NULL, 10) < OLDEST_GCC)
        return FAIL(error, "the plugin needs GCC %d or later, and this is GCC %s.\n" USE_HOOKS,
                    OLDEST_GCC, plan->version);
    g_autofree char *messages = NULL;
    g_free(run_quietly(
        compiler, PATTERNS("-fplugin=/dev/null/absent.so", "-fsyntax-only", "-xc", "/dev/null"),
        &messages));
    return strstr(messages, "/dev/null/absent.so") ||
           FAIL(error,
                "this GCC cannot load plugins: it was built without --enable-plugin.\n" USE_HOOKS);
}

static bool require_plugin_headers(char *const *compiler, const struct compiler_plan *plan,
                                   GError **error)
{
    g_autofree char *header =
        compiler_print(compiler, "-print-file-name=plugin/include/gcc-plugin.h", NULL);
    if (header && g_path_is_absolute(header))
        return true;
    bool native = g_str_equal(plan->triple, MEMPROF_HOST_TRIPLE);
    g_autofree char *package =
        g_strdup_printf("gcc-%ld-plugin-dev%s%s", strtol(plan->version, NULL, 10),
                        native ? "" : "-", native ? "" : plan->triple);
    return missing(error,
                   "this compiler's plugin headers, which a vendor's toolchain keeps in "
                   "lib/gcc/TRIPLE/VERSION/plugin/include",
                   g_strdelimit(package, "_", '-'), "gcc-plugin-devel");
}

static bool require_host_compiler(GError **error)
{
    static const struct {
        const char *header, *what, *debian, *fedora;
    } pieces[] = {
        {"cstddef", "g++ for this machine, which builds the plugin", "g++", "gcc-c++"},
        {"gmp.h", "gmp.h, which GCC's plugin headers include", "libgmp-dev", "gmp-devel"},
        {"mpfr.h", "mpfr.h, which GCC's plugin headers include", "libmpfr-dev", "mpfr-devel"},
        {"mpc.h", "mpc.h, which GCC's plugin headers include", "libmpc-dev", "libmpc-devel"},
    };
    char *const host[] = {"/bin/sh", "-c",
                          "unset GCC_EXEC_PREFIX COMPILER_PATH; exec ${CXX_FOR_BUILD:-g++} \"$@\"",
                          "sh", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++) {
        g_autofree char *text = run_quietly(
            host, PATTERNS("-M", "-include", pieces[i].header, "-xc++", "/dev/null"), NULL);
        if (!text)
            return missing(error, pieces[i].what, pieces[i].debian, pieces[i].fedora);
    }
    return true;
}

bool require_plugin_tools(char *const *compiler, const struct compiler_plan *plan, GError **error)
{
    return require_plugin_support(compiler, plan, error) &&
           require_plugin_headers(compiler, plan, error) && require_host_compiler(error) &&
           require_make(error);
}

static char *debian_libc_package(const struct compiler_plan *plan)
{
    static const char *const names[][2] = {
        {"aarch64-*", "arm64"}, {"arm*hf", "armhf"},          {"arm*", "armel"},
        {"i?86-*", "i386"},     {"powerpc64le-*", "ppc64el"}, {"powerpc64-*", "ppc64"},
        {"x86_64-*", "amd64"},
    };
    if (g_str_equal(plan->triple, MEMPROF_HOST_TRIPLE))
        return g_strdup("libc6-dev, and gcc-multilib for a flag such as -m32");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (matches_any(plan->triple, PATTERNS(names[i][0])))
            return g_strdup_printf("libc6-dev-%s-cross", names[i][1]);
    return g_strdup_printf("libc6-dev-%.*s-cross", (int)strcspn(plan->triple, "-"), plan->triple);
}

static bool require_libc(char *const *compiler, const struct compiler_plan *plan, GError **error)
{
    g_autofree char *macros = macros_after(compiler, "errno.h", NULL);
    if (!macros) {
        g_autofree char *package = debian_libc_package(plan);
        return missing(
            error, "the headers of the target's C library, for which an SDK needs its --sysroot",
            package, "glibc-devel");
    }
    if (strstr(macros, "#define __UCLIBC__ ") || strstr(macros, "#define __BIONIC__ "))
        return unserved(error, plan, "on Linux it needs glibc or musl");
    return true;
}

bool require_runtime_tools(char *const *compiler, const struct compiler_plan *plan, GError **error)
{
    return (target_is_bare_metal(plan) || require_libc(compiler, plan, error)) &&
           require_make(error);
}
