/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "bound/program.h"

#include "symbols/demangle.h"
#include "symbols/lines.h"
#include "symbols/source-symbol.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

static struct routine *routine_new(struct program *program, const char *symbol)
{
    struct routine *routine = g_new0(struct routine, 1);
    routine->symbol = facts_string(program->facts, symbol);
    routine->calls = g_array_new(FALSE, FALSE, sizeof(struct call));
    routine->taken = g_ptr_array_new();
    routine->pointer_call.offset = NO_BOUND;
    routine->returns = true;
    routine->number = program->routines->len;
    g_ptr_array_add(program->routines, routine);
    return routine;
}

static void routine_free(gpointer data)
{
    struct routine *routine = data;
    g_array_unref(routine->calls);
    g_ptr_array_unref(routine->taken);
    g_free(routine->node);
    g_free(routine);
}

struct routine *routine_labelled(struct program *program, const char *label, bool *is_new)
{
    struct routine *routine = g_hash_table_lookup(program->by_label, label);
    *is_new = !routine;
    if (routine)
        return routine;
    routine = routine_new(program, label);
    routine->progress = WALKED;
    g_hash_table_insert(program->by_label, (char *)routine->symbol, routine);
    return routine;
}

struct routine *routine_imported(struct program *program, const char *symbol)
{
    static const char *const never_return[] = {
        "abort",   "exit",        "_exit",         "__assert_fail",  "__stack_chk_fail",
        "longjmp", "__cxa_throw", "__cxa_rethrow", "_Unwind_Resume", NULL};
    bool is_new;
    struct routine *routine = routine_labelled(program, symbol, &is_new);
    routine->obstacle = OBSTACLE_IMPORT;
    routine->returns = !g_strv_contains(never_return, symbol);
    return routine;
}

/* PowerPC's stubs find the import through a register of their caller's, but bear its name. */
static const char *import_of_stub(const struct image *image, const char *symbol)
{
    const char *kind = strstr(symbol, ".plt_"), *name = kind ? strchr(kind + 1, '.') : NULL;
    const struct image_symbol *import = name ? image_symbol_named(image, name + 1) : NULL;
    return import && import->kind == SYMBOL_IMPORT ? import->name : NULL;
}

struct routine *routine_at(struct program *program, uint64_t address)
{
    struct routine *routine = g_hash_table_lookup(program->by_address, GSIZE_TO_POINTER(address));
    if (routine)
        return routine;
    const struct image *image = program->image;
    const struct image_function *function = image_function_around(image, address);
    g_autofree char *stand_in = NULL;
    if (!function)
        stand_in = g_strdup_printf("0x%" PRIx64, address);
    else if (function->start != (address & ~image->thumb_bit))
        stand_in = g_strdup_printf("%s+0x%" PRIx64, function->symbol->name,
                                   (address & ~image->thumb_bit) - function->start);
    const char *symbol = stand_in || !function ? stand_in : function->symbol->name;
    g_assert(symbol);
    const char *import = import_of_stub(image, symbol);
    routine = import ? routine_imported(program, import) : routine_new(program, symbol);
    g_hash_table_insert(program->by_address, GSIZE_TO_POINTER(address), routine);
    if (import)
        return routine;
    routine->address = address;
    routine->function = function;
    routine->facts = g_hash_table_lookup(program->facts->functions, GSIZE_TO_POINTER(address));
    routine->is_stub = !function || g_str_has_suffix(symbol, "_veneer") ||
                       strstr(symbol, ".plt_") || g_str_has_suffix(symbol, "_from_thumb") ||
                       g_str_has_suffix(symbol, "_from_arm") || strstr(symbol, "Thunk_");
    if (!program->decoder || !image_section_at(image, address & ~image->thumb_bit)) {
        routine->obstacle = program->decoder ? OBSTACLE_OUTSIDE : OBSTACLE_PROCESSOR;
        routine->progress = WALKED;
    }
    return routine;
}

struct routine *routine_resolved(struct program *program, uint64_t resolver)
{
    struct routine *chooser = routine_at(program, resolver);
    g_autofree char *label = g_strdup_printf("(what %s chooses)", chooser->symbol);
    bool is_new;
    struct routine *choice = routine_labelled(program, label, &is_new);
    choice->is_choice |= is_new;
    choice->resolver = chooser;
    return choice;
}

