/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the user asked for in options and rules files. Nothing here is ever freed: it lives as
   long as the compiler. */
#ifndef MEMPROF_PLUGIN_RULES_H
#define MEMPROF_PLUGIN_RULES_H

#include <memprof/abi.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

static inline bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

enum probe_mode { MODE_PROFILE, MODE_HEAP, MODE_TRACE, MODE_TRACE_ALL, MODE_STATIC };

/* Nearest first. */
enum rule_subject { RULE_EXACT_NAME, RULE_NAME, RULE_SECTION, RULE_FILE };

struct selection_rule {
    const struct selection_rule *next;
    enum rule_subject subject;
    bool includes;
    const char *glob;
    const char *origin; /* for notes */
};

/* A value that an allocator's arguments give: 16, arg2, *arg2 or arg1->info.size. */
struct allocator_operand {
    bool given;
    bool dereferenced;
    unsigned argument; /* from 1; 0 for a constant */
    unsigned long constant;
    const char *members;  /* "info.size" or "heap->size", or null */
    const char *variable; /* in the argument's place, or null */
};

struct allocator {
    enum memprof_operation operation;
    const char *heap;               /* null for the system heap */
    struct allocator_operand block; /* or the arena, as in abi.h */
    struct allocator_operand size, count;
    struct allocator_operand first_arena; /* for a reallocation of no block */
    struct allocator_operand result;      /* if not given, the return value */
    unsigned long success;                /* the return value that makes a given result valid */
};
#define DEFAULT_HEAP_NAME "pool"

static inline bool makes_block(const struct allocator *allocator)
{
    return allocator->operation == MEMPROF_OP_ALLOCATE ||
           allocator->operation == MEMPROF_OP_REALLOCATE;
}

struct allocator_rule {
    const struct allocator_rule *next;
    const char *glob;
    const char *origin;
    struct allocator allocator;
};

/* The first five are in the order in which one function's hooks run. The rest have no task. */
enum task_event {
    TASK_CREATE,
    TASK_NAME,
    TASK_START,
    TASK_SWITCH,
    TASK_DELETE,
    OUT_OF_MEMORY,
    STAYS_PRIVILEGED,
    LEAVES_RAM_OPEN,
    RETURNS_TWICE
};

struct task_rule {
    const struct task_rule *next;
    const char *glob;
    const char *origin;
    enum task_event event;
    struct allocator_operand task, name;
    struct allocator_operand stack, depth; /* which counts what the stack points to */
    const char *query;                     /* a function that returns the task, or null */
    bool is_result;                        /* the function itself returns it */
};

/* Free bytes are FREE, or TOTAL less USED; the fewest so far are LEAST, or TOTAL less PEAK. */
struct free_bytes_rule {
    const struct free_bytes_rule *next;
    const char *glob, *heap;
    struct allocator_operand arena, free, least, total, used, peak, unit;
};

struct macro_rule {
    const struct macro_rule *next;
    const char *definition; /* as after -D */
};

struct rules_file {
    const struct rules_file *next;
    const char *path;
    const char *digest;
};

enum libcall_choice { LIBCALLS_BY_DEFAULT, LIBCALLS_ON, LIBCALLS_OFF };

struct plugin_options {
    enum probe_mode mode;
    bool bare_metal;
    bool explain;
    enum libcall_choice helpers;
    bool only_included;
    unsigned long min_size;
    const struct selection_rule *selection;
    const struct allocator_rule *allocators; /* latest first */
    const struct task_rule *tasks;
    const struct free_bytes_rule *free_bytes;
    const struct macro_rule *macros;
    unsigned long cores; /* 0 for the target's default */
    const struct rules_file *files;
};
extern struct plugin_options user_options;

/* These return null, or what is wrong. VALUE may be null. */
const char *parse_option(const char *key, const char *value);
const char *parse_selection(const char *key, const char *value, const char *origin);
const char *parse_rules_file(const char *name);
/* What parse_selection returns for a key that is not its own. */
extern const char unknown_key[];
bool parse_number(const char *text, unsigned long *number);

/* Every way to write the name of a function and of those around it. */
struct name_list {
    char **names;
    size_t count;
};
void name_list_add(struct name_list *list, const char *symbol);
void name_list_free(struct name_list *list);
/* For messages. The caller frees it. */
char *readable_name(const char *symbol);

/* The nearest rule that matches, or null. SECTION and FILE may be null. */
const struct selection_rule *find_selection_rule(const struct name_list *names, const char *section,
                                                 const char *file);
const struct allocator_rule *find_allocator_rule(const char *symbol);
const struct task_rule *find_task_rule(const char *symbol, enum task_event event);
const struct free_bytes_rule *find_free_bytes_rule(const char *symbol);

/* Describes SYMBOL if it is one of the C or C++ library's replaceable allocators. */
bool find_system_allocator(const char *symbol, struct allocator *allocator);

#ifdef __cplusplus
}
#endif

#endif
