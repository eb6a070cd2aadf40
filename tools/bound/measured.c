/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sets a run beside the bounds. The run may be of another build of the same source, so functions
   are matched by name. */
#include "config.h"

#include "bound/report.h"

#include "symbols/elf-file.h"
#include "symbols/source-symbol.h"

/* From the symbol of a source function to a list of its routines, clones and thunks included. */
static GHashTable *routines_by_source(const struct program *program)
{
    GHashTable *table =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < program->routines->len; i++) {
        struct routine *routine = ROUTINE(program->routines, i);
        if (!routine->function || routine->function->address != routine->address)
            continue;
        for (const struct image_symbol *symbol = routine->function->symbol; symbol;
             symbol = symbol->alias) {
            g_autofree char *source = source_symbol(symbol->name);
            GPtrArray *list = g_hash_table_lookup(table, source);
            if (!list)
                g_hash_table_insert(table, g_steal_pointer(&source), list = g_ptr_array_new());
            g_ptr_array_add(list, routine);
        }
    }
    return table;
}

/* Marks what CALLERS may call, directly or not: a run shows no call from code without probes, and
   its build may have inlined more. Returns false if an obstacle on the way may hide anything. */
static bool mark_foreseen(GPtrArray *callers, unsigned visit)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_copy(callers, NULL, NULL);
    bool is_whole = true;
    while (pending->len > 0) {
        const struct routine *routine = g_ptr_array_steal_index(pending, pending->len - 1);
        is_whole &= routine->obstacle == OBSTACLE_NONE;
        for (guint i = 0; i < routine->calls->len; i++) {
            struct routine *callee = CALL(routine, i)->callee;
            if (callee->visit != visit)
                g_ptr_array_add(pending, callee);
            callee->visit = visit;
        }
    }
    return is_whole;
}

/* Every program has a main. Another build may have inlined all else, but not lost its files. */
bool is_run_of_other_program(struct program *program, const struct profile *profile)
{
    g_autoptr(GHashTable) routines = routines_by_source(program);
    bool has_strangers = false;
    for (uint32_t i = 0; i < profile->function_count; i++) {
        const struct function *function = &profile->functions[i];
        if (!function->probed)
            continue;
        g_autofree char *file = g_path_get_basename(function->file);
        bool is_main = g_str_equal(function->symbol, "main");
        if (g_hash_table_contains(program->facts->units, facts_string(program->facts, file)) ||
            (!is_main && g_hash_table_contains(routines, function->symbol)))
            return false;
        has_strangers |= !is_main && function->module == 0;
    }
    return has_strangers;
}

static int by_caller(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(uint32_t) * 2);
}

GArray *add_unforeseen_calls(struct program *program, const struct profile *profile)
{
    GArray *unforeseen = g_array_new(FALSE, FALSE, sizeof(struct unforeseen_call));
    g_autoptr(GHashTable) routines = routines_by_source(program);
    g_autoptr(GArray) arcs = g_array_new(FALSE, FALSE, sizeof(struct arc));
    g_array_append_vals(arcs, profile->arcs, profile->arc_count);
    g_array_sort(arcs, by_caller);
    unsigned visit = 0;
    bool is_whole = false;
    for (guint i = 0; i < arcs->len && program->decoder; i++) {
        const struct arc *arc = &g_array_index(arcs, struct arc, i);
        GPtrArray *callers = g_hash_table_lookup(routines, profile->functions[arc->caller].symbol);
        GPtrArray *callees = g_hash_table_lookup(routines, profile->functions[arc->callee].symbol);
        if (callers && (i == 0 || arc->caller != arc[-1].caller))
            is_whole = mark_foreseen(callers, visit = program_new_visit(program));
        if (!callers || !callees || !is_whole || arc->calls == 0)
            continue;
        bool is_foreseen = false;
        for (guint j = 0; j < callees->len; j++)
            is_foreseen |= ROUTINE(callees, j)->visit == visit;
        if (is_foreseen)
            continue;
        struct unforeseen_call call = {ROUTINE(callers, 0), ROUTINE(callees, 0)};
        g_array_append_val(unforeseen, call);
    }
    for (guint i = 0; i < unforeseen->len; i++) {
        const struct unforeseen_call *call = &g_array_index(unforeseen, struct unforeseen_call, i);
        routine_add_call(call->caller,
                         (struct call){.callee = call->callee, .offset = call->caller->frame});
    }
    return unforeseen;
}