struct routine *routine_missing(struct program *program, const char *name)
{
    bool is_new;
    struct routine *routine = routine_labelled(program, name, &is_new);
    routine->obstacle = OBSTACLE_OUTSIDE;
    return routine;
}

struct routine *routine_behind(struct routine *routine)
{
    enum { MOST_STUBS = 4 };
    for (unsigned i = 0; i < MOST_STUBS && routine->is_stub && routine->calls->len == 1; i++)
        routine = CALL(routine, 0)->callee;
    return routine;
}

void routine_add_call(struct routine *caller, struct call call)
{
    g_array_append_val(caller->calls, call);
}

unsigned program_new_visit(struct program *program)
{
    return ++program->visits;
}

static bool text_matches(const char *glob, const char *text)
{
    /* Most rules are plain names, and most names differ at once. */
    if (*glob != *text && !strchr("*?[\\", *glob))
        return false;
    return g_str_equal(glob, text) || fnmatch(glob, text, 0) == 0;
}

static bool symbol_matches(const char *glob, const char *symbol, bool is_mangled)
{
    if (text_matches(glob, symbol))
        return true;
    if (strchr(symbol, '.')) {
        g_autofree char *source = source_symbol(symbol);
        if (text_matches(glob, source))
            return true;
    }
    if (!is_mangled)
        return false;
    g_autofree char *name = demangle(symbol);
    g_autofree char *short_name = shorten_name(name);
    return text_matches(glob, name) || text_matches(glob, short_name);
}

static bool matches(const struct routine *routine, const char *glob, bool demangles)
{
    const struct image_function *function = routine->function;
    if (routine->is_choice)
        return false;
    if (!function || function->address != routine->address)
        return symbol_matches(glob, routine->symbol,
                              demangles && g_str_has_prefix(routine->symbol, "_Z"));
    for (const struct image_symbol *symbol = function->symbol; symbol; symbol = symbol->alias)
        if (symbol_matches(glob, symbol->name, demangles && g_str_has_prefix(symbol->name, "_Z")))
            return true;
    return false;
}

bool routine_matches(const struct routine *routine, const struct rule *rule, const char *glob)
{
    return matches(routine, glob, !rule->is_shipped);
}

const struct rule *routine_rule(const struct program *program, const struct routine *routine,
                                enum rule_kind kind, const struct rule *previous)
{
    bool is_about_callers = kind == RULE_STARTS_TASKS || kind == RULE_STARTS_HANDLERS;
    for (const struct rule *rule = previous ? previous->next : program->rules->latest[kind]; rule;
         rule = rule->next)
        if (rule->system != (program->is_for_linux ? FOR_FIRMWARE : FOR_LINUX) &&
            (!rule->is_shipped || !routine->facts || is_about_callers) &&
            routine_matches(routine, rule, rule->glob))
            return rule;
    return NULL;
}

GPtrArray *routines_named(struct program *program, const char *name)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < program->routines->len; i++) {
        struct routine *routine = ROUTINE(program->routines, i);
        if (routine->function && !routine->function->is_part && matches(routine, name, true))
            g_ptr_array_add(found, routine);
    }
    return found;
}

void routine_find_line(struct program *program, const struct routine *routine, uint64_t address,
                       const char **file, uint32_t *line)
{
    *file = "";
    *line = 0;
    if (!program->lines_opened)
        program->lines = lines_open(program->image->elf);
    program->lines_opened = true;
    const struct image_function *function = routine->function;
    if (!program->lines || !function)
        return;
    address &= ~program->image->thumb_bit;
    bool is_inside = address >= function->start && address < function->end;
    struct symbol symbol = {.name = function->symbol->name,
                            .file = function->symbol->file,
                            .start = function->start,
                            .size = function->end - function->start};
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct source_frame));
    lines_find(program->lines, &symbol, is_inside ? address : function->start, frames);
    if (frames->len > 1) {
        *file = g_array_index(frames, struct source_frame, is_inside).file;
        *line = g_array_index(frames, struct source_frame, is_inside).line;
    }
}

