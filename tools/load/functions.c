/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which source function a name or an address stands for. A name is enough, unless
   different files define it: then the file tells the functions apart. */
#include "config.h"

#include "load/reading.h"
#include "symbols/demangle.h"
#include "symbols/source-symbol.h"

#include <inttypes.h>
#include <memprof/abi.h>

struct namesakes {
    GPtrArray *functions;
    bool ambiguous;
};

struct identity {
    const char *name, *file;
};

static void namesakes_free(gpointer data)
{
    struct namesakes *namesakes = data;
    g_ptr_array_unref(namesakes->functions);
    g_free(namesakes);
}

static void add_namesake(struct reading *reading, struct probed_function *function)
{
    struct namesakes *namesakes = g_hash_table_lookup(reading->namesakes, function->scopes->name);
    if (namesakes) {
        const struct probed_function *first = namesakes->functions->pdata[0];
        namesakes->ambiguous |=
            (first->flags | function->flags) & MEMPROF_FUNCTION_LOCAL &&
            strcmp(base_name(first->scopes->file), base_name(function->scopes->file)) != 0;
        namesakes->ambiguous |= first->scopes->line != function->scopes->line;
    } else {
        namesakes = g_new0(struct namesakes, 1);
        namesakes->functions = g_ptr_array_new();
        g_hash_table_insert(reading->namesakes, (gpointer)function->scopes->name, namesakes);
    }
    g_ptr_array_add(namesakes->functions, function);
}

static void add_if_written(struct reading *reading, struct probed_function *function)
{
    if (!function->is_derived)
        add_namesake(reading, function);
}

enum likeness { OUT_OF_SCOPE, GLOBAL, GLOBAL_IN_MODULE, IN_SAME_FILE, IN_SAME_UNIT };

static enum likeness likeness_of(const struct probed_function *candidate,
                                 const struct probed_function *from, const char *file)
{
    bool same_module = from && from->module == candidate->module;
    if (same_module && from->unit == candidate->unit &&
        (!file || strcmp(file, candidate->scopes->file) == 0))
        return IN_SAME_UNIT;
    if (file && strcmp(base_name(file), base_name(candidate->scopes->file)) == 0)
        return IN_SAME_FILE;
    if (!(candidate->flags & MEMPROF_FUNCTION_LOCAL))
        return same_module ? GLOBAL_IN_MODULE : GLOBAL;
    return same_module && from->unit == candidate->unit ? GLOBAL_IN_MODULE : OUT_OF_SCOPE;
}

static const struct probed_function *choose(const struct namesakes *namesakes,
                                            const struct probed_function *from, const char *file)
{
    const struct probed_function *best = NULL;
    enum likeness best_likeness = OUT_OF_SCOPE;
    for (uint32_t i = 0; namesakes && i < namesakes->functions->len; i++) {
        const struct probed_function *candidate = namesakes->functions->pdata[i];
        enum likeness likeness = likeness_of(candidate, from, file);
        if (likeness > best_likeness) {
            best = candidate;
            best_likeness = likeness;
        }
        if (best && !namesakes->ambiguous)
            break;
    }
    return best;
}

/* GCC may place a thunk at a declaration, which must not make two functions of one. */
static void add_if_derived(struct reading *reading, struct probed_function *function)
{
    if (!function->is_derived)
        return;
    const struct probed_function *written =
        choose(g_hash_table_lookup(reading->namesakes, function->scopes->name), function, NULL);
    if (written) {
        function->scopes->file = written->scopes->file;
        function->scopes->line = written->scopes->line;
    }
    add_namesake(reading, function);
}

