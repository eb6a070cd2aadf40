/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A run's modules, and their binaries, which are opened only when needed. */
#include "config.h"

#include "load/reading.h"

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
    else if (*path)
        loaded.identity.size = record->end - record->start;
    loaded.in_profile =
        builder_intern(builder, LIST_MODULES, &module, offsetof(struct module, bias), &module);

    gpointer file = GUINT_TO_POINTER(loaded.in_profile);
    if (!g_hash_table_contains(firsts, file))
        g_hash_table_insert(firsts, file, GUINT_TO_POINTER(index));
    loaded.first = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, file));
    g_array_append_val(reading->modules, loaded);
}

static void find_shared_names(struct reading *reading)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < reading->modules->len; i++) {
        struct loaded_module *module = reading_module(reading, i);
        gpointer name = (gpointer)base_name(module->identity.path);
        struct loaded_module *other = g_hash_table_lookup(by_name, name);
        if (other && other != module)
            other->shares_name = module->shares_name = true;
        g_hash_table_insert(by_name, name, module);
    }
}

void read_modules(struct reading *reading)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    struct cursor table = run_table(reading->run, MEMPROF_MODULES, 0);
    do {
        struct memprof_module record = record_module(&table);
        add_module(reading, &record, firsts);
    } while (more_records(reading, &table));
    find_shared_names(reading);
    reading_binary(reading, 0);
}

struct loaded_module *reading_module(const struct reading *reading, uint32_t module)
{
    if (module >= reading->modules->len)
        return NULL;
    struct loaded_module *modules = (struct loaded_module *)(void *)reading->modules->data;
    return &modules[modules[module].first];
}

/* Or null. */
static struct binary *unpack(struct reading *reading, const struct loaded_module *module)
{
    struct binary *binary = binary_new();
    if (binary_unpack(binary, module->first, run_table(reading->run, HOST_SITES, module->first),
                      run_table(reading->run, HOST_SYMBOLS, module->first), &reading->quota))
        return binary;
    if (reading->quota.passed)
        builder_within(reading->builder, UINT64_MAX, reading->quota.limit, reading->quota.passed);
    binary_free(binary);
    return NULL;
}

static bool has_sites(const struct binary *binary)
{
    return binary->sites.functions->len > 0;
}

/* Without a build id, a function that ran and is not in the file shows it to be another build. */
static bool lacks_a_function(struct reading *reading, const struct loaded_module *module,
                             const struct binary *binary)
{
    if (*module->identity.build_id || !has_sites(binary) || run_is_damaged(reading->run))
        return false;
    struct cursor table = run_table(reading->run, MEMPROF_FUNCTIONS, 0);
    while (more_records(reading, &table)) {
        struct memprof_function record = record_function(&table);
        uint64_t key = (uint64_t)record.key_high << 32 | record.key_low;
        if (record.offset != 0 && reading_module(reading, record.module) == module &&
            !g_hash_table_contains(binary->sites.by_key, &key))
            return true;
    }
    return false;
}

/* It is empty if the build that ran is not to be found. */
static struct binary *read_own_build(struct reading *reading, const struct loaded_module *module)
{
    const struct load_options *options = reading->builder->options;
    /* A file that was given for one build under a name is no mistake for the other. */
    bool is_strict =
        module->identity.is_essential && !module->shares_name && !options->names_optional;
    g_autoptr(GError) error = NULL;
    struct binary *binary = binary_new();
    binary_read_elf(binary, module->first, &module->identity, &options->search,
                    is_strict ? &error : NULL);
    if (error)
        READING_FAIL(reading, "%s", error->message);
    if (!lacks_a_function(reading, module, binary))
        return binary;
    if (is_strict && !*module->identity.path)
        READING_FAIL(reading, "the ELF file does not match the capture: its functions differ");
    binary_free(binary);
    return binary_new();
}

static void say_what_is_missing(struct reading *reading, const struct loaded_module *module)
{
    const struct module_identity *identity = &module->identity;
    g_autofree char *name =
        *identity->path && *identity->build_id
            ? g_strdup_printf("%s (build id %s)", identity->path, identity->build_id)
            : g_strdup(*identity->path ? identity->path : "the program's ELF file");
    reading->binaries_missing |= identity->is_essential;
    builder_say(reading->builder, LIST_NOTES,
                NAMES_MISSING "%s %s. Give --elf FILE or --sysroot DIR.", name,
                has_sites(module->binary)
                    ? "has been rebuilt, so only its unchanged functions are known"
                    : "was not found");
}

static void open_binary(struct reading *reading, struct loaded_module *module)
{
    module->identity.is_essential = module->has_functions || module->identity.is_program;
    struct binary *packed = module->binary = unpack(reading, module);
    if (packed && packed->found && (has_sites(packed) || !module->identity.is_essential))
        return;
    struct binary *own = read_own_build(reading, module);
    bool adds_names = !packed || has_sites(own) || (own->found && !packed->found);
    binary_free(adds_names ? packed : own);
    module->binary = adds_names ? own : packed;
    if (module->binary->found)
        return;
    if (!packed && module->identity.is_essential)
        binary_read_successor(own, module->first, &module->identity,
                              &reading->builder->options->search);
    say_what_is_missing(reading, module);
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
