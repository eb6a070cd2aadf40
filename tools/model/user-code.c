/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The plugin marks the system headers that it sees. Usual places and names stand in for it where
   code has no probes, and in captures of format version 1. */
#include "config.h"

#include "model/user-code.h"

#include <string.h>

static const char system_header[] = "/usr/(local/)?include/"
                                    "|/include/c\\+\\+/v?\\d|/libstdc\\+\\+-v3/"
                                    "|/lib(64)?/gcc(-cross)?/"
                                    "|/\\w+-(\\w+-)?(linux-\\w+|eabi\\w*|elf)/(sys-)?include/"
                                    "|sysroot/include/";
static const char system_library[] = "^(/usr(/[^/]+-[^/]+)?)?/lib(32|64)?/";

static bool is_standard(const char *name)
{
    return g_str_has_prefix(name, "std::") || g_str_has_prefix(name, "__gnu_cxx::");
}

static bool is_prebuilt(const struct function *function)
{
    return !function->probed && function->module != PROFILE_NONE;
}

bool function_is_a_librarys_own(const struct function *function)
{
    return is_prebuilt(function) && function->module != 0 && !is_standard(function->short_name) &&
           !strstr(function->short_name, "+0x");
}

/* VERDICTS remembers each text's, plus 1. */
static bool matches(GHashTable *verdicts, const GRegex *regex, const char *text)
{
    int verdict = GPOINTER_TO_INT(g_hash_table_lookup(verdicts, text));
    if (verdict == 0) {
        verdict = 1 + g_regex_match(regex, text, 0, NULL);
        g_hash_table_insert(verdicts, (gpointer)text, GINT_TO_POINTER(verdict));
    }
    return verdict > 1;
}

bool *profile_library_locations(const struct profile *profile)
{
    g_autoptr(GRegex) header = g_regex_new(system_header, 0, 0, NULL);
    g_autoptr(GRegex) library = g_regex_new(system_library, 0, 0, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) modules = g_hash_table_new(NULL, NULL);
    bool *in_library = g_new0(bool, profile->location_count);
    for (uint32_t i = 1; i < profile->location_count; i++) {
        const struct location *location = &profile->locations[i];
        const struct function *function = &profile->functions[location->function];
        bool is_foreign = is_prebuilt(function) && function->module != 0;
        in_library[i] =
            (*location->file ? matches(files, header, location->file)
                             : is_standard(function->short_name)) ||
            (is_foreign && matches(modules, library, profile->modules[function->module].path));
    }
    return in_library;
}

/* The plugin sees no size pass through a function that copies a string. */
static bool has_wrapper_name(const char *name)
{
    static const char *const whole[] = {"xmalloc", "xcalloc", "xrealloc"};
    static const char *const ends[] = {"strdup",  "strndup",      "Strdup",
                                       "Strndup", "operator new", "operator new[]"};
    for (size_t i = 0; i < G_N_ELEMENTS(whole); i++)
        if (strcmp(name, whole[i]) == 0)
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (g_str_has_suffix(name, ends[i]))
            return !g_str_has_prefix(name, "test");
    return false;
}

/* Where there are no probes, the name is all that there is to go by. */
static bool sounds_like_allocator(const char *name)
{
    static const char *const parts[] = {"malloc", "calloc",   "realloc",
                                        "zalloc", "memalign", "memdup"};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (strstr(lower, parts[i]))
            return !g_str_has_prefix(name, "test") && !strstr(name, "+0x");
    return false;
}

bool location_is_wrapper(const struct profile *profile, const struct location *location)
{
    const struct function *function = &profile->functions[location->function];
    return location->forwards || has_wrapper_name(function->short_name) ||
           (is_prebuilt(function) && sounds_like_allocator(function->short_name));
}
