/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "driver/target.h"

#include <stdlib.h>
#include <string.h>

bool target_is_bare_metal(const struct compiler_plan *plan)
{
    return !strstr(plan->triple, "-linux") ||
           compiler_plan_has(plan, "-fplugin-arg-memprof-os=none");
}

/* GCC's own options for the linker come before the first -L, and the user's after it. */
static const char *own_link_word(const struct compiler_plan *plan, const char *pattern)
{
    for (GStrv word = plan->link; word && *word && !g_str_has_prefix(*word, "-L"); word++)
        if (matches_any(*word, PATTERNS(pattern)))
            return *word;
    return NULL;
}

char *target_triple(const struct compiler_plan *plan)
{
    GString *triple = g_string_new(plan->triple);
    if (own_link_word(plan, "*/ld-musl-*"))
        g_string_replace(triple, "-gnu", "-musl", 1);
    return g_string_free(triple, FALSE);
}

bool target_has_sysroot(const struct compiler_plan *plan, const char *directory)
{
    const char *option = own_link_word(plan, "--sysroot=?*");
    g_autofree char *own = realpath(option ? strchr(option, '=') + 1 : "/", NULL);
    g_autofree char *other = realpath(*directory ? directory : "/", NULL);
    return own && g_strcmp0(own, other) == 0;
}

char *target_libc_directory(const struct compiler_plan *plan)
{
    const char *file = own_link_word(plan, "*/crti.o");
    g_autofree char *directory = file ? g_path_get_dirname(file) : NULL;
    return directory ? realpath(directory, NULL) : NULL;
}

bool target_has_host_processor(const struct compiler_plan *plan)
{
    return strncmp(plan->triple, MEMPROF_HOST_TRIPLE, strcspn(plan->triple, "-") + 1) == 0;
}

bool target_is_cross(const struct compiler_plan *plan)
{
    if (g_str_equal(plan->triple, MEMPROF_HOST_TRIPLE) &&
        !any_matches(plan->options, PATTERNS("--sysroot=*")))
        return false;
    return !target_has_host_processor(plan) || !target_has_sysroot(plan, "/");
}

static bool shapes_code(const char *option, bool bare_metal)
{
    /* These only tune, depend on the machine that builds, or go with -pg. */
    if (matches_any(option, PATTERNS("-mtune=*", "-m*=native", "-mlibarch=*", "-m*fentry*",
                                     "-m*mcount*", "-mstack-protector-*")))
        return false;
    if (bare_metal)
        return matches_any(option, PATTERNS("-m*", "-E[BL]", "-f*short-enums", "-f*short-wchar",
                                            "-ffixed-*", "-fcall-saved-*", "-fcall-used-*"));
    /* The Linux runtime is position-independent, whatever the program is. */
    return matches_any(option, PATTERNS("-m*", "-E[BL]")) &&
           !matches_any(option, PATTERNS("-mcmodel=*", "-m*shared", "-m*plt", "-m*abicalls"));
}

/* A name that is no file here is one for GCC to search for. */
static void add_path(GStrvBuilder *options, const char *option, const char *path)
{
    g_autofree char *here = g_get_current_dir();
    bool is_relative = !g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_EXISTS);
    g_autofree char *joined =
        g_strconcat(option, is_relative ? here : "", is_relative ? "/" : "", path, NULL);
    g_strv_builder_add(options, joined);
}

GStrv target_options(const struct compiler_plan *plan)
{
    bool bare_metal = target_is_bare_metal(plan);
    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    for (GStrv word = plan->options; word && *word; word++) {
        if (shapes_code(*word, bare_metal))
            g_strv_builder_add(options, *word);
        else if (g_str_equal(*word, "-B") && word[1])
            add_path(options, "-B", *++word);
        else if (g_str_equal(*word, "-G") && word[1])
            g_strv_builder_add_many(options, "-G", *++word, NULL);
        else if (bare_metal) /* its runtime uses no C library */
            continue;
        else if (g_str_has_prefix(*word, "--sysroot="))
            add_path(options, "--sysroot=", strchr(*word, '=') + 1);
        else if (g_str_has_prefix(*word, "-specs=") && !g_str_has_suffix(*word, "memprof.specs"))
            add_path(options, "-specs=", strchr(*word, '=') + 1);
    }
    return g_strv_builder_end(options);
}
