/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads a rules file; doc/selecting.md and doc/allocators.md give the syntax. */
#include "iberty.h"

#include "rules.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

enum { MAX_RULES_BYTES = 16 << 20, DIGEST_BYTES = 16 };
static const char blanks[] = " \t";

static bool parse_operand(char *text, struct allocator_operand *operand)
{
    *operand = (struct allocator_operand){.given = true, .dereferenced = *text == '*'};
    text += operand->dereferenced;
    if (!has_prefix(text, "arg"))
        return !operand->dereferenced && parse_number(text, &operand->constant);
    char *arrow = strstr(text, "->");
    if (arrow) {
        *arrow = '\0';
        operand->members = arrow + 2;
    }
    unsigned long argument = 0;
    if (!parse_number(text + 3, &argument) || argument == 0 || argument > UINT_MAX)
        return false;
    operand->argument = (unsigned)argument;
    return !arrow || *operand->members;
}

static bool parse_size(char *text, struct allocator *allocator)
{
    char *times = *text ? strchr(text + 1, '*') : NULL;
    if (times)
        *times = '\0';
    return parse_operand(text, &allocator->size) &&
           (!times || parse_operand(times + 1, &allocator->count));
}

struct allocator_kind {
    const char *keyword;
    enum memprof_operation operation;
    bool takes_block, takes_size; /* without a block, it may take an arena */
};

static const char *parse_allocator_field(const char *field, const struct allocator_kind *kind,
                                         struct allocator *allocator)
{
    bool allocates = makes_block(allocator);
    char *value = xstrdup(field);
    const char *key = strsep(&value, "=");
    if (!value)
        return xasprintf("expected KEY=VALUE, not '%s'", field);

    bool valid = false;
    if (strcmp(key, "heap") == 0) {
        allocator->heap = strcmp(value, "system") == 0 ? NULL : value;
        valid = *value;
    } else if (strcmp(key, kind->takes_block ? "block" : "arena") == 0) {
        valid = parse_operand(value, &allocator->block) && allocator->block.argument;
    } else if (kind->operation == MEMPROF_OP_REALLOCATE && strcmp(key, "arena") == 0) {
        valid = parse_operand(value, &allocator->first_arena) && allocator->first_arena.argument;
    } else if (kind->takes_size && strcmp(key, "size") == 0) {
        valid = parse_size(value, allocator);
    } else if (allocates && strcmp(key, "result") == 0) {
        valid = parse_operand(value, &allocator->result) &&
                (allocator->result.dereferenced || allocator->result.members);
    } else if (allocates && strcmp(key, "success") == 0) {
        valid = parse_number(value, &allocator->success);
    } else {
        return xasprintf("'%s' has no meaning in this rule", key);
    }
    return valid ? NULL : xasprintf("bad value in '%s'", field);
}

/* A C++ name may hold blanks, so it ends where the first KEY= starts. */
static char *split_off_fields(char *text)
{
    for (char *blank = strpbrk(text, blanks); blank; blank = strpbrk(blank + 1, blanks)) {
        char *word = blank + strspn(blank, blanks);
        size_t letters = strspn(word, "abcdefghijklmnopqrstuvwxyz");
        if (letters && word[letters] == '=') {
            *blank = '\0';
            return word;
        }
    }
    return strchr(text, '\0');
}

static const char *parse_allocator(const struct allocator_kind *kind, char *text,
                                   const char *origin)
{
    char *fields = split_off_fields(text);
    if (!*text)
        return "expected a function's name";
    struct allocator allocator = {.operation = kind->operation, .heap = DEFAULT_HEAP_NAME};
    char *position = NULL;
    for (const char *field = strtok_r(fields, blanks, &position); field;
         field = strtok_r(NULL, blanks, &position)) {
        const char *problem = parse_allocator_field(field, kind, &allocator);
        if (problem)
            return problem;
    }
    if (kind->takes_size && !allocator.size.given)
        return "expected size=, as in size=arg1";
    if (kind->takes_block && !allocator.block.given)
        return "expected block=, as in block=arg1";

    struct allocator_rule *rule = XNEW(struct allocator_rule);
    *rule = (struct allocator_rule){user_options.allocators, text, origin, allocator};
    user_options.allocators = rule;
    return NULL;
}

