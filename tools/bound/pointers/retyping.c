/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the types that a pointer to a function may have had before. Some changes of type show only
   once the program is linked: two units declare a symbol differently, or the linker gathers
   variables into a table. */
#include "config.h"

#include "bound/pointers/layouts.h"
#include "bound/pointers/resolver.h"

#include <fnmatch.h>
#include <string.h>

/* A label that a unit declares as a variable, or a variable that may be part of a table. */
struct placed {
    struct layout *layout;
    const struct image_section *section; /* null if that is not known */
    uint64_t address;
};

struct linkage {
    struct program *program;
    struct layouts *layouts;
    GHashTable *declarations; /* from a symbol's key to an array of layouts */
    GArray *labels, *gathered;
};

#define PLACED(array, index) (&g_array_index(array, struct placed, index))

static const struct image_symbol *public_symbol(const struct image *image, const char *name)
{
    const struct image_symbol *symbol = image_symbol_named(image, name);
    while (symbol && symbol->namesake && symbol->is_local)
        symbol = symbol->namesake;
    return symbol;
}

/* Aliases are one symbol, and so are the names that the linker's --wrap joins. */
static GPtrArray *declarations_of(struct linkage *linkage, const char *name)
{
    if (g_str_has_prefix(name, "__wrap_") || g_str_has_prefix(name, "__real_"))
        name += strlen("__wrap_");
    const struct image_symbol *symbol = public_symbol(linkage->program->image, name);
    bool has_place = symbol && (symbol->kind == SYMBOL_OBJECT || symbol->kind == SYMBOL_FUNCTION) &&
                     symbol->size > 0;
    g_autofree char *key =
        has_place ? g_strdup_printf(" %" G_GINT64_MODIFIER "x", symbol->address) : g_strdup(name);
    GPtrArray *layouts = g_hash_table_lookup(linkage->declarations, key);
    if (!layouts)
        g_hash_table_insert(linkage->declarations, g_steal_pointer(&key),
                            layouts = g_ptr_array_new());
    return layouts;
}

static void declare(struct linkage *linkage, const char *name, struct layout *layout)
{
    GPtrArray *others = declarations_of(linkage, name);
    if (g_ptr_array_find(others, layout, NULL))
        return;
    for (guint i = 0; i < others->len; i++) {
        struct layout *other = LAYOUT(others, i);
        if (layout->is_function != other->is_function)
            continue;
        layouts_overlay(linkage->layouts, layout, other, OVERLAP_SEEN);
        /* One of them is only bytes, which its unit may cast to anything. */
        for (enum layout_use use = LAYOUT_LOST; use <= LAYOUT_FOUND; use++)
            if (!*layout->type || !*other->type)
                layouts_use(linkage->layouts, *layout->type ? layout : other, use);
    }
    g_ptr_array_add(others, layout);
}

/* The plugin did not compile the variable, if there is one at all. */
static void declare_foreign(struct linkage *linkage, const char *name, struct layout *layout)
{
    const struct image *image = linkage->program->image;
    const struct image_symbol *symbol = public_symbol(image, name);
    if (!symbol || layout->is_function || symbol->kind == SYMBOL_IMPORT ||
        fnmatch("__*_array_*", name, 0) == 0 ||
        (symbol->kind == SYMBOL_OBJECT && g_hash_table_contains(linkage->program->facts->variables,
                                                                GSIZE_TO_POINTER(symbol->address))))
        return;
    for (guint i = 0; i < layout->fields->len; i++)
        if (FIELD(layout, i)->target->is_function)
            layouts_cast(linkage->layouts, TYPE_IN_FOREIGN_DATA, FIELD(layout, i)->target->type,
                         OVERLAP_SEEN);
    if (symbol->kind == SYMBOL_OBJECT && symbol->size > 0)
        return;
    if (!image_has_memory(image, symbol->address) && !image_has_memory(image, symbol->address - 1))
        layouts_use(linkage->layouts, layout, LAYOUT_FIXED);
    /* It may mark the end of a section as well as the start of the next. */
    for (uint64_t back = 0; back <= 1; back++) {
        struct placed label = {layout, image_section_at(image, symbol->address - back),
                               symbol->address};
        if (label.section &&
            (back == 0 || label.section != image_section_at(image, symbol->address)))
            g_array_append_val(linkage->labels, label);
    }
}

static void gather(struct linkage *linkage, const char *name, struct layout *layout)
{
    const struct image *image = linkage->program->image;
    const struct image_symbol *symbol = image_symbol_named(image, name);
    if (!symbol)
        g_array_append_val(linkage->gathered, ((struct placed){layout, NULL, 0}));
    for (; symbol; symbol = symbol->namesake) {
        struct placed variable = {layout, image_section_at(image, symbol->address),
                                  symbol->address};
        if (variable.section && !program_vector_table_at(linkage->program, symbol->address))
            g_array_append_val(linkage->gathered, variable);
    }
}

/* A table runs from its first label to its last. With only one, it may fill the section. */
static bool is_in_table(GArray *labels, const struct placed *label, const struct placed *variable)
{
    if (variable->section != label->section)
        return !variable->section;
    uint64_t start = label->address, end = label->address;
    unsigned count = 0;
    for (guint i = 0; i < labels->len; i++) {
        if (PLACED(labels, i)->layout != label->layout ||
            PLACED(labels, i)->section != label->section)
            continue;
        start = MIN(start, PLACED(labels, i)->address);
        end = MAX(end, PLACED(labels, i)->address);
        count++;
    }
    return count == 1 || (variable->address >= start && variable->address < end);
}

