/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "bound/facts.h"

#include "failure.h"
#include "symbols/elf-file.h"

#include <string.h>

struct reader {
    const struct image *image;
    struct facts *facts;
    const char *unit;
    bool has_statics, finds_statics;
    GPtrArray *described;  /* by the latest "function" line */
    GHashTable *retypings; /* the lines that facts->retypings has */
};

const char *facts_string(struct facts *facts, const char *text)
{
    return g_string_chunk_insert_const(facts->strings, text);
}

/* The symbols that NAME may mean in the unit. The file tells static ones apart, unless LTO has
   lost it. A name that was wrapped also means its wrapper. */
static GPtrArray *symbols_meant(const struct reader *reader, const char *name)
{
    GPtrArray *found = g_ptr_array_new();
    g_autofree char *plain = image_plain_name(name);
    for (unsigned pass = 0; pass < 2 && found->len == 0; pass++)
        for (const struct image_symbol *symbol = image_symbol_named(reader->image, plain); symbol;
             symbol = symbol->namesake)
            if (pass == 0 ? *reader->unit && g_str_equal(symbol->file, reader->unit)
                          : !*symbol->file || *symbol->file == '<' ||
                                g_str_has_suffix(symbol->file, ".o"))
                g_ptr_array_add(found, (gpointer)symbol);
    return found;
}

static void free_function(gpointer data)
{
    struct function_facts *function = data;
    g_ptr_array_unref(function->types);
    g_ptr_array_unref(function->called_types);
    g_free(function);
}

static void add_once(GPtrArray *array, const char *string)
{
    if (!g_ptr_array_find(array, string, NULL))
        g_ptr_array_add(array, (char *)string);
}

/* The linker makes hidden symbols local, whatever they were. */
static bool is_described(const struct image_symbol *symbol, const char *name, uint64_t flags)
{
    size_t length = strcspn(symbol->full_name, "@");
    return strlen(name) == length && strncmp(symbol->full_name, name, length) == 0 &&
           (symbol->is_local ||
            !(flags &
              (symbol->is_weak ? MEMPROF_FACT_LOCAL : MEMPROF_FACT_LOCAL | MEMPROF_FACT_WEAK)));
}

static bool read_function(struct reader *reader, char **fields)
{
    guint64 numbers[4];
    for (unsigned i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!g_ascii_string_to_unsigned(fields[3 + i], 10, 0, G_MAXINT64 >> 20, &numbers[i], NULL))
            return false;
    g_ptr_array_set_size(reader->described, 0);
    g_autoptr(GPtrArray) symbols = symbols_meant(reader, fields[1]);
    for (guint i = 0; i < symbols->len; i++) {
        const struct image_symbol *symbol = symbols->pdata[i];
        gpointer key = GSIZE_TO_POINTER(symbol->address);
        if (symbol->kind != SYMBOL_FUNCTION || !is_described(symbol, fields[1], numbers[3]))
            continue;
        struct function_facts *function = g_hash_table_lookup(reader->facts->functions, key);
        if (!function) {
            function = g_new(struct function_facts, 1);
            *function =
                (struct function_facts){g_ptr_array_new(), .called_types = g_ptr_array_new()};
            g_hash_table_insert(reader->facts->functions, key, function);
        }
        add_once(function->types, facts_string(reader->facts, fields[2]));
        function->frame = MAX(function->frame, (int64_t)numbers[0]);
        function->red_zone = MAX(function->red_zone, (int64_t)numbers[1]);
        function->transfers = MAX(function->transfers, (unsigned)numbers[2]);
        function->flags |= (unsigned)numbers[3];
        g_ptr_array_add(reader->described, function);
    }
    if (numbers[3] & MEMPROF_FACT_LOCAL) {
        reader->has_statics = true;
        reader->finds_statics |= reader->described->len > 0;
    }
    return true;
}

static void read_variable(struct reader *reader, const char *name, uint64_t flags)
{
    g_autoptr(GPtrArray) symbols = symbols_meant(reader, name);
    for (guint i = 0; i < symbols->len; i++) {
        const struct image_symbol *symbol = symbols->pdata[i];
        if (symbol->kind == SYMBOL_OBJECT && is_described(symbol, name, flags))
            g_hash_table_add(reader->facts->variables, GSIZE_TO_POINTER(symbol->address));
    }
}

static void read_taken(struct reader *reader, const char *name, char **fields)
{
    g_autoptr(GPtrArray) symbols = symbols_meant(reader, name);
    for (guint i = 0; i < symbols->len; i++) {
        const struct image_symbol *symbol = symbols->pdata[i];
        struct taken_address taken = {symbol->address,
                                      symbol->kind == SYMBOL_IMPORT ? symbol->name : NULL,
                                      facts_string(reader->facts, fields[2]),
                                      facts_string(reader->facts, fields[3]), symbol->is_resolver};
        if (symbol->kind != SYMBOL_IMPORT || !symbol->is_weak ||
            image_symbol_named(reader->image, "_DYNAMIC"))
            g_array_append_val(reader->facts->taken, taken);
    }
}

void facts_relate(struct facts *facts, GHashTable *relation, const char *key, const char *member)
{
    key = facts_string(facts, key);
    GHashTable *set = g_hash_table_lookup(relation, key);
    if (!set)
        g_hash_table_insert(relation, (char *)key, set = g_hash_table_new(NULL, NULL));
    g_hash_table_add(set, (char *)facts_string(facts, member));
}