static bool parse_task_field(char *value, struct task_rule *rule)
{
    const char *key = strsep(&value, "=");
    if (!value || rule->event >= OUT_OF_MEMORY)
        return false;
    if (rule->event <= TASK_NAME && strcmp(key, "name") == 0)
        return parse_operand(value, &rule->name) && rule->name.argument;
    if (rule->event == TASK_CREATE && strcmp(key, "stack") == 0)
        return parse_operand(value, &rule->stack) && rule->stack.argument;
    if (rule->event == TASK_CREATE && strcmp(key, "depth") == 0)
        return parse_operand(value, &rule->depth) && rule->depth.argument;
    if (strcmp(key, "task") != 0)
        return false;
    if (rule->event == TASK_SWITCH && strcmp(value, "result") == 0)
        return rule->is_result = true;
    char *end = value;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (end == value || strcmp(end, "()") != 0)
        return parse_operand(value, &rule->task) && rule->task.argument;
    *end = '\0';
    rule->query = value;
    return true;
}

static const char *parse_task(enum task_event event, char *text, const char *origin)
{
    char *fields = split_off_fields(text);
    if (!*text)
        return "expected a function's name";
    struct task_rule *rule = XNEW(struct task_rule);
    *rule = (struct task_rule){
        .next = user_options.tasks, .glob = text, .origin = origin, .event = event};
    char *position = NULL;
    for (const char *field = strtok_r(fields, blanks, &position); field;
         field = strtok_r(NULL, blanks, &position))
        if (!parse_task_field(xstrdup(field), rule))
            return xasprintf("'%s' has no meaning in this rule", field);
    if (rule->stack.given != rule->depth.given)
        return "stack= and depth= go together";
    if (event == TASK_NAME && !rule->name.given)
        return "expected name=, as in name=arg2";
    user_options.tasks = rule;
    return rule->task.given || rule->query || rule->is_result || event >= OUT_OF_MEMORY
               ? NULL
               : "expected task=, as in task=arg1";
}

/* This is read as the function returns, so it may also start at a variable. */
static bool parse_late_operand(char *text, struct allocator_operand *operand)
{
    if (!(isalpha((unsigned char)*text) || *text == '_') ||
        (has_prefix(text, "arg") && isdigit((unsigned char)text[3])))
        return parse_operand(text, operand);
    *operand = (struct allocator_operand){.given = true, .variable = text};
    while (isalnum((unsigned char)*text) || *text == '_')
        text++;
    if (!has_prefix(text, "->"))
        return !*text;
    *text = '\0';
    operand->members = text + 2;
    return *operand->members;
}

static bool parse_free_bytes_field(char *value, struct free_bytes_rule *rule)
{
    const struct {
        const char *key;
        struct allocator_operand *operand;
    } fields[] = {{"arena", &rule->arena}, {"free", &rule->free}, {"least", &rule->least},
                  {"total", &rule->total}, {"used", &rule->used}, {"peak", &rule->peak},
                  {"unit", &rule->unit}};
    const char *key = strsep(&value, "=");
    if (value && strcmp(key, "heap") == 0)
        return *(rule->heap = value);
    for (size_t i = 0; value && i < ARRAY_SIZE(fields); i++)
        if (strcmp(key, fields[i].key) == 0)
            return parse_late_operand(value, fields[i].operand);
    return false;
}

static const char *parse_free_bytes(char *text)
{
    char *fields = split_off_fields(text);
    if (!*text)
        return "expected a function's name";
    struct free_bytes_rule *rule = XNEW(struct free_bytes_rule);
    *rule = (struct free_bytes_rule){
        .next = user_options.free_bytes, .glob = text, .heap = DEFAULT_HEAP_NAME};
    char *position = NULL;
    for (const char *field = strtok_r(fields, blanks, &position); field;
         field = strtok_r(NULL, blanks, &position))
        if (!parse_free_bytes_field(xstrdup(field), rule))
            return xasprintf("'%s' has no meaning in this rule", field);
    user_options.free_bytes = rule;
    return rule->free.given || (rule->total.given && rule->used.given)
               ? NULL
               : "expected free=, or total= and used=";
}

static const char *parse_macro(const char *text)
{
    struct macro_rule *rule = XNEW(struct macro_rule);
    *rule = (struct macro_rule){user_options.macros, text};
    user_options.macros = rule;
    return isalpha((unsigned char)*text) || *text == '_' ? NULL : "expected a macro's name";
}