/* A cold part may be reached only through a table, or by an exception. */
static void attach_cold_part(struct program *program, const struct image_function *part)
{
    const char *name = part->symbol->name, *suffix = strstr(name, ".cold");
    g_autofree char *owner = suffix ? g_strndup(name, (size_t)(suffix - name)) : NULL;
    for (const struct image_symbol *symbol = owner ? image_symbol_named(program->image, owner)
                                                   : NULL;
         symbol; symbol = symbol->namesake) {
        if (*symbol->file && !g_str_equal(symbol->file, part->symbol->file))
            continue;
        gpointer key = GSIZE_TO_POINTER(symbol->address);
        GSList *parts = g_hash_table_lookup(program->parts, key);
        g_hash_table_steal(program->parts, key);
        g_hash_table_insert(program->parts, key, g_slist_prepend(parts, (gpointer)part));
    }
}

/* Assembly often gives a handler a plain label, at which no call arrives. */
static void add_labelled_code(struct program *program)
{
    const struct image *image = program->image;
    for (guint i = 0; i < image->symbols->len; i++) {
        const struct image_symbol *label = &g_array_index(image->symbols, struct image_symbol, i);
        const struct image_section *section = image_section_at(image, label->address);
        const struct image_function *around = image_function_around(image, label->address);
        if (label->kind != SYMBOL_LABEL || !section || !section->is_code || *label->name == '.' ||
            (!label->is_local && !image->thumb_bit) ||
            image_skip_data(image, label->address) != label->address ||
            (around && (around->symbol->size || around->start == label->address)))
            continue;
        struct routine *routine = routine_at(program, image_code_address(image, label->address, 0));
        routine->symbol = facts_string(program->facts, label->name);
        routine->is_stub = false;
    }
}

/* A shared library calls even its own public functions by way of the loader. */
static void add_lazy_binding(struct program *program)
{
    const struct image *image = program->image;
    for (guint i = 0; i < program->routines->len && image->binds_lazily; i++) {
        struct routine *stub = ROUTINE(program->routines, i);
        const struct routine *callee = routine_behind(stub);
        if (!stub->function && callee->function &&
            g_hash_table_contains(image->exports, callee->function->symbol->name))
            routine_add_call(
                stub, (struct call){.callee = routine_imported(program, "_dl_runtime_resolve")});
    }
}

static void build_graph(struct program *program)
{
    GArray *functions = program->image->functions;
    program->is_for_linux = image_symbol_named(program->image, "__libc_start_main") ||
                            image_symbol_named(program->image, "_DYNAMIC");
    program->has_exceptions = image_symbol_named(program->image, "__gxx_personality_v0") ||
                              image_symbol_named(program->image, "__gcc_personality_v0");
    for (guint i = 0; i < functions->len; i++) {
        const struct image_function *function = &g_array_index(functions, struct image_function, i);
        if (function->is_part)
            attach_cold_part(program, function);
        else
            routine_at(program, function->address);
    }
    if (!program->decoder)
        return;
    walk_new_routines(program);
    find_vector_tables(program);
    if (!program->is_for_linux && !program->is_cortex_m)
        add_labelled_code(program);
    walk_new_routines(program);
    resolve_pointer_calls(program);
    add_lazy_binding(program);
}

struct program *program_new(struct image *image, const struct rules *rules, GError **error)
{
    struct facts *facts = facts_read(image, error);
    if (!facts) {
        image_close(image);
        return NULL;
    }
    struct program *program = g_new(struct program, 1);
    *program =
        (struct program){image,
                         facts,
                         decoder_new(image),
                         rules,
                         g_ptr_array_new_with_free_func(routine_free),
                         g_hash_table_new(NULL, NULL),
                         g_hash_table_new(g_str_hash, g_str_equal),
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free),
                         .library_variables = g_hash_table_new(NULL, NULL),
                         g_hash_table_new(NULL, NULL),
                         .handovers = g_array_new(FALSE, FALSE, sizeof(struct handover)),
                         .vector_tables = g_array_new(FALSE, FALSE, sizeof(struct vector_table))};
    build_graph(program);
    return program;
}

void program_free(struct program *program)
{
    if (program->lines)
        lines_close(program->lines);
    if (program->decoder)
        decoder_free(program->decoder);
    g_ptr_array_unref(program->routines);
    g_hash_table_unref(program->by_address);
    g_hash_table_unref(program->by_label);
    g_hash_table_unref(program->parts);
    g_hash_table_unref(program->library_variables);
    g_hash_table_unref(program->literals);
    g_array_unref(program->handovers);
    g_array_unref(program->vector_tables);
    facts_free(program->facts);
    image_close(program->image);
    g_free(program);
}