static int compare_owners(gconstpointer left, gconstpointer right)
{
    const struct counter_owner *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* What the site table would say of a function that -finstrument-functions has hooked; or null. */
static struct probed_function *describe_hooked(struct reading *reading, uint32_t module,
                                               uint32_t address)
{
    struct binary *binary = reading_binary(reading, module);
    const struct symbol *symbol = symbol_table_at(&binary->symbols, address);
    if (!symbol)
        return NULL;
    const GArray *frames = binary_frames(binary, symbol, symbol->start);
    struct source_frame place = frames->len > 0 ? g_array_index(frames, struct source_frame, 0)
                                                : (struct source_frame){.file = symbol->file};
    struct scope scope = {builder_take_string(reading->builder, source_symbol(symbol->name)),
                          place.file, .line = place.line};
    struct site site = {place.file,        "", "", MEMPROF_COUNTER_FIRST_SITE, MEMPROF_CALL_ANY,
                        .line = place.line};
    struct probed_function function = {.symbol = symbol->name,
                                       .flags = MEMPROF_FUNCTION_COUNTED | MEMPROF_FUNCTION_HOOKED |
                                                (*symbol->file ? MEMPROF_FUNCTION_LOCAL : 0),
                                       .unit = binary->sites.functions->len,
                                       .module = module,
                                       .scope_count = 1,
                                       .site_count = 1,
                                       .scopes = g_memdup2(&scope, sizeof scope),
                                       .sites = g_memdup2(&site, sizeof site)};
    g_ptr_array_add(binary->sites.functions, g_memdup2(&function, sizeof function));
    return binary->sites.functions->pdata[function.unit];
}

static void add_owner(struct reading *reading, struct memprof_function record)
{
    bool is_hooked = record.module & MEMPROF_FUNCTION_BY_ADDRESS;
    struct loaded_module *module =
        reading_module(reading, record.module & ~(uint32_t)MEMPROF_FUNCTION_BY_ADDRESS);
    if (!module || record.offset == 0)
        return;
    if (!module->has_functions)
        g_array_append_val(reading->probed_modules, module->first);
    module->has_functions = true;
    struct binary *binary = reading_binary(reading, module->first);
    uint64_t key = (uint64_t)record.key_high << 32 | record.key_low;
    struct probed_function *function = is_hooked
                                           ? describe_hooked(reading, module->first, record.key_low)
                                           : g_hash_table_lookup(binary->sites.by_key, &key);
    reading->builder->profile.lacks_sites |= !binary->found || binary->sites.functions->len == 0;
    binary->keeps_keys |= !binary->found || binary->sites.functions->len == 0;
    if (function)
        function->number = function->number ? function->number : reading->counter_owners->len + 1;
    else if (binary->found && (is_hooked || binary->sites.functions->len == 0))
        builder_say(reading->builder, LIST_NOTES,
                    NAMES_MISSING "%s has lost its %s. Give the unstripped file with --elf.",
                    module->identity.path,
                    is_hooked ? "symbols" : MEMPROF_SITES_SECTION " section");
    g_array_append_val(reading->counter_owners,
                       ((struct counter_owner){record.offset, module->first, function, record}));
}

static void for_each_probed(struct reading *reading,
                            void (*visit)(struct reading *, struct probed_function *))
{
    for (uint32_t i = 0; i < reading->modules->len; i++) {
        const struct binary *binary =
            g_array_index(reading->modules, struct loaded_module, i).binary;
        for (uint32_t j = 0; binary && j < binary->sites.functions->len; j++) {
            struct probed_function *function = binary->sites.functions->pdata[j];
            /* Of another build's functions, only those that ran are known to be this one's. */
            if (binary->found || function->number)
                visit(reading, function);
        }
    }
}

static void note_local_file(struct reading *reading, const char *name, const char *file)
{
    bool may_be_local = !g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_ZL") ||
                        g_str_has_prefix(name, "_ZN12_GLOBAL__N");
    gpointer known;
    if (!may_be_local || !*file)
        return;
    if (!g_hash_table_lookup_extended(reading->local_files, name, NULL, &known))
        g_hash_table_insert(reading->local_files, (gpointer)name, (gpointer)file);
    else if (known && strcmp(base_name(known), base_name(file)) != 0)
        g_hash_table_insert(reading->local_files, (gpointer)name, NULL);
}

/* A function that was inlined everywhere has no entry, and only its lines say where it is from. */
static void note_local_files(struct reading *reading, struct probed_function *function)
{
    const struct scope *scopes = function->scopes;
    note_local_file(reading, scopes->name, scopes->file);
    for (uint32_t i = 1; i < function->scope_count; i++)
        if (scopes[i].parent != 0)
            note_local_file(reading, scopes[scopes[i].parent].name, scopes[i].file);
    for (uint32_t i = 0; i < function->site_count; i++)
        if (function->sites[i].scope != 0)
            note_local_file(reading, scopes[function->sites[i].scope].name,
                            function->sites[i].file);
}

static bool is_in_several_files(const struct reading *reading, const char *name)
{
    gpointer file;
    return g_hash_table_lookup_extended(reading->local_files, name, NULL, &file) && !file;
}

void read_functions(struct reading *reading)
{
    reading->namesakes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, namesakes_free);
    reading->local_files = g_hash_table_new(g_str_hash, g_str_equal);
    struct cursor table = run_table(reading->run, MEMPROF_FUNCTIONS, 0);
    while (more_records(reading, &table))
        add_owner(reading, record_function(&table));
    g_array_sort(reading->counter_owners, compare_owners);
    for_each_probed(reading, add_if_written);
    for_each_probed(reading, add_if_derived);
    for_each_probed(reading, note_local_files);
}