static bool is_function(const struct routine *routine, const struct function *function)
{
    for (const struct image_symbol *symbol = routine->function ? routine->function->symbol : NULL;
         symbol; symbol = symbol->alias) {
        g_autofree char *source = source_symbol(symbol->name);
        if (g_str_equal(source, function->symbol))
            return true;
    }
    return false;
}

/* An entry that ends in a tail call has no frame at the peak. */
static bool begins_with(const struct entry *entry, const struct function *function,
                        bool after_tail_call)
{
    if (!after_tail_call)
        return is_function(entry->routine, function);
    for (guint i = 0; i < entry->routine->calls->len; i++)
        if (CALL(entry->routine, i)->offset == 0 &&
            is_function(CALL(entry->routine, i)->callee, function))
            return true;
    return false;
}

struct entry *entry_of_thread(const struct stack_report *report, const struct profile *profile,
                              const struct thread *thread)
{
    enum { MOST_OUTER_FRAMES = 16 };
    struct entry *start = NULL;
    uint32_t count = thread->stack_peak_frame_count;
    for (uint32_t i = 0; i < 2 * MIN(count, MOST_OUTER_FRAMES); i++) {
        uint32_t location = thread->stack_peak_frames[count - 1 - i / 2].location;
        const struct function *function =
            &profile->functions[profile->locations[location].function];
        for (guint j = 0; j < report->entries->len; j++) {
            struct entry *entry = ENTRY(report, j);
            if (!begins_with(entry, function, i % 2))
                continue;
            if (entry->kind != ENTRY_START)
                return entry;
            start = entry;
        }
    }
    return start;
}

/* Following all the code of a large program would hold up what is only a side of the page. */
struct stack_report *stack_report_of_run(const struct profile *profile,
                                         const struct binary_search *search,
                                         const struct rules *rules)
{
    enum { MOST_CODE_BYTES = 4 << 20 };
    const struct module *module = profile->module_count > 0 ? profile->modules : NULL;
    struct module_identity identity = {module ? module->path : "", module ? module->build_id : "",
                                       .is_program = true, .is_essential = true};
    Elf *elf = elf_file_find(&identity, search, NULL);
    struct image *image = elf ? image_adopt(elf, identity.path, NULL) : NULL;
    uint64_t bytes = 0;
    for (guint i = 0; image && i < image->functions->len; i++)
        bytes += g_array_index(image->functions, struct image_function, i).symbol->size;
    if (image && (bytes > MOST_CODE_BYTES || !elf_file_section(elf, MEMPROF_FACTS_SECTION)))
        g_clear_pointer(&image, image_close);
    return stack_report_new(image, rules, NULL, profile, NULL);
}

/* CALLS holds the symbols of the functions that ran with probes, and the pairs that they called.
   Nothing can be said of other code. */
static const struct bound_frame *first_untaken(const struct entry *entry, GHashTable *calls)
{
    for (guint i = 0; i + 1 < entry->frames->len; i++) {
        const struct routine *caller = FRAME(entry, i)->routine,
                             *callee = FRAME(entry, i + 1)->routine;
        if (!caller->facts || !callee->function)
            continue;
        g_autofree char *from = source_symbol(caller->symbol);
        g_autofree char *to = source_symbol(callee->symbol);
        g_autofree char *call = g_strconcat(from, " ", to, NULL);
        if (g_hash_table_contains(calls, from) && !g_str_equal(from, to) &&
            !g_hash_table_contains(calls, call) && !strstr(to, "memprof") &&
            (callee->facts || !g_str_has_prefix(to, "__")))
            return FRAME(entry, i);
    }
    return NULL;
}

void match_threads(struct stack_report *report, const struct profile *profile)
{
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        struct entry *entry = entry_of_thread(report, profile, thread);
        if (entry && (!entry->thread || entry->thread->stack_peak_bytes < thread->stack_peak_bytes))
            entry->thread = thread;
    }
    g_autoptr(GHashTable) calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < profile->arc_count; i++)
        if (profile->arcs[i].calls > 0)
            g_hash_table_add(calls,
                             g_strconcat(profile->functions[profile->arcs[i].caller].symbol, " ",
                                         profile->functions[profile->arcs[i].callee].symbol, NULL));
    for (uint32_t i = 0; i < profile->function_count; i++)
        if (profile->functions[i].probed && profile->functions[i].calls > 0)
            g_hash_table_add(calls, g_strdup(profile->functions[i].symbol));
    for (guint i = 0; i < report->entries->len && profile->has_calls && !profile->lost_calls; i++)
        ENTRY(report, i)->untaken = first_untaken(ENTRY(report, i), calls);
}
