/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "symbols/site-table.h"

#include "symbols/source-symbol.h"

#include <stdlib.h>

enum { MAGIC_SIZE = sizeof MEMPROF_SITES_MAGIC - 1, SCOPE_FIELDS = 4, SITE_FIELDS = 7 };

struct unit {
    struct cursor bytes;
    struct quota *quota;
    const char **strings;
    uint32_t string_count;
};

static void function_free(gpointer data)
{
    struct probed_function *function = data;
    g_free(function->scopes);
    g_free(function->sites);
    g_free(function);
}

void site_table_init(struct site_table *table)
{
    table->functions = g_ptr_array_new_with_free_func(function_free);
    table->by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    table->excluded = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, function_free);
    table->source_symbols = g_string_chunk_new(0);
}

void site_table_clear(struct site_table *table)
{
    g_hash_table_unref(table->excluded);
    g_string_chunk_free(table->source_symbols);
    g_hash_table_unref(table->by_key);
    g_ptr_array_unref(table->functions);
}

static const char *read_name(struct unit *unit)
{
    uint32_t index = cursor_below(&unit->bytes, unit->string_count);
    return index < unit->string_count ? unit->strings[index] : "";
}

static uint32_t read_number(struct unit *unit)
{
    return (uint32_t)cursor_uleb(&unit->bytes);
}

static uint32_t read_count(struct unit *unit, size_t smallest)
{
    return quota_count(unit->quota, &unit->bytes, smallest);
}

static int compare_counters(const void *left, const void *right)
{
    uint32_t a = ((const struct site *)left)->counter, b = ((const struct site *)right)->counter;
    return (a > b) - (a < b);
}

static void read_scopes(struct unit *unit, struct probed_function *function)
{
    function->scope_count = read_count(unit, SCOPE_FIELDS);
    function->scopes = g_new0(struct scope, function->scope_count);
    unit->bytes.overrun |= function->scope_count == 0;
    for (uint32_t i = 0; i < function->scope_count; i++) {
        struct scope *scope = &function->scopes[i];
        scope->parent = cursor_below(&unit->bytes, MAX(i, 1));
        scope->name = read_name(unit);
        scope->file = read_name(unit);
        scope->line = read_number(unit);
        scope->depth = i == 0 ? 0 : function->scopes[scope->parent].depth + 1;
        quota_allows_depth(unit->quota, &unit->bytes, scope->depth);
    }
}

static void read_sites(struct unit *unit, struct probed_function *function)
{
    function->site_count = read_count(unit, SITE_FIELDS);
    function->sites = g_new0(struct site, function->site_count);
    for (uint32_t i = 0; i < function->site_count; i++) {
        struct site *site = &function->sites[i];
        site->counter = read_number(unit);
        site->flags = read_number(unit);
        site->scope = cursor_below(&unit->bytes, function->scope_count);
        site->file = read_name(unit);
        site->line = read_number(unit);
        site->callee = read_name(unit);
        site->type = read_name(unit);
    }
    if (function->site_count > 1)
        qsort(function->sites, function->site_count, sizeof *function->sites, compare_counters);
}

static const char *source_name(struct site_table *table, const char *symbol)
{
    g_autofree char *source = source_symbol(symbol);
    return strcmp(source, symbol) == 0 ? symbol
                                       : g_string_chunk_insert_const(table->source_symbols, source);
}

/* The functions that GCC makes of one become that one again, and calls between them vanish. */
static void name_as_in_source(struct site_table *table, struct probed_function *function)
{
    struct scope *scopes = function->scopes;
    g_autofree uint32_t *stands_for = g_new0(uint32_t, function->scope_count);
    for (uint32_t i = 1; i < function->scope_count; i++) {
        uint32_t parent = stands_for[scopes[i].parent];
        stands_for[i] = passes_call_on(scopes[scopes[i].parent].name, scopes[i].name) ? parent : i;
        scopes[i].parent = parent;
        scopes[i].depth = scopes[parent].depth + 1;
    }
    for (uint32_t i = 0; i < function->site_count; i++) {
        struct site *site = &function->sites[i];
        if (passes_call_on(scopes[site->scope].name, site->callee))
            site->flags |= MEMPROF_CALL_CONTINUES;
        site->scope = stands_for[site->scope];
        site->callee = source_name(table, site->callee);
    }
    const char *own_name = scopes->name;
    for (uint32_t i = 0; i < function->scope_count; i++)
        scopes[i].name = source_name(table, scopes[i].name);
    function->is_derived = scopes->name != own_name;
}