static bool read_line(struct reader *reader, char *line)
{
    struct facts *facts = reader->facts;
    char *fields[MOST_FIELDS + 1] = {NULL};
    for (unsigned i = 0; i < MOST_FIELDS; i++)
        fields[i] = line ? strsep(&line, "\t") : "";
    const char *keyword = fields[0];
    if (g_str_equal(keyword, "function"))
        return read_function(reader, fields);
    if (g_str_equal(keyword, "unit")) {
        reader->unit = facts_string(facts, fields[1]);
        g_hash_table_add(facts->units, (char *)reader->unit);
    } else if (g_str_equal(keyword, "calls")) {
        for (guint i = 0; i < reader->described->len; i++)
            add_once(((struct function_facts *)reader->described->pdata[i])->called_types,
                     facts_string(facts, fields[1]));
    } else if (g_str_equal(keyword, "taken")) {
        /* The linker's --wrap renames references. */
        g_autofree char *wrapper = g_strconcat("__wrap_", fields[1], NULL);
        read_taken(reader, wrapper, fields);
        read_taken(reader,
                   fields[1] + (g_str_has_prefix(fields[1], "__real_") ? strlen("__real_") : 0),
                   fields);
    } else if (g_str_equal(keyword, "holds")) {
        facts_relate(facts, facts->holds, fields[1], fields[2]);
    } else if (g_str_equal(keyword, "shares") || g_str_equal(keyword, "passes")) {
        struct shared_type shared = {facts_string(facts, fields[1]), facts_string(facts, fields[2]),
                                     *keyword == 'p'};
        g_array_append_val(facts->shared, shared);
    } else if (g_str_equal(keyword, "reads")) {
        g_hash_table_add(facts->read_variables, (char *)facts_string(facts, fields[1]));
    } else if (g_str_equal(keyword, "variable")) {
        read_variable(reader, fields[1], g_ascii_strtoull(fields[2], NULL, 10));
    } else if (g_hash_table_add(reader->retypings, g_strjoinv("\t", fields))) {
        const char **kept = g_new(const char *, MOST_FIELDS);
        for (unsigned i = 0; i < MOST_FIELDS; i++)
            kept[i] = facts_string(facts, fields[i]);
        g_ptr_array_add(facts->retypings, kept);
    }
    return true;
}

static bool read_section(struct reader *reader, Elf_Scn *section)
{
    Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || !data->d_buf)
        return false;
    g_autofree char *text = g_memdup2(data->d_buf, data->d_size);
    for (char *line = text, *end = text + data->d_size, *stop; line < end; line = stop + 1) {
        stop = *line ? memchr(line, '\n', (size_t)(end - line)) : line; /* padding */
        if (!stop)
            return false;
        *stop = '\0';
        if (!read_line(reader, line))
            return false;
    }
    return true;
}

struct facts *facts_read(const struct image *image, GError **error)
{
    GDestroyNotify free_set = (GDestroyNotify)g_hash_table_unref;
    struct facts *facts = g_new(struct facts, 1);
    *facts = (struct facts){g_string_chunk_new(1 << 16),
                            g_hash_table_new_full(NULL, NULL, NULL, free_function),
                            g_array_new(FALSE, FALSE, sizeof(struct taken_address)),
                            g_array_new(FALSE, FALSE, sizeof(struct shared_type)),
                            g_hash_table_new_full(NULL, NULL, NULL, free_set),
                            g_hash_table_new_full(NULL, NULL, NULL, free_set),
                            g_hash_table_new_full(NULL, NULL, NULL, free_set),
                            g_hash_table_new(NULL, NULL),
                            g_hash_table_new(NULL, NULL),
                            g_hash_table_new(NULL, NULL),
                            g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) retypings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) described = g_ptr_array_new();
    Elf_Scn *section = elf_file_section(image->elf, MEMPROF_FACTS_SECTION);
    struct reader reader = {image, facts, "", .described = described, retypings};
    bool is_whole = !section || read_section(&reader, section);
    if (is_whole && (!reader.has_statics || reader.finds_statics || image->names_files))
        return facts;
    if (is_whole)
        (void)FAIL(error,
                   "%s has lost the symbols of its static functions; link it without -x, and give "
                   "it before it is stripped",
                   image->path);
    else
        (void)FAIL(error, "%s is damaged: " MEMPROF_FACTS_SECTION " cannot be read", image->path);
    facts_free(facts);
    return NULL;
}

void facts_free(struct facts *facts)
{
    g_string_chunk_free(facts->strings);
    g_hash_table_unref(facts->functions);
    g_array_unref(facts->taken);
    g_array_unref(facts->shared);
    g_hash_table_unref(facts->sources);
    g_hash_table_unref(facts->all_sources);
    g_ptr_array_unref(facts->retypings);
    g_hash_table_unref(facts->holds);
    g_hash_table_unref(facts->read_variables);
    g_hash_table_unref(facts->units);
    g_hash_table_unref(facts->variables);
    g_free(facts);
}

void facts_close_over(GHashTable *relation, GHashTable *types)
{
    for (GList *pending = g_hash_table_get_keys(types); pending;) {
        GHashTable *set = g_hash_table_lookup(relation, pending->data);
        pending = g_list_delete_link(pending, pending);
        GHashTableIter members;
        gpointer member;
        if (set)
            for (g_hash_table_iter_init(&members, set);
                 g_hash_table_iter_next(&members, &member, NULL);)
                if (g_hash_table_add(types, member))
                    pending = g_list_prepend(pending, member);
    }
}