const GPtrArray *functions_with_name(const struct reading *reading, const char *name)
{
    const struct namesakes *namesakes = g_hash_table_lookup(reading->namesakes, name);
    return namesakes ? namesakes->functions : NULL;
}

static const char *readable_name(struct reading *reading, const char *symbol)
{
    const char *name = g_hash_table_lookup(reading->names, symbol);
    if (!name) {
        name = builder_take_string(reading->builder, name_as_written(symbol));
        g_hash_table_insert(reading->names, g_strdup(symbol), (gpointer)name);
    }
    return name;
}

static struct identity identity_of(struct reading *reading, const char *symbol, const char *file)
{
    return (struct identity){readable_name(reading, symbol),
                             builder_string(reading->builder, file)};
}

static uint32_t intern_function(struct reading *reading, const char *symbol, const char *file)
{
    struct builder *builder = reading->builder;
    struct identity identity = identity_of(reading, symbol, file);
    uint32_t index = builder_find(builder, LIST_FUNCTIONS, &identity, sizeof identity);
    if (index != PROFILE_NONE)
        return index;
    struct function function = {.name = identity.name,
                                .symbol = builder_string(builder, symbol),
                                .file = builder_string(builder, ""),
                                .module = PROFILE_NONE};
    function.short_name = function.name == function.symbol
                              ? function.name
                              : builder_take_string(builder, shorten_name(function.name));
    return builder_intern(builder, LIST_FUNCTIONS, &identity, sizeof identity, &function);
}

static void place_function(struct reading *reading, struct function *function, uint32_t module,
                           const struct symbol *symbol)
{
    if (function->module == PROFILE_NONE && reading_module(reading, module))
        function->module = reading_module(reading, module)->in_profile;
    /* The function's own code stands for it, rather than a clone's. */
    if (symbol && (function->size == 0 ||
                   (strchr(function->code_symbol, '.') && !strchr(symbol->name, '.')))) {
        function->code_symbol = builder_string(reading->builder, symbol->name);
        function->address = symbol->start;
        function->size = symbol->size;
    }
}

/* Fills in what the site table and the symbols know. */
static void describe(struct reading *reading, uint32_t index, const char *name,
                     const struct probed_function *probed)
{
    struct function *function = ITEM(reading->builder, LIST_FUNCTIONS, struct function, index);
    if (index == 0 || reading->builder->sealed || function->probed)
        return;
    uint32_t module = probed ? probed->module : 0;
    const char *file = probed ? probed->scopes->file : "";
    struct symbol_table *symbols = &reading_binary(reading, module)->symbols;
    const struct symbol *symbol = symbol_table_named(symbols, name, file);
    if (probed) {
        function->probed = true;
        function->file = builder_string(reading->builder, file);
        function->line = probed->scopes->line;
        symbol = symbol ? symbol : symbol_table_named(symbols, probed->symbol, file);
    }
    if (probed || symbol)
        place_function(reading, function, module, symbol);
}

uint32_t function_named(struct reading *reading, const char *name,
                        const struct probed_function *from, const char *file, bool *counted)
{
    const struct namesakes *namesakes = g_hash_table_lookup(reading->namesakes, name);
    const struct probed_function *probed =
        from && from->scopes->name == name ? from : choose(namesakes, from, file);
    if (counted)
        *counted = probed && probed->flags & MEMPROF_FUNCTION_COUNTED;
    if (!*name)
        return 0;
    bool by_file =
        (probed && namesakes && namesakes->ambiguous) || is_in_several_files(reading, name);
    const char *home = probed ? probed->scopes->file : from && file ? file : "";
    uint32_t index = intern_function(reading, name, by_file ? home : "");
    describe(reading, index, name, probed);
    return index;
}

static bool is_runtime_symbol(const struct reading *reading, const struct symbol *symbol)
{
    const char *name = symbol->name + strspn(symbol->name, "_");
    return strcmp(symbol->file, RUNTIME_FUNCTION) == 0 ||
           (g_str_has_prefix(name, "memprof_") &&
            !g_hash_table_contains(reading->namesakes, symbol->name));
}