static bool read_unit(struct site_table *table, struct cursor bytes, uint32_t module,
                      struct quota *quota)
{
    struct unit unit = {.bytes = bytes, .quota = quota};
    /* Only one unit's are listed at a time. */
    unit.string_count = cursor_below(&unit.bytes, cursor_left(&unit.bytes) + 1);
    if (!quota_allows(quota, &unit.bytes, unit.string_count, MAX_RECORDS, "names in one unit"))
        return false;
    g_autofree const char **strings = unit.strings = g_new(const char *, unit.string_count);
    for (uint32_t i = 0; i < unit.string_count; i++)
        strings[i] = quota_string(quota, &unit.bytes);

    uint32_t unit_number = table->functions->len;
    for (uint32_t left = read_count(&unit, 1); left > 0 && !unit.bytes.overrun; left--) {
        struct probed_function *function = g_new0(struct probed_function, 1);
        function->unit = unit_number;
        function->module = module;
        function->key = cursor_number(&unit.bytes, sizeof function->key);
        function->symbol = read_name(&unit);
        function->flags = read_number(&unit);
        read_scopes(&unit, function);
        read_sites(&unit, function);
        if (unit.bytes.overrun) {
            function_free(function);
            break;
        }
        name_as_in_source(table, function);
        if (function->flags & MEMPROF_FUNCTION_EXCLUDED) {
            g_hash_table_replace(table->excluded, (gpointer)function->scopes->name, function);
            continue;
        }
        g_ptr_array_add(table->functions, function);
        if (!g_hash_table_contains(table->by_key, &function->key))
            g_hash_table_insert(table->by_key, &function->key, function);
    }
    return !unit.bytes.overrun;
}

bool site_table_parse(struct site_table *table, struct cursor bytes, uint32_t module,
                      struct quota *quota)
{
    bytes.big_endian = false;
    while (cursor_left(&bytes) > 0) {
        if (*bytes.next == 0) {
            bytes.next++;
            continue;
        }
        if (cursor_left(&bytes) < MAGIC_SIZE ||
            memcmp(bytes.next, MEMPROF_SITES_MAGIC, MAGIC_SIZE) != 0)
            return false;
        bytes.next += MAGIC_SIZE;
        uint64_t length = cursor_uleb(&bytes);
        if (length > cursor_left(&bytes))
            return false;
        struct cursor unit = {.next = bytes.next, .end = bytes.next + length};
        if (!read_unit(table, unit, module, quota))
            return false;
        bytes.next = unit.end;
    }
    return true;
}

bool site_table_excludes(struct site_table *table, const char *source_symbol)
{
    struct probed_function *function = g_hash_table_lookup(table->excluded, source_symbol);
    if (function)
        function->number = 1;
    return function;
}

const struct site *probed_function_site(const struct probed_function *function, uint32_t counter)
{
    if (function->site_count == 0)
        return NULL;
    struct site *site = bsearch(&(struct site){.counter = counter}, function->sites,
                                function->site_count, sizeof *function->sites, compare_counters);
    if (site)
        site->used = true;
    return site;
}

struct unit_writer {
    GByteArray *strings, *functions;
    GHashTable *indices;
    bool keeps_keys;
};

static void put_name(struct unit_writer *writer, const char *name)
{
    gpointer index;
    if (!g_hash_table_lookup_extended(writer->indices, name, NULL, &index)) {
        index = GUINT_TO_POINTER(g_hash_table_size(writer->indices));
        g_hash_table_insert(writer->indices, (gpointer)name, index);
        put_string(writer->strings, name);
    }
    put_uleb(writer->functions, GPOINTER_TO_UINT(index));
}

