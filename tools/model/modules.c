/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A run's modules, and their binaries, which are opened only when needed. */
#include "config.h"

#include "model/reading.h"

static void add_module(struct reading *reading, const struct memprof_module *record,
                       GHashTable *firsts)
{
    struct builder *builder = reading->builder;
    uint32_t index = reading->modules->len;
    /* The path opens a file, so it keeps its bytes even if they are not UTF-8. */
    char *path = run_name(reading->run, record->path);
    struct module module = {
        builder_string(builder, path),
        builder_take_string(builder, build_id_text(record->build_id, record->build_id_size)),
        record->bias, record->start, record->end};
    struct loaded_module loaded = {.identity = {path, module.build_id, .is_program = index == 0}};
    if (index == 0 && !*module.build_id && !*path)
        loaded.identity.layout_address = record->start;
    loaded.in_profile =
        builder_intern(builder, LIST_MODULES, &module, offsetof(struct module, bias), &module);

    gpointer file = GUINT_TO_POINTER(loaded.in_profile);
    if (!g_hash_table_contains(firsts, file))
        g_hash_table_insert(firsts, file, GUINT_TO_POINTER(index));
    loaded.first = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, file));
    g_array_append_val(reading->modules, loaded);
}

void read_modules(struct reading *reading)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    struct cursor table = run_table(reading->run, MEMPROF_MODULES, 0);
    do {
        struct memprof_module record = record_module(&table);
        add_module(reading, &record, firsts);
    } while (more_records(reading, &table));
    reading_binary(reading, 0);
}

struct loaded_module *reading_module(const struct reading *reading, uint32_t module)
{
    if (module >= reading->modules->len)
        return NULL;
    struct loaded_module *modules = (struct loaded_module *)(void *)reading->modules->data;
    return &modules[modules[module].first];
}

static bool unpack(struct reading *reading, struct loaded_module *module)
{
    module->binary = binary_new();
    if (binary_unpack(module->binary, module->first,
                      run_table(reading->run, HOST_SITES, module->first),
                      run_table(reading->run, HOST_SYMBOLS, module->first), &reading->quota))
        return true;
    if (reading->quota.passed)
        builder_within(reading->builder, UINT64_MAX, reading->quota.limit, reading->quota.passed);
    binary_free(module->binary);
    module->binary = binary_new();
    return false;
}

static void open_binary(struct reading *reading, struct loaded_module *module)
{
    struct builder *builder = reading->builder;
    if (unpack(reading, module))
        return;
    g_autoptr(GError) error = NULL;
    binary_read_elf(module->binary, module->first, &module->identity, &builder->options->search,
                    &error);
    /* A system library that has since been upgraded costs a few names, no more. */
    bool essential = module->has_functions || module->identity.is_program;
    if (error && essential && !builder->options->names_optional) {
        READING_FAIL(reading, "%s", error->message);
    } else if (!module->binary->found) {
        reading->binaries_missing |= essential;
        builder_say(builder, LIST_NOTES,
                    "Names are missing: %s was not found. Give --elf FILE or --sysroot DIR.",
                    *module->identity.path ? module->identity.path : "the program's ELF file");
    }
}

struct binary *reading_binary(struct reading *reading, uint32_t module)
{
    struct loaded_module *loaded = reading_module(reading, module);
    if (!loaded)
        return reading->no_binary;
    if (!loaded->binary)
        open_binary(reading, loaded);
    return loaded->binary;
}