/* An interceptor goes by the function that the program meant to call. */
static char *name_of_code(const struct reading *reading, const char *file_name,
                          const struct symbol *symbol, uint64_t address)
{
    static const char wrap[] = "__wrap_";
    if (symbol && g_str_has_prefix(symbol->name, wrap) &&
        !g_hash_table_contains(reading->namesakes, symbol->name))
        return source_symbol(symbol->name + strlen(wrap));
    if (g_str_has_prefix(file_name, "libmemprof.so") ||
        (symbol && is_runtime_symbol(reading, symbol)))
        return g_strdup(RUNTIME_FUNCTION);
    return symbol && *symbol->name
               ? source_symbol(symbol->name)
               : g_strdup_printf("%s%s0x%" PRIx64, file_name, *file_name ? "+" : "",
                                 symbol ? symbol->start : address);
}

/* A library without probes may have a function of the same name as one of the program's. */
static bool is_foreign_namesake(struct reading *reading, uint32_t module, const char *name)
{
    if (module == 0 || reading_binary(reading, module)->sites.functions->len > 0)
        return false;
    const struct symbol *own = symbol_table_named(&reading_binary(reading, 0)->symbols, name, "");
    return g_hash_table_contains(reading->namesakes, name) || (own && *own->file);
}

uint32_t function_at(struct reading *reading, uint32_t module, uint64_t address, bool *counted)
{
    struct symbol_table *symbols = &reading_binary(reading, module)->symbols;
    const struct symbol *symbol = symbol_table_at(symbols, address);
    if (symbol)
        symbol = symbol_table_alias(symbols, symbol, reading->namesakes);
    const struct loaded_module *loaded = reading_module(reading, module);
    g_autofree char *name =
        name_of_code(reading, loaded ? base_name(loaded->identity.path) : "", symbol, address);

    uint32_t index;
    bool is_foreign = loaded && is_foreign_namesake(reading, loaded->first, name);
    if (is_foreign || (symbol && symbol->has_namesake && strcmp(name, RUNTIME_FUNCTION) != 0 &&
                       !g_hash_table_contains(reading->namesakes, name))) {
        index = intern_function(reading, name, is_foreign ? loaded->identity.path : symbol->file);
        if (counted)
            *counted = false;
    } else {
        index = function_named(reading, name, NULL, symbol ? symbol->file : "", counted);
        const struct namesakes *namesakes = g_hash_table_lookup(reading->namesakes, name);
        /* After LTO, a static function's symbol no longer says which file it is from. */
        if (namesakes && !namesakes->ambiguous) {
            const struct probed_function *probed = namesakes->functions->pdata[0];
            if (probed->module == (loaded ? loaded->first : module))
                function_named(reading, probed->scopes->name, probed, NULL, counted);
        }
    }
    if (index != 0 && !reading->builder->sealed)
        place_function(reading, ITEM(reading->builder, LIST_FUNCTIONS, struct function, index),
                       module, symbol);
    return index;
}

uint32_t function_called(struct reading *reading, const char *name,
                         const struct probed_function *from, bool *counted)
{
    if (g_str_has_prefix(name, "__memprof_"))
        name = "";
    /* It may be an alias of a probed function, as one C++ destructor is of another. */
    bool known = !*name || g_hash_table_contains(reading->namesakes, name);
    for (uint32_t i = 0; !known && i < reading->probed_modules->len; i++) {
        uint32_t module = g_array_index(reading->probed_modules, uint32_t, i);
        struct symbol_table *symbols = &reading_binary(reading, module)->symbols;
        const struct symbol *symbol = symbol_table_named(symbols, name, from->scopes->file);
        if (symbol && symbol_table_alias(symbols, symbol, reading->namesakes) != symbol)
            return function_at(reading, module, symbol->start, counted);
    }
    return function_named(reading, name, from, NULL, counted);
}

/* Each unit that uses a function of a header may have a copy, and only some of them inline it. */
static bool may_run_inlined(const struct probed_function *probed, const struct namesakes *namesakes)
{
    for (guint i = 0; namesakes && i < namesakes->functions->len; i++) {
        const struct probed_function *copy = namesakes->functions->pdata[i];
        if (copy->flags & MEMPROF_FUNCTION_INLINED &&
            (!namesakes->ambiguous || g_strcmp0(copy->scopes->file, probed->scopes->file) == 0))
            return true;
    }
    return false;
}

static bool may_be_in_overlay(struct reading *reading, const struct probed_function *probed)
{
    struct symbol_table *symbols = &reading_binary(reading, probed->module)->symbols;
    return symbol_table_named(symbols, OVERLAY_SYMBOL, "") &&
           !symbol_table_named(symbols, probed->symbol, "");
}

