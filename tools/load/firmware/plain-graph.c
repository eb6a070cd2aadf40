/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "load/firmware/plain-graph.h"

#include "bound/program.h"
#include "symbols/source-symbol.h"

struct building {
    struct reading *reading;
    struct program *program;
    struct plain_graph *graph;
    GHashTable *counts; /* from "caller callee" to its arc; null if some calls were not counted */
};

/* Of namesakes that cannot be told apart, it is the least. */
static int64_t growth_of(const struct reading *reading, const char *symbol, const char *file)
{
    g_autofree char *name = source_symbol(symbol);
    const GPtrArray *functions = functions_with_name(reading, name);
    int64_t least[2] = {-1, -1}; /* of all, and of those in the file */
    for (guint i = 0; functions && i < functions->len; i++) {
        const struct probed_function *function = functions->pdata[i];
        int64_t growth = function->flags >> MEMPROF_FUNCTION_GROWTH_SHIFT;
        bool is_in_file = g_str_equal(base_name(function->scopes->file), file);
        for (int j = 0; j <= is_in_file && g_str_equal(function->symbol, symbol); j++)
            least[j] = least[j] < 0 ? growth : MIN(least[j], growth);
    }
    return least[1] < 0 ? least[0] : least[1];
}

int64_t frame_growth_at(struct reading *reading, uint64_t address)
{
    struct symbol_table *symbols = &reading_binary(reading, 0)->symbols;
    const struct symbol *symbol = symbol_table_at(symbols, address);
    if (symbol)
        symbol = symbol_table_alias(symbols, symbol, reading->namesakes);
    return symbol ? growth_of(reading, symbol->name, symbol->file) : -1;
}

struct plain_function *plain_function_at(const struct plain_graph *graph, struct reading *reading,
                                         uint64_t address)
{
    const struct symbol *symbol = symbol_table_at(&reading_binary(reading, 0)->symbols, address);
    return symbol ? g_hash_table_lookup(graph->functions, &symbol->start) : NULL;
}

static struct plain_function *function_of(const struct building *building,
                                          const struct routine *routine)
{
    uint64_t address = routine->address & ~building->program->image->thumb_bit;
    return routine->function ? g_hash_table_lookup(building->graph->functions, &address) : NULL;
}

static void function_free(gpointer function)
{
    g_array_unref(((struct plain_function *)function)->calls);
    g_free(function);
}

/* A wrapper only passes its call on. */
static void remove_runtime(struct program *program, struct routine *routine)
{
    static const char wrap[] = "__wrap_";
    const struct image_symbol *real =
        g_str_has_prefix(routine->symbol, wrap)
            ? image_symbol_named(program->image, routine->symbol + strlen(wrap))
            : NULL;
    routine->frame = 0;
    routine->obstacle = OBSTACLE_NONE;
    g_array_set_size(routine->calls, 0);
    if (real && real->kind == SYMBOL_FUNCTION)
        routine_add_call(routine, (struct call){.callee = routine_at(program, real->address)});
}

static void remove_probes(struct building *building, struct routine *routine)
{
    int64_t growth = -1;
    for (const struct image_symbol *symbol = routine->function->symbol; symbol && growth < 0;
         symbol = symbol->alias)
        growth = growth_of(building->reading, symbol->full_name, base_name(symbol->file));
    if (growth < 0)
        return;
    struct plain_function *function = g_new(struct plain_function, 1);
    *function = (struct plain_function){routine->address & ~building->program->image->thumb_bit,
                                        MAX(routine->facts->frame - growth, 0), growth,
                                        routine->facts->flags & MEMPROF_FACT_ALLOCA,
                                        g_array_new(FALSE, FALSE, sizeof(struct plain_call))};
    g_hash_table_replace(building->graph->functions, &function->address, function);
    routine->frame = MAX(routine->frame - growth, 0);
    for (guint i = 0; i < routine->calls->len; i++)
        if (CALL(routine, i)->offset > 0)
            CALL(routine, i)->offset = MAX(CALL(routine, i)->offset - growth, 1);
}

static uint64_t count_calls(const struct building *building, const struct routine *caller,
                            const struct routine *callee)
{
    uint64_t count = building->counts ? 0 : UINT64_MAX;
    for (const struct image_symbol *from = caller->function->symbol; from; from = from->alias)
        for (const struct image_symbol *to = callee->function->symbol; to && !count;
             to = to->alias) {
            g_autofree char *outer = source_symbol(from->name), *inner = source_symbol(to->name);
            g_autofree char *key = g_strconcat(outer, " ", inner, NULL);
            const uint64_t *calls = g_hash_table_lookup(building->counts, key);
            /* The call of a function's own part is not counted. */
            count = calls ? *calls : caller != callee && g_str_equal(outer, inner);
        }
    return count;
}