/* Writes the scopes that used sites are in, and gives each one's new number. */
static void put_scopes(struct unit_writer *writer, const struct probed_function *function,
                       uint32_t *numbers)
{
    g_autofree bool *needed = g_new0(bool, function->scope_count);
    for (uint32_t i = 0; i < function->site_count; i++)
        needed[function->sites[i].scope] |= function->sites[i].used;
    uint32_t count = 1;
    for (uint32_t i = function->scope_count - 1; i > 0; i--) {
        needed[function->scopes[i].parent] |= needed[i];
        count += needed[i];
    }
    put_uleb(writer->functions, count);
    for (uint32_t i = 0, number = 0; i < function->scope_count; i++) {
        const struct scope *scope = &function->scopes[i];
        if (i > 0 && !needed[i])
            continue;
        numbers[i] = number++;
        put_uleb(writer->functions, numbers[scope->parent]);
        put_name(writer, scope->name);
        put_name(writer, scope->file);
        put_uleb(writer->functions, scope->line);
    }
}

static void put_function(struct unit_writer *writer, const struct probed_function *function)
{
    GByteArray *bytes = writer->functions;
    put_number(bytes, writer->keeps_keys ? function->key : function->number, sizeof function->key,
               false);
    put_name(writer, function->symbol);
    put_uleb(bytes, function->flags);
    g_autofree uint32_t *scope_numbers = g_new0(uint32_t, function->scope_count);
    put_scopes(writer, function, scope_numbers);
    uint32_t count = 0;
    for (uint32_t i = 0; i < function->site_count; i++)
        count += function->sites[i].used;
    put_uleb(bytes, count);
    for (uint32_t i = 0; i < function->site_count; i++) {
        const struct site *site = &function->sites[i];
        if (!site->used)
            continue;
        put_uleb(bytes, site->counter);
        put_uleb(bytes, site->flags);
        put_uleb(bytes, scope_numbers[site->scope]);
        put_name(writer, site->file);
        put_uleb(bytes, site->line);
        put_name(writer, site->callee);
        put_name(writer, site->type);
    }
}

static void put_unit(GByteArray *bytes, struct probed_function *const *functions, uint32_t count,
                     bool keeps_keys)
{
    g_autoptr(GByteArray) strings = g_byte_array_new();
    g_autoptr(GByteArray) entries = g_byte_array_new();
    g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
    struct unit_writer writer = {strings, entries, indices, keeps_keys};
    g_hash_table_insert(indices, (gpointer) "", NULL);
    put_string(strings, "");
    put_uleb(entries, count);
    for (uint32_t i = 0; i < count; i++)
        put_function(&writer, functions[i]);

    g_autoptr(GByteArray) unit = g_byte_array_new();
    put_uleb(unit, g_hash_table_size(indices));
    g_byte_array_append(unit, strings->data, strings->len);
    g_byte_array_append(unit, entries->data, entries->len);
    g_byte_array_append(bytes, (const uint8_t *)MEMPROF_SITES_MAGIC, MAGIC_SIZE);
    put_uleb(bytes, unit->len);
    g_byte_array_append(bytes, unit->data, unit->len);
}

void site_table_pack(const struct site_table *table, bool keeps_keys, GByteArray *bytes)
{
    struct probed_function **functions = (struct probed_function **)table->functions->pdata;
    for (uint32_t first = 0, next = 0; first < table->functions->len; first = next) {
        while (next < table->functions->len && functions[next]->unit == functions[first]->unit)
            next++;
        put_unit(bytes, functions + first, next - first, keeps_keys);
    }
    g_autoptr(GPtrArray) excluded = g_ptr_array_new();
    g_autoptr(GList) all = g_hash_table_get_values(table->excluded);
    for (const GList *link = all; link; link = link->next)
        if (((const struct probed_function *)link->data)->number)
            g_ptr_array_add(excluded, link->data);
    if (excluded->len > 0)
        put_unit(bytes, (struct probed_function **)excluded->pdata, excluded->len, false);
}
