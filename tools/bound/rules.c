/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "bound/rules.h"

#include "failure.h"
#include "units.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MOST_RULES_BYTES = 16 << 20 };
#define GREATEST_NUMBER UINT32_MAX

static const struct {
    const char *keyword, *key;
} forms[RULE_KINDS] = {
    [RULE_TOTAL] = {"stack-total", "bytes"},
    [RULE_FRAME] = {"stack-frame", "bytes"},
    [RULE_RECURSION] = {"stack-recursion", "depth"},
    [RULE_SELF_CALLS] = {"stack-calls-itself", "depth"},
    [RULE_CALLS] = {"stack-calls", "to"},
    [RULE_NEVER] = {"stack-never-calls", "to"},
    [RULE_KEEPS_TYPES] = {"stack-keeps-types", NULL},
    [RULE_NO_ADDRESSES] = {"stack-takes-no-address", NULL},
    [RULE_SWITCH] = {"stack-switch", NULL},
    [RULE_TASK] = {"stack-task", NULL},
    [RULE_HANDLER] = {"stack-handler", NULL},
    [RULE_NO_HANDLER] = {"stack-no-handler", NULL},
    [RULE_STARTS_TASKS] = {"stack-starts-tasks", NULL},
    [RULE_STARTS_HANDLERS] = {"stack-starts-handlers", NULL},
    [RULE_NESTING] = {"stack-nesting", "depth"},
};

/* Commas inside a type's brackets do not count. */
static GStrv split_targets(const char *text)
{
    g_autoptr(GStrvBuilder) targets = g_strv_builder_new();
    while (*text) {
        size_t length = 0;
        for (int depth = 0; text[length] && (depth > 0 || text[length] != ','); length++)
            depth += (text[length] == '(') - (text[length] == ')');
        g_autofree char *target = g_strstrip(g_strndup(text, length));
        if (*target)
            g_strv_builder_add(targets, target);
        text += length + (text[length] == ',');
    }
    return g_strv_builder_end(targets);
}

static bool parse_rule(enum rule_kind kind, const char *text, struct rule *rule, GError **error)
{
    const char *key = forms[kind].key;
    const char *equals = key ? strrchr(text, '=') : NULL;
    rule->glob = g_strchomp(g_strndup(text, equals ? (size_t)(equals - text) : strlen(text)));
    bool has_key = equals && g_str_has_suffix(rule->glob, key);
    if (has_key) {
        char *start = strchr(rule->glob, '\0') - strlen(key);
        has_key = start == rule->glob || g_ascii_isspace(start[-1]);
        *start = '\0';
    }
    if ((key && !has_key) || (kind == RULE_NESTING) != !*g_strchomp(rule->glob))
        return FAIL(error, "expected '%s%s%s%s%s'", forms[kind].keyword,
                    kind == RULE_NESTING ? "" : " FUNCTION", key ? " " : "", key ? key : "",
                    !key          ? ""
                    : *key == 't' ? "=FUNCTION,..."
                                  : "=N");
    if (!key)
        return true;
    if (*key == 't') {
        rule->targets = split_targets(equals + 1);
        return true;
    }
    uint64_t number = 0;
    bool is_depth = *key == 'd';
    if (!parse_quantity(equals + 1, is_depth ? UNIT_COUNT : UNIT_BYTES, &number) ||
        number > GREATEST_NUMBER || (is_depth && number == 0))
        return FAIL(error, "'%s' is not a %s", equals + 1,
                    is_depth ? "depth such as 8" : "size such as 256 or 2K");
    rule->number = (int64_t)number;
    return true;
}

/* Other lines are the plugin's. */
static bool parse_line(struct rules *rules, const char *text, struct rule origin, GError **error)
{
    g_autofree char *line = g_strdup(text);
    char *end = line;
    while (*end && !(*end == '#' && (end == line || g_ascii_isspace(end[-1]))))
        end++;
    *end = '\0';
    g_strstrip(line);
    if (!g_str_has_prefix(line, "stack-"))
        return true;
    size_t length = strcspn(line, " \t");
    for (enum rule_kind kind = 0; kind < RULE_KINDS; kind++) {
        if (strlen(forms[kind].keyword) != length ||
            strncmp(line, forms[kind].keyword, length) != 0)
            continue;
        struct rule *rule = g_new(struct rule, 1);
        *rule = origin;
        rule->next = rules->latest[kind];
        rules->latest[kind] = rule;
        return parse_rule(kind, g_strchug(line + length), rule, error);
    }
    return FAIL(error, "unknown rule '%.*s'", (int)length, line);
}

struct rules *rules_new(void)
{
    struct rules *rules = g_new0(struct rules, 1);
    const char *const *const sets[] = {[FOR_ANY_SYSTEM] = common_rules,
                                       [FOR_LINUX] = linux_rules,
                                       [FOR_FIRMWARE] = firmware_rules};
    for (unsigned system = 0; system < G_N_ELEMENTS(sets); system++)
        for (const char *const *line = sets[system]; *line; line++)
            if (!parse_line(rules, *line, (struct rule){.system = system, .is_shipped = true},
                            NULL))
                g_error("bad rule: %s", *line);
    return rules;
}

bool rules_read(struct rules *rules, const char *path, GError **error)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return FAIL(error, "cannot open %s: %s", path, g_strerror(errno));
    g_autofree char *text = g_malloc0(MOST_RULES_BYTES + 2); /* untouched pages cost nothing */
    size_t size = fread(text, 1, MOST_RULES_BYTES + 1, file);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return FAIL(error, "cannot read %s: %s", path, g_strerror(failure));
    if (size > MOST_RULES_BYTES)
        return FAIL(error, "%s is larger than %d MiB", path, MOST_RULES_BYTES >> 20);
    if (strlen(text) != size)
        return FAIL(error, "%s is not UTF-8 text", path);
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *line = text + (g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0);
    for (unsigned number = 1; *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        if (!parse_line(rules, line, (struct rule){0}, error)) {
            g_prefix_error(error, "%s:%u: ", path, number);
            return false;
        }
        line = next;
    }
    return true;
}

void rules_free(struct rules *rules)
{
    for (enum rule_kind kind = 0; kind < RULE_KINDS; kind++) {
        for (struct rule *rule = (struct rule *)rules->latest[kind], *next; rule; rule = next) {
            next = (struct rule *)rule->next;
            g_free(rule->glob);
            g_strfreev(rule->targets);
            g_free(rule);
        }
    }
    g_free(rules);
}
