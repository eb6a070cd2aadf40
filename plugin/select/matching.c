/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Matches functions against rules. */
#include "iberty.h"

#include "rules.h"

#include <fnmatch.h>

/* Takes NAME over. */
static void keep_name(struct name_list *list, char *name)
{
    if (!name)
        return;
    list->names = XRESIZEVEC(char *, list->names, list->count + 1);
    list->names[list->count++] = name;
}

/* The name as it stands in the source: no template arguments, ABI tags or unnamed namespaces. */
static char *plain_name(const char *name)
{
    static const char unnamed[] = "(anonymous namespace)::";
    char *plain = xstrdup(name);
    char *end = plain;
    unsigned depth = 0;
    while (*name) {
        size_t length = 1;
        bool wanted = depth == 0;
        if (has_prefix(name, "operator")) {
            length = strlen("operator") + strspn(name + strlen("operator"), "<=>-");
        } else if (has_prefix(name, unnamed)) {
            length = strlen(unnamed);
            wanted = false;
        } else if (has_prefix(name, "[abi:")) {
            length = strcspn(name, "]");
            length += name[length] != '\0';
            wanted = false;
        } else if (*name == '<' || has_prefix(name, " <")) {
            depth += *name == '<';
            wanted = false;
        } else if (*name == '>' && depth) {
            depth--;
        }
        if (wanted)
            end = mempcpy(end, name, length);
        name += length;
    }
    *end = '\0';
    return plain;
}

void name_list_add(struct name_list *list, const char *symbol)
{
    /* OpenMP regions and coroutine bodies are named after their function. */
    const char *outlined = strstr(symbol, "._omp_");
    char *own = outlined ? xstrndup(symbol, (size_t)(outlined - symbol)) : xstrdup(symbol);
    char *qualified = cplus_demangle_v3(own, DMGL_ANSI);
    if (qualified) {
        keep_name(list, plain_name(qualified));
        keep_name(list, qualified);
        keep_name(list, cplus_demangle_v3(own, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP));
    }
    keep_name(list, own);
}

void name_list_free(struct name_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->names[i]);
    free((void *)list->names);
}

char *readable_name(const char *symbol)
{
    char *name = cplus_demangle_v3(symbol, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
    return name ? name : xstrdup(symbol);
}

/* Equality comes first, for names like operator[]. */
static bool matches(const char *glob, const char *text)
{
    return strcmp(glob, text) == 0 || fnmatch(glob, text, 0) == 0;
}

static bool matches_name(const struct name_list *list, const char *glob, bool exactly)
{
    for (size_t i = 0; i < list->count; i++)
        if (exactly ? strcmp(glob, list->names[i]) == 0 : matches(glob, list->names[i]))
            return true;
    return false;
}

static bool matches_file(const char *glob, const char *file)
{
    if (has_prefix(glob, "./"))
        glob += 2;
    for (const char *tail = file; tail; tail = strchr(tail, '/')) {
        if (matches(glob, tail) || (*tail == '/' && matches(glob, tail + 1)))
            return true;
        tail += *tail == '/';
    }
    char *absolute = realpath(file, NULL);
    bool found = absolute && matches(glob, absolute);
    free(absolute);
    return found;
}

static bool is_nearer(const struct selection_rule *rule, const struct selection_rule *other)
{
    return rule->subject != other->subject ? rule->subject < other->subject : !rule->includes;
}

const struct selection_rule *find_selection_rule(const struct name_list *names, const char *section,
                                                 const char *file)
{
    const struct selection_rule *nearest = NULL;
    for (const struct selection_rule *rule = user_options.selection; rule; rule = rule->next) {
        if (nearest && !is_nearer(rule, nearest))
            continue;
        if (rule->subject == RULE_FILE ? file && matches_file(rule->glob, file)
            : rule->subject == RULE_SECTION
                ? section && matches(rule->glob, section)
                : matches_name(names, rule->glob, rule->subject == RULE_EXACT_NAME))
            nearest = rule;
    }
    return nearest;
}

const struct allocator_rule *find_allocator_rule(const char *symbol)
{
    struct name_list names = {0};
    name_list_add(&names, symbol);
    const struct allocator_rule *rule = user_options.allocators;
    while (rule && !matches_name(&names, rule->glob, false))
        rule = rule->next;
    name_list_free(&names);
    return rule;
}

const struct task_rule *find_task_rule(const char *symbol, enum task_event event)
{
    const struct task_rule *rule = user_options.tasks;
    if (!rule)
        return NULL;
    struct name_list names = {0};
    name_list_add(&names, symbol);
    while (rule && !(rule->event == event && matches_name(&names, rule->glob, false)))
        rule = rule->next;
    name_list_free(&names);
    return rule;
}

const struct free_bytes_rule *find_free_bytes_rule(const char *symbol)
{
    const struct free_bytes_rule *rule = user_options.free_bytes;
    if (!rule)
        return NULL;
    struct name_list names = {0};
    name_list_add(&names, symbol);
    while (rule && !matches_name(&names, rule->glob, false))
        rule = rule->next;
    name_list_free(&names);
    return rule;
}