/* A label of bytes is cast before it is read. A variable may mark a table's start too. */
static void read_tables(struct linkage *linkage)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, sizeof(struct placed));
    for (guint i = 0; i < linkage->gathered->len; i++) {
        const struct placed *variable = PLACED(linkage->gathered, i);
        for (guint j = 0; j < linkage->labels->len && variable->layout->leads_to_function; j++) {
            const struct placed *label = PLACED(linkage->labels, j);
            if (!is_in_table(linkage->labels, label, variable))
                continue;
            if (*label->layout->type)
                layouts_overlay(linkage->layouts, label->layout, variable->layout,
                                OVERLAP_POSSIBLE);
            else
                layouts_use(linkage->layouts, variable->layout, LAYOUT_LOST);
        }
        if (g_hash_table_add(seen, g_strdup_printf("%p %p", (void *)variable->layout,
                                                   (void *)variable->section)))
            g_array_append_val(kinds, *variable);
    }
    for (guint i = 0; i < kinds->len; i++) {
        for (guint j = 0; j < kinds->len; j++) {
            const struct placed *marker = PLACED(kinds, i), *variable = PLACED(kinds, j);
            if (marker->section && marker->section != variable->section)
                continue;
            if (marker->layout->size == 0 || (!*marker->layout->type && !marker->section))
                layouts_use(linkage->layouts, variable->layout, LAYOUT_LOST);
            else
                layouts_overlay(linkage->layouts, marker->layout, variable->layout,
                                OVERLAP_OF_COPY);
        }
    }
}

static void read_retyping(struct linkage *linkage, const char **words)
{
    static const char *const uses[] = {
        [LAYOUT_LOST] = "loses", [LAYOUT_FOUND] = "finds", [LAYOUT_FIXED] = "fixed"};
    struct layouts *layouts = linkage->layouts;
    enum overlap overlap = g_str_has_prefix(words[0], "may-") ? OVERLAP_POSSIBLE : OVERLAP_SEEN;
    if (g_str_has_suffix(words[0], "cast")) {
        if (!program_has_unread_vector_table(linkage->program, words[3]))
            layouts_cast(layouts, words[1], words[2], overlap);
    } else if (g_str_equal(words[0], "views") || g_str_equal(words[0], "may-view")) {
        layouts_overlay(layouts, layout_named(layouts, words[1]), layout_named(layouts, words[2]),
                        overlap);
    } else if (g_str_equal(words[0], "declares")) {
        declare(linkage, words[1], layout_named(layouts, words[2]));
        declare_foreign(linkage, words[1], layout_named(layouts, words[2]));
    } else if (g_str_equal(words[0], "gathers")) {
        gather(linkage, words[1], layout_named(layouts, words[2]));
    } else if (g_str_equal(words[0], "installs") &&
               may_be_vector_table(linkage->program, words[2])) {
        layouts_cast(layouts, words[1], TYPE_IN_VECTOR_TABLE, OVERLAP_SEEN);
    }
    for (enum layout_use use = LAYOUT_LOST; use <= LAYOUT_FIXED; use++)
        if (g_str_equal(words[0], uses[use]))
            layouts_use(layouts, layout_named(layouts, words[1]), use);
}

void find_retyped_pointers(struct program *program)
{
    g_autoptr(Layouts) layouts = layouts_new(program->facts);
    g_autoptr(GHashTable) declarations =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct placed));
    g_autoptr(GArray) gathered = g_array_new(FALSE, FALSE, sizeof(struct placed));
    struct linkage linkage = {program, layouts, declarations, labels, gathered};
    GPtrArray *lines = program->facts->retypings;
    for (guint i = 0; i < lines->len; i++)
        read_retyping(&linkage, lines->pdata[i]);
    bool has_fixed_data = false;
    for (guint i = 0; i < lines->len; i++) {
        const char **words = lines->pdata[i];
        has_fixed_data |=
            g_str_equal(words[0], "fixed") && g_str_equal(words[1], MEMPROF_TYPE_DATA);
        GPtrArray *declared =
            g_str_equal(words[0], "unchecked") ? declarations_of(&linkage, words[1]) : NULL;
        for (guint j = 0; declared && j < declared->len; j++)
            declare(&linkage, "", LAYOUT(declared, j));
    }
    read_tables(&linkage);
    layouts_settle(layouts);
    /* No object of the program's is known to be behind such a pointer. */
    for (guint i = 0; i < layouts->untyped[LAYOUT_FOUND]->len && has_fixed_data; i++)
        if (!(LAYOUT(layouts->untyped[LAYOUT_FOUND], i)->uses >> LAYOUT_LOST & 1))
            layouts_use(layouts, LAYOUT(layouts->untyped[LAYOUT_FOUND], i), LAYOUT_MAYBE_FIXED);
    /* A void * may then point to code that the program has written. */
    if (image_symbol_named(program->image, "mmap") ||
        image_symbol_named(program->image, "mprotect"))
        layouts_cast(layouts, MEMPROF_TYPE_NUMBER, MEMPROF_TYPE_DATA, OVERLAP_POSSIBLE);
}
