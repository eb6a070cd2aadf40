/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The lines of a rules file that start with "stack-"; doc/stack-bound.md explains them. */
#ifndef MEMPROF_BOUND_RULES_H
#define MEMPROF_BOUND_RULES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum rule_kind {
    RULE_TOTAL,
    RULE_FRAME,
    RULE_RECURSION,
    RULE_SELF_CALLS,
    RULE_CALLS,
    RULE_NEVER,
    RULE_KEEPS_TYPES,
    RULE_NO_ADDRESSES,
    RULE_SWITCH,
    RULE_TASK,
    RULE_HANDLER,
    RULE_NO_HANDLER,
    RULE_STARTS_TASKS,
    RULE_STARTS_HANDLERS,
    RULE_NESTING,
    RULE_KINDS
};

struct rule {
    const struct rule *next; /* an earlier one of its kind */
    char *glob;
    int64_t number;
    GStrv targets;
    enum { FOR_ANY_SYSTEM, FOR_LINUX, FOR_FIRMWARE } system;
    bool is_shipped; /* it is about a library, so not about code that the plugin compiled */
};

struct rules {
    const struct rule *latest[RULE_KINDS];
};

struct rules *rules_new(void);
bool rules_read(struct rules *rules, const char *path, GError **error);
void rules_free(struct rules *rules);
typedef struct rules Rules; /* for g_autoptr */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rules, rules_free)

/* Lines, up to a null. */
extern const char *const common_rules[], *const linux_rules[], *const firmware_rules[];

/* Targets that are no function's name. */
#define TARGET_TYPE "type:" /* a prefix: the functions of that type whose address is taken */
/* "given:F:N" is those that are F's Nth argument. Where all are known, they replace the types. */
#define TARGET_GIVEN "given:"
#define TARGET_CONSTRUCTORS "(constructors)"

#endif
