/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Known leaks, in LeakSanitizer's format: each line is "leak:PATTERN". A pattern matches
   anywhere in a frame's function, file or module; it may hold *, and ^ and $ at its ends. */
#include "config.h"

#include "load/reading.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static GRegex *compile_pattern(const char *pattern)
{
    g_autoptr(GString) regex = g_string_new("");
    for (const char *next = pattern; *next; next++) {
        if (*next == '*')
            g_string_append(regex, ".*");
        else if ((*next == '^' && next == pattern) || (*next == '$' && !next[1]))
            g_string_append_c(regex, *next);
        else
            g_string_append_printf(regex, "\\x%02x", (unsigned char)*next);
    }
    return g_regex_new(regex->str, G_REGEX_RAW, 0, NULL);
}

static bool read_patterns(const char *file, GPtrArray *patterns, GError **error)
{
    g_autofree char *text = NULL;
    size_t size;
    if (!g_file_get_contents(file, &text, &size, error))
        return false;
    if (strlen(text) != size)
        return FAIL(error, "%s: not plain text; save it as UTF-8", file);
    g_autoptr(GRegex) rule =
        g_regex_new("^[ \t]*(?:#.*|leak[ \t]*:[ \t]*([^ \t].*?)(?:[ \t]+#.*)?)?[ \t]*$",
                    G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
    size_t start = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n|\x1a", text + start, G_REGEX_RAW, 0);
    for (unsigned i = 0; lines[i]; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(rule, lines[i], 0, &match))
            return FAIL(error, "%s:%u: expected leak:PATTERN, not '%.80s'", file, i + 1, lines[i]);
        g_autofree char *pattern = g_match_info_fetch(match, 1);
        if (!pattern || !*pattern)
            continue;
        GRegex *regex = compile_pattern(pattern);
        if (!regex)
            return FAIL(error, "%s:%u: the pattern is too long", file, i + 1);
        g_ptr_array_add(patterns, regex);
    }
    return true;
}

static bool is_listed(const GPtrArray *patterns, const char *name)
{
    for (uint32_t i = 0; *name && i < patterns->len; i++)
        if (g_regex_match(patterns->pdata[i], name, 0, NULL))
            return true;
    return false;
}

static void suppress(struct profile *profile, const GPtrArray *patterns)
{
    g_autofree bool *functions = g_new0(bool, profile->function_count);
    for (uint32_t i = 1; i < profile->function_count; i++) {
        const struct function *function = &profile->functions[i];
        functions[i] = is_listed(patterns, function->name) ||
                       is_listed(patterns, function->short_name) ||
                       (function->module != PROFILE_NONE &&
                        is_listed(patterns, profile->modules[function->module].path));
    }
    g_autofree bool *locations = g_new(bool, profile->location_count);
    for (uint32_t i = 0; i < profile->location_count; i++)
        locations[i] = functions[profile->locations[i].function] ||
                       is_listed(patterns, profile->locations[i].file);
    g_autofree bool *nodes = g_new0(bool, profile->node_count);
    for (uint32_t i = 1; i < profile->node_count; i++)
        nodes[i] = nodes[profile->nodes[i].parent] || locations[profile->nodes[i].location];

    for (uint32_t i = 0; i < profile->path_count; i++) {
        struct path *path = &profile->paths[i];
        path->suppressed =
            nodes[path->node] || functions[path->allocator] || locations[path->origin];
        for (enum metric metric = 0; path->suppressed && metric < METRIC_COUNT; metric++)
            if (metric_descriptions[metric].source == FROM_LEAK_CHECK)
                path->metrics[metric] = 0;
    }
    sum_heaps(profile->builder, false);
}

bool apply_suppressions(struct builder *builder, GError **error)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    for (const GSList *link = builder->options->suppression_files; link; link = link->next)
        if (!read_patterns(link->data, patterns, error))
            return false;
    if (patterns->len > 0)
        suppress(&builder->profile, patterns);
    return true;
}