/* A call through a pointer, or through a stub, becomes one to each of its targets. */
static void add_calls(struct building *building, struct routine *caller, const struct call *call)
{
    struct plain_function *function = function_of(building, caller);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    unsigned visit = program_new_visit(building->program);
    for (g_ptr_array_add(pending, call->callee); pending->len > 0;) {
        struct routine *callee = g_ptr_array_steal_index(pending, pending->len - 1);
        struct plain_call plain = {function_of(building, callee),
                                   callee->function ? callee->address : 0,
                                   callee->bound == NO_BOUND ? ANY_DEPTH : callee->bound,
                                   .is_tail = call->offset == 0 && !function->varies};
        if (callee->visit == visit)
            continue;
        callee->visit = visit;
        if ((callee->is_choice || callee->is_stub) && !callee->obstacle) {
            for (guint i = 0; i < callee->calls->len; i++)
                g_ptr_array_add(pending, CALL(callee, i)->callee);
        } else if (plain.callee ? (plain.count = count_calls(building, caller, callee)) > 0
                                : plain.bytes > 0) {
            plain.bytes = MIN(plain.bytes, ANY_DEPTH);
            g_array_append_val(function->calls, plain);
        }
    }
}

static GHashTable *list_counts(const struct reading *reading)
{
    const struct builder *builder = reading->builder;
    if (reading->run->header.lost[MEMPROF_LOST_CALLS] > 0 || !builder->profile.has_calls)
        return NULL;
    GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (uint32_t i = 0; i < COUNT(builder, LIST_ARCS); i++) {
        const struct arc *arc = ITEM(builder, LIST_ARCS, struct arc, i);
        char *key =
            g_strconcat(ITEM(builder, LIST_FUNCTIONS, struct function, arc->caller)->symbol, " ",
                        ITEM(builder, LIST_FUNCTIONS, struct function, arc->callee)->symbol, NULL);
        const uint64_t *earlier = g_hash_table_lookup(counts, key);
        uint64_t calls = arc->calls + (earlier ? *earlier : 0);
        g_hash_table_insert(counts, key, g_memdup2(&calls, sizeof calls));
    }
    return counts;
}

static void build(struct building *building)
{
    struct program *program = building->program;
    for (guint i = 0; i < program->routines->len; i++) {
        struct routine *routine = ROUTINE(program->routines, i);
        building->graph->switch_bytes =
            MAX(building->graph->switch_bytes, routine->task_stack_bytes);
        if (routine->is_runtime)
            remove_runtime(program, routine);
        else if (routine->function && routine->facts)
            remove_probes(building, routine);
    }
    program_find_depths(program);
    for (guint i = 0; i < program->routines->len; i++) {
        struct routine *routine = ROUTINE(program->routines, i);
        struct plain_function *function = function_of(building, routine);
        for (guint j = 0; function && j < routine->calls->len; j++)
            add_calls(building, routine, CALL(routine, j));
        if (function && routine->obstacle && routine->obstacle != OBSTACLE_ALLOCA &&
            routine->obstacle != OBSTACLE_RECURSION)
            g_array_append_val(function->calls, ((struct plain_call){.bytes = ANY_DEPTH}));
    }
}

struct plain_graph *plain_graph_new(struct reading *reading)
{
    enum { BASIC_FRAME = 32, EXTENDED_FRAME = 104, REGISTERS = 32 };
    const struct module_identity *identity = &reading_module(reading, 0)->identity;
    Elf *elf = reading_binary(reading, 0)->elf
                   ? elf_file_find(identity, &reading->builder->options->search, NULL)
                   : NULL;
    struct image *image = elf ? image_adopt(elf, identity->path, NULL) : NULL;
    g_autoptr(Rules) rules = rules_new();
    g_autoptr(Program) program = image ? program_new(image, rules, NULL) : NULL;
    if (!program || !program->decoder || g_hash_table_size(program->facts->functions) == 0)
        return NULL;
    struct plain_graph *graph = g_new(struct plain_graph, 1);
    *graph = (struct plain_graph){
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, function_free),
        program->is_cortex_m,
        !program->is_cortex_m ? 0
        : program->uses_fpu   ? EXTENDED_FRAME
                              : BASIC_FRAME,
        program->is_cortex_m ? 0 : REGISTERS * image->word_size};
    g_autoptr(GHashTable) counts = list_counts(reading);
    build(&(struct building){reading, program, graph, counts});
    graph->switch_bytes += graph->exception_bytes;
    return graph;
}

void plain_graph_free(struct plain_graph *graph)
{
    g_hash_table_unref(graph->functions);
    g_free(graph);
}