static void add_if_unused(struct reading *reading, struct probed_function *probed)
{
    bool counted =
        probed->flags & MEMPROF_FUNCTION_COUNTED && !(probed->flags & MEMPROF_FUNCTION_HOOKED);
    reading->builder->profile.knows_unused |= counted;
    if (probed->number || !counted)
        return;
    const struct scope *scope = probed->scopes;
    const struct namesakes *namesakes = g_hash_table_lookup(reading->namesakes, scope->name);
    if (may_run_inlined(probed, namesakes) || may_be_in_overlay(reading, probed))
        return;
    struct identity identity =
        identity_of(reading, scope->name, namesakes && namesakes->ambiguous ? scope->file : "");
    struct unused_function unused = {identity.name, builder_string(reading->builder, scope->file),
                                     scope->line};
    builder_intern(reading->builder, LIST_UNUSED_FUNCTIONS, &identity, sizeof identity, &unused);
}

void read_unused_functions(struct reading *reading)
{
    reading->builder->profile.lost_calls |= reading->run->header.lost[MEMPROF_LOST_CALLS] > 0;
    for_each_probed(reading, add_if_unused);
}

/* By function. One may be in the profile only as the target of a call that was never made. */
static bool *functions_that_ran(const struct builder *builder)
{
    const GArray *functions = builder->lists[LIST_FUNCTIONS].items;
    const GArray *locations = builder->lists[LIST_LOCATIONS].items;
    bool *ran = g_new(bool, functions->len);
    for (uint32_t i = 0; i < functions->len; i++)
        ran[i] = g_array_index(functions, struct function, i).calls > 0;
    for (uint32_t i = 0; i < locations->len; i++)
        ran[g_array_index(locations, struct location, i).function] = true;
    return ran;
}

/* One may have run after all: as a clone, inlined, or in another run. */
void settle_unused_functions(struct builder *builder)
{
    g_autofree bool *ran = functions_that_ran(builder);
    GArray *items = builder->lists[LIST_UNUSED_FUNCTIONS].items;
    uint32_t kept = 0;
    builder->profile.knows_unused &= !builder->profile.lost_calls;
    for (uint32_t i = 0; builder->profile.knows_unused && i < items->len; i++) {
        struct unused_function unused = g_array_index(items, struct unused_function, i);
        struct identity by_file = {unused.name, unused.file};
        struct identity by_name = {unused.name, builder_string(builder, "")};
        uint32_t index = builder_find(builder, LIST_FUNCTIONS, &by_file, sizeof by_file);
        if (index == PROFILE_NONE)
            index = builder_find(builder, LIST_FUNCTIONS, &by_name, sizeof by_name);
        if (index == PROFILE_NONE || !ran[index])
            g_array_index(items, struct unused_function, kept++) = unused;
    }
    g_array_set_size(items, kept);
}

static void count_text(GHashTable *counts, const char *text)
{
    g_hash_table_insert(counts, g_strdup(text),
                        GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, text)) + 1));
}

static const char *parameters_of(const char *name)
{
    const char *start = strrchr(name, ')');
    for (int depth = 0; start && start > name; start--)
        if ((depth += (*start == ')') - (*start == '(')) == 0)
            return start;
    return "";
}

/* A function goes by the first of these that no other shares. */
enum label { SHORT_NAME, WITH_PARAMETERS, WITH_FILE, FULL_NAME, WITH_DIRECTORY };

static char *label_of_rank(const struct function *function, enum label rank)
{
    if (rank == SHORT_NAME || rank == WITH_PARAMETERS)
        return g_strconcat(function->short_name,
                           rank == SHORT_NAME || function->name == function->short_name
                               ? ""
                               : parameters_of(function->name),
                           NULL);
    if (rank == FULL_NAME || !*function->file)
        return g_strdup(function->name);
    return rank == WITH_FILE
               ? g_strdup_printf("%s (%s)", function->short_name, base_name(function->file))
               : g_strdup_printf("%s (%s)", function->name, function->file);
}

void label_functions(struct builder *builder)
{
    struct function *functions = ITEM(builder, LIST_FUNCTIONS, struct function, 0);
    const struct function *end = functions + COUNT(builder, LIST_FUNCTIONS);
    for (enum label rank = 0; rank <= WITH_DIRECTORY; rank++) {
        g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (const struct function *function = functions; function < end; function++) {
            g_autofree char *label = function->label ? NULL : label_of_rank(function, rank);
            if (label)
                count_text(counts, label);
        }
        for (struct function *function = functions; function < end; function++) {
            g_autofree char *label = function->label ? NULL : label_of_rank(function, rank);
            if (label && (rank == WITH_DIRECTORY ||
                          GPOINTER_TO_UINT(g_hash_table_lookup(counts, label)) == 1))
                function->label = builder_string(builder, label);
        }
    }
}
