/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the functions whose address is taken, and the types that the program shares with code
   that the plugin did not compile. */
#include "config.h"

#include "bound/pointers/resolver.h"

static void take_as(struct resolver *resolver, struct routine *routine, const char *type)
{
    if (routine->ends_interrupt && routine->facts && routine->facts->flags & MEMPROF_FACT_HANDLER)
        return; /* it cannot return to a caller */
    GHashTable *set = g_hash_table_lookup(resolver->by_type, type);
    if (!set)
        g_hash_table_insert(resolver->by_type, (char *)type, set = g_hash_table_new(NULL, NULL));
    g_hash_table_add(set, routine);
    routine->is_taken = true;
}

/* Start-up code takes the address of main, and gives it to nothing of the program's. */
static void take_untyped(struct resolver *resolver, struct routine *routine)
{
    if (!routine->is_taken_in_source && routine->facts && g_str_equal(routine->symbol, "main"))
        return;
    if (!routine->facts)
        routine->is_taken = routine->is_taken_by_library = true;
    for (guint i = 0; routine->facts && i < routine->facts->types->len; i++)
        take_as(resolver, routine, routine->facts->types->pdata[i]);
}

static void take_as_compiler_says(struct resolver *resolver)
{
    struct program *program = resolver->program;
    const char *unknown = facts_string(resolver->facts, MEMPROF_TYPE_UNKNOWN);
    for (guint i = 0; i < resolver->facts->taken->len; i++) {
        const struct taken_address *taken =
            &g_array_index(resolver->facts->taken, struct taken_address, i);
        if (program_has_unread_vector_table(program, taken->holder))
            continue;
        struct routine *routine = taken->import        ? routine_imported(program, taken->import)
                                  : taken->is_resolver ? routine_resolved(program, taken->function)
                                                       : routine_at(program, taken->function);
        take_as(resolver, routine, taken->type);
        routine->is_taken_in_source = true;
        if (routine->facts)
            take_untyped(resolver, routine);
        else if (taken->type == unknown)
            take_as(resolver, routine, facts_string(resolver->facts, MEMPROF_TYPE_ANY));
    }
}

/* Linker scripts often put the lists inside another section. */
static bool lists_constructor(const struct image *image, uint64_t address)
{
    static const char *const lists[][2] = {{"__preinit_array_start", "__preinit_array_end"},
                                           {"__init_array_start", "__init_array_end"},
                                           {"__fini_array_start", "__fini_array_end"}};
    for (unsigned i = 0; i < G_N_ELEMENTS(lists); i++) {
        const struct image_symbol *start = image_symbol_named(image, lists[i][0]);
        const struct image_symbol *end = image_symbol_named(image, lists[i][1]);
        if (start && end && address >= start->address && address < end->address)
            return true;
    }
    return false;
}

/* The plugin has listed what its own variables hold. A short string has no symbol, and reads as a
   small number. */
static bool may_hold_pointer(const struct resolver *resolver, uint64_t address, uint64_t word)
{
    const struct image_symbol *object = image_object_around(resolver->program->image, address);
    if (object)
        return !g_hash_table_contains(resolver->facts->variables,
                                      GSIZE_TO_POINTER(object->address));
    unsigned char first = word & 0xff, second = word >> 8 & 0xff;
    return word > 0xffff || !(g_ascii_isprint(first) || g_ascii_isspace(first)) ||
           !(g_ascii_isprint(second) || g_ascii_isspace(second) || second == 0) ||
           lists_constructor(resolver->program->image, address);
}

static void take_word(struct resolver *resolver, const struct image_section *section,
                      uint64_t address)
{
    struct program *program = resolver->program;
    const struct image *image = program->image;
    const struct loader_word *filled = image_loader_word(image, address);
    uint64_t word = filled ? filled->value : 0;
    if (!filled && (!resolver->has_plain_pointers ||
                    !image_read(image, address, image->word_size, &word) || word == 0))
        return;
    const struct image_symbol *object = image_object_around(image, word);
    if (object && !object->is_local && image_object_around(image, address) &&
        may_hold_pointer(resolver, address, word))
        g_hash_table_add(program->library_variables, GSIZE_TO_POINTER(object->address));
    if (filled && (filled->is_for_calls || (filled->import && g_str_equal(section->name, ".got"))))
        return;
    /* Calls use these words too, so the walk of the code that loads them decides. */
    if (g_hash_table_contains(program->literals, GSIZE_TO_POINTER(address)) ||
        (image->header.e_machine == EM_MIPS && g_str_equal(section->name, ".got")))
        return;
    if (!(filled && filled->import) && !image_may_start_function(image, word))
        return;
    const struct image_function *around = image_function_around(image, address);
    const struct vector_table *table = program_vector_table_at(program, address);
    if ((table && !table->is_read) || !may_hold_pointer(resolver, address, word) ||
        (around && around->symbol->size &&
         (image_skip_data(image, address) == address ||
          routine_at(program, around->address)->facts)))
        return;
    struct routine *routine = filled && filled->import ? routine_imported(program, filled->import)
                              : filled && filled->is_resolver ? routine_resolved(program, word)
                                                              : routine_at(program, word);
    bool is_constructor = section->lists_constructors || lists_constructor(image, address);
    if (is_constructor)
        routine->is_constructor = true;
    else if (!routine->function || !routine->function->is_part)
        take_untyped(resolver, routine);
    if (!is_constructor && routine->facts &&
        (!routine->is_taken_in_source || image_object_around(image, address)))
        take_as(resolver, routine, facts_string(resolver->facts, TYPE_IN_FOREIGN_DATA));
    routine->is_named_by_library |= !is_constructor && !routine->is_taken_in_source;
}

