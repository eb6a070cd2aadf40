/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The -fplugin-arg-memprof- options. */
#include "iberty.h"

#include "rules.h"

#include <ctype.h>
#include <errno.h>
#include <memprof/compact.h>

struct plugin_options user_options;
const char unknown_key[] = "no such option";

bool parse_number(const char *text, unsigned long *number)
{
    if (!isdigit((unsigned char)*text))
        return false;
    char *end = NULL;
    errno = 0;
    *number = strtoul(text, &end, 10);
    return !*end && !errno;
}

const char *parse_selection(const char *key, const char *value, const char *origin)
{
    static const struct {
        const char *key;
        enum rule_subject subject;
        bool includes;
    } kinds[] = {
        {"exclude", RULE_NAME, false},
        {"include", RULE_NAME, true},
        {"exclude-section", RULE_SECTION, false},
        {"include-section", RULE_SECTION, true},
        {"exclude-file", RULE_FILE, false},
        {"include-file", RULE_FILE, true},
    };
    if (strcmp(key, "min-size") == 0)
        return parse_number(value, &user_options.min_size) ? NULL : "expected a number";
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        if (strcmp(key, kinds[i].key) != 0)
            continue;
        if (!*value)
            return "expected a pattern";
        struct selection_rule *rule = XNEW(struct selection_rule);
        *rule = (struct selection_rule){user_options.selection, kinds[i].subject, kinds[i].includes,
                                        xstrdup(value), origin};
        if (rule->subject == RULE_NAME && !strpbrk(value, "*?["))
            rule->subject = RULE_EXACT_NAME;
        user_options.selection = rule;
        user_options.only_included |= rule->includes;
        return NULL;
    }
    return unknown_key;
}

static const char *parse_mode(const char *value)
{
    if (strcmp(value, "profile") == 0)
        user_options.mode = MODE_PROFILE;
    else if (strcmp(value, "heap") == 0)
        user_options.mode = MODE_HEAP;
    else if (strcmp(value, "trace") == 0)
        user_options.mode = MODE_TRACE;
    else if (strcmp(value, "trace-all") == 0)
        user_options.mode = MODE_TRACE_ALL;
    else if (strcmp(value, "static") == 0)
        user_options.mode = MODE_STATIC;
    else
        return "the modes are profile, heap, trace, trace-all and static";
    return NULL;
}

const char *parse_option(const char *key, const char *value)
{
    if (strcmp(key, "explain") == 0) {
        user_options.explain = true;
        return value ? "it takes no value" : NULL;
    }
    if (!value)
        value = "";
    if (strcmp(key, "mode") == 0)
        return parse_mode(value);
    if (strcmp(key, "os") == 0) {
        user_options.bare_metal = strcmp(value, "none") == 0;
        return user_options.bare_metal || strcmp(value, "linux") == 0
                   ? NULL
                   : "the systems are linux and none";
    }
    if (strcmp(key, "helpers") == 0) {
        user_options.helpers = strcmp(value, "off") == 0 ? LIBCALLS_OFF : LIBCALLS_ON;
        return user_options.helpers == LIBCALLS_OFF || strcmp(value, "on") == 0
                   ? NULL
                   : "expected on or off";
    }
    if (strcmp(key, "cores") == 0)
        return parse_number(value, &user_options.cores) && user_options.cores >= 1 &&
                       user_options.cores <= MEMPROF_MOST_CORES
                   ? NULL
                   : "expected a number from 1 to " MEMPROF_QUOTE(MEMPROF_MOST_CORES);
    if (strcmp(key, "rules") == 0)
        return *value ? parse_rules_file(value) : "expected a file name";
    return parse_selection(key, value, xasprintf("option %s=%s", key, value));
}