/* A # inside a word is no comment: demangled lambdas have one. */
static char *trim(char *line)
{
    line += strspn(line, blanks);
    char *end = line;
    while (*end && !(*end == '#' && (end == line || isblank((unsigned char)end[-1]))))
        end++;
    while (end > line && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return line;
}

static const char *parse_line(char *line, const char *origin)
{
    static const struct allocator_kind kinds[] = {
        {"allocate", MEMPROF_OP_ALLOCATE, false, true},
        {"reallocate", MEMPROF_OP_REALLOCATE, true, true},
        {"free", MEMPROF_OP_FREE, true, false},
        {"free-all", MEMPROF_OP_FREE_ALL, false, false},
        {"free-range", MEMPROF_OP_FREE_ALL, true, true},
    };
    static const char *const task_keywords[] = {
        "task-create",   "task-name",        "task-start",      "task-switch",  "task-delete",
        "out-of-memory", "stays-privileged", "leaves-ram-open", "returns-twice"};
    char *key_end = line + strcspn(line, " \t=");
    char *value = key_end + strspn(key_end, " \t=");
    *key_end = '\0';
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (strcmp(line, kinds[i].keyword) == 0)
            return parse_allocator(&kinds[i], value, origin);
    for (size_t i = 0; i < ARRAY_SIZE(task_keywords); i++)
        if (strcmp(line, task_keywords[i]) == 0)
            return parse_task((enum task_event)i, value, origin);
    if (has_prefix(line, "stack-")) /* for "memprof stack" */
        return NULL;
    if (strcmp(line, "free-bytes") == 0)
        return parse_free_bytes(value);
    if (strcmp(line, "define") == 0)
        return parse_macro(value);
    const char *problem = parse_selection(line, value, origin);
    return problem == unknown_key ? xasprintf("unknown rule '%s'", line) : problem;
}

static const char *parse_text(char *text, const char *path)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (has_prefix(text, byte_order_mark))
        text += strlen(byte_order_mark);
    for (unsigned number = 1; *text; number++) {
        char *line = text;
        char *end = line + strcspn(line, "\r\n");
        text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        line = trim(line);
        if (!*line)
            continue;
        const char *origin = xasprintf("%s:%u", path, number);
        const char *problem = parse_line(line, origin);
        if (problem)
            return xasprintf("%s: %s", origin, problem);
    }
    return NULL;
}

/* A source tree may well have a directory called lwip, or a program called nuttx. */
static bool may_be_rules_file(const char *name)
{
    FILE *file = fopen(name, "rb");
    if (!file)
        return access(name, F_OK) == 0;
    bool is_text = fgetc(file) != 0x7f && !ferror(file); /* that byte begins an ELF file */
    fclose(file);
    return is_text;
}

/* A bare word that names no file here may name one of the shipped sets. */
static const char *locate(const char *name)
{
    Dl_info self;
    if (strpbrk(name, "/.") || !dladdr(&user_options, &self))
        return name;
    char *plugin = xstrdup(self.dli_fname);
    char *shipped = xasprintf("%s/" MEMPROF_RULES_FROM_PLUGIN "/%s.rules", dirname(plugin), name);
    const char *found = realpath(shipped, NULL);
    free(shipped);
    free(plugin);
    return found && !may_be_rules_file(name) ? found : name;
}

static void remember(const char *path, const char *text, size_t size)
{
    unsigned char digest[DIGEST_BYTES];
    md5_buffer(text, size, digest);
    char *hex = XNEWVEC(char, 2 * sizeof digest + 1);
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(hex + 2 * i, 3, "%02x", digest[i]);
    struct rules_file *file = XNEW(struct rules_file);
    *file = (struct rules_file){user_options.files, path, hex};
    user_options.files = file;
}

const char *parse_rules_file(const char *name)
{
    const char *path = locate(name);
    FILE *file = fopen(path, "rb");
    if (!file)
        return xasprintf("cannot open %s: %s%s", path, strerror(errno),
                         strpbrk(path, "/.") ? "" : "; nor has memprof any rules of that name");
    char *text = XCNEWVEC(char, MAX_RULES_BYTES + 2); /* pages that stay untouched cost nothing */
    size_t size = fread(text, 1, MAX_RULES_BYTES + 1, file);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return xasprintf("cannot read %s: %s", path, strerror(failure));
    if (size > MAX_RULES_BYTES)
        return xasprintf("%s is larger than %d MiB", path, MAX_RULES_BYTES >> 20);
    if (strlen(text) != size)
        return xasprintf("%s is not UTF-8 text", path);
    remember(path, text, size);
    return parse_text(text, path);
}