/* Any word of data that equals a function's address is taken to be one. */
static void take_as_image_shows(struct resolver *resolver)
{
    struct program *program = resolver->program;
    const struct image *image = program->image;
    for (guint i = 0; i < image->sections->len; i++) {
        const struct image_section *section =
            &g_array_index(image->sections, struct image_section, i);
        if (g_str_has_prefix(section->name, ".eh_frame") || g_str_has_suffix(section->name, ".plt"))
            continue;
        for (uint64_t at = -section->start % image->word_size; at < section->size;
             at += image->word_size)
            take_word(resolver, section, section->start + at);
    }
    walk_new_routines(program);
    for (guint i = 0; i < program->routines->len; i++) {
        const struct routine *routine = ROUTINE(program->routines, i);
        if (routine->taken->len > 0 &&
            (!routine->facts || routine->facts->flags & MEMPROF_FACT_ASM) &&
            !routine_rule(program, routine, RULE_NO_ADDRESSES, NULL))
            for (guint j = 0; j < routine->taken->len; j++) {
                struct routine *taken = ROUTINE(routine->taken, j);
                if (taken != routine)
                    take_untyped(resolver, taken);
                taken->is_named_by_library |= !routine->facts;
            }
    }
}

static bool is_foreign(struct resolver *resolver, const struct image_symbol *symbol,
                       unsigned callers)
{
    if (symbol->kind != SYMBOL_FUNCTION)
        return symbol->kind != SYMBOL_OBJECT ||
               g_hash_table_contains(resolver->program->library_variables,
                                     GSIZE_TO_POINTER(symbol->address)) ||
               !g_hash_table_contains(resolver->facts->variables,
                                      GSIZE_TO_POINTER(symbol->address));
    const struct routine *routine = routine_at(resolver->program, symbol->address);
    return !routine->facts || routine->visit == callers;
}

static void find_shared_types(struct resolver *resolver)
{
    struct program *program = resolver->program;
    unsigned called_from_outside = program_new_visit(program);
    for (guint i = 0; i < program->routines->len; i++) {
        const struct routine *caller = ROUTINE(program->routines, i);
        for (guint j = 0; !caller->facts && !caller->is_stub && j < caller->calls->len; j++)
            routine_behind(CALL(caller, j)->callee)->visit = called_from_outside;
    }
    bool is_dynamic = image_symbol_named(program->image, "_DYNAMIC");
    /* A program may export all its symbols, though no other file knows them. */
    bool has_users = program->image->needs_other_libraries ||
                     !image_symbol_named(program->image, "main") ||
                     image_symbol_named(program->image, "dlopen");
    for (guint i = 0; i < resolver->facts->shared->len; i++) {
        const struct shared_type *shared =
            &g_array_index(resolver->facts->shared, struct shared_type, i);
        const struct image_symbol *symbol = image_symbol_named(program->image, shared->symbol);
        bool counts = !*shared->symbol, is_import = counts && is_dynamic;
        for (; symbol; symbol = symbol->namesake) {
            counts |= is_foreign(resolver, symbol, called_from_outside);
            is_import |= symbol->kind == SYMBOL_IMPORT && is_dynamic;
        }
        /* Another file may call it, or set it, with pointers of its own. */
        if (has_users && !shared->goes_one_way &&
            g_hash_table_contains(program->image->exports, shared->symbol))
            counts = is_import = true;
        if (counts)
            g_hash_table_add(shared->goes_one_way ? resolver->passed : resolver->shared,
                             (char *)shared->type);
        if (is_import && !shared->goes_one_way)
            g_hash_table_add(resolver->shared_with_imports, (char *)shared->type);
    }
    const char *data = facts_string(resolver->facts, MEMPROF_TYPE_DATA);
    g_hash_table_add(resolver->shared, (char *)data);
    if (resolver->loads_libraries)
        g_hash_table_add(resolver->shared_with_imports, (char *)data);
    /* A callback's own arguments come from the library. */
    FOR_EACH_MEMBER(type, resolver->passed)
    {
        GHashTable *parts = g_hash_table_lookup(resolver->facts->holds, type);
        if (!parts)
            continue;
        FOR_EACH_MEMBER(part, parts)
        g_hash_table_add(resolver->shared, part);
    }
    facts_close_over(resolver->facts->holds, resolver->shared);
    facts_close_over(resolver->facts->holds, resolver->shared_with_imports);
}

/* The runtime's public names tell it apart, and its static functions are those that they use. */
static void mark_runtime(struct program *program)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    bool has_runtime = image_symbol_named(program->image, "memprof_layout");
    for (guint i = 0; i < program->routines->len && has_runtime; i++) {
        struct routine *routine = ROUTINE(program->routines, i);
        routine->is_runtime = !routine->facts && (strstr(routine->symbol, "memprof_") ||
                                                  g_str_has_prefix(routine->symbol, "__wrap_"));
        if (routine->is_runtime)
            g_ptr_array_add(pending, routine);
    }
    while (pending->len > 0) {
        const struct routine *user = g_ptr_array_steal_index(pending, pending->len - 1);
        for (guint i = 0; i < user->calls->len + user->taken->len; i++) {
            struct routine *used = i < user->calls->len
                                       ? CALL(user, i)->callee
                                       : ROUTINE(user->taken, i - user->calls->len);
            if (used->is_runtime || used->facts || !used->function ||
                !used->function->symbol->is_local || !*used->function->symbol->file)
                continue;
            used->is_runtime = true;
            g_ptr_array_add(pending, used);
        }
    }
}

void find_taken_addresses(struct resolver *resolver)
{
    take_as_compiler_says(resolver);
    take_as_image_shows(resolver);

    mark_runtime(resolver->program);
    find_shared_types(resolver);
}
