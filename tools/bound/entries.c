/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds where stacks begin, and adds what the hardware and a kernel put on them. */
#include "config.h"

#include "bound/report.h"

#include "failure.h"
#include "symbols/demangle.h"

const char *const entry_kind_names[] = {"main", "start", "task", "handler", "function"};

/* From the ARMv7-M and ARMv8-M manuals: 8 words, or 26 once the FPU has been used, and one more to
   align them. An x86-64 aligns to 16 bytes and pushes up to 6 words, one of which the walk counts.
   A 32-bit x86 pushes as many, and does not align them. */
enum { BASIC_FRAME = 36, EXTENDED_FRAME = 108, X86_64_FRAME = 48, I386_FRAME = 20 };

enum { MOST_PRIORITIES = 1024 };

static int64_t exception_frame(const struct program *program)
{
    if (program->is_cortex_m)
        return program->uses_fpu ? EXTENDED_FRAME : BASIC_FRAME;
    unsigned machine = program->is_for_linux ? EM_NONE : program->image->header.e_machine;
    return machine == EM_X86_64 ? X86_64_FRAME : machine == EM_386 ? I386_FRAME : 0;
}

static void mark_reachable(struct program *program, struct routine *root, unsigned visit,
                           bool follows_guesses)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, root);
    while (pending->len > 0) {
        struct routine *routine = g_ptr_array_steal_index(pending, pending->len - 1);
        if (routine->visit == visit ||
            (!follows_guesses && (routine == program->any_target || routine->is_retyped)))
            continue;
        routine->visit = visit;
        for (guint i = 0; i < routine->calls->len; i++)
            g_ptr_array_add(pending, CALL(routine, i)->callee);
    }
}

static void classify(GHashTable *kinds, struct routine *routine, enum entry_kind kind)
{
    if (routine && !g_hash_table_contains(kinds, routine))
        g_hash_table_insert(kinds, routine, GINT_TO_POINTER(kind));
}

static struct routine *function_named(struct program *program, const char *name)
{
    const struct image_symbol *symbol = image_symbol_named(program->image, name);
    return symbol && symbol->kind == SYMBOL_FUNCTION ? routine_at(program, symbol->address) : NULL;
}

static void classify_known(struct program *program, GHashTable *kinds)
{
    const struct image *image = program->image;
    bool is_firmware = !program->is_for_linux;
    classify(kinds, function_named(program, "main"), ENTRY_MAIN);
    classify(kinds, program->reset, ENTRY_START);
    if (is_firmware && image_function_at(image, image->header.e_entry))
        classify(kinds, routine_at(program, image->header.e_entry), ENTRY_START);
    for (guint i = 0; i < program->handovers->len; i++) {
        const struct handover *handover = &g_array_index(program->handovers, struct handover, i);
        const struct routine *receiver = routine_behind(handover->receiver);

        if (routine_rule(program, receiver, RULE_STARTS_TASKS, NULL))
            classify(kinds, handover->function, ENTRY_TASK);
        else if (routine_rule(program, receiver, RULE_STARTS_HANDLERS, NULL))
            classify(kinds, handover->function, ENTRY_HANDLER);
    }
    for (guint i = 0; i < program->routines->len; i++) {
        struct routine *routine = ROUTINE(program->routines, i);
        if (!routine->function && !routine->ends_interrupt)
            continue;
        if (routine_rule(program, routine, RULE_TASK, NULL))
            classify(kinds, routine, ENTRY_TASK);
        else if (routine->vector_count || (is_firmware && routine->ends_interrupt) ||
                 (routine->facts && routine->facts->flags & MEMPROF_FACT_HANDLER) ||
                 (routine->may_be_installed &&
                  !routine_rule(program, routine, RULE_NO_HANDLER, NULL)) ||
                 routine_rule(program, routine, RULE_HANDLER, NULL))
            classify(kinds, routine, ENTRY_HANDLER);
    }
}

/* A function whose address is taken, and that no call reaches, is entered by a kernel or a
   library. In a library, any public function may be. */
static void classify_uncalled(struct program *program, GHashTable *kinds)
{
    bool is_library = g_hash_table_size(kinds) == 0;
    unsigned visit = program_new_visit(program);
    for (guint i = 0; i < program->routines->len; i++)
        if (g_hash_table_contains(kinds, ROUTINE(program->routines, i)))
            mark_reachable(program, ROUTINE(program->routines, i), visit, false);
    bool has_kernel = false;
    for (guint i = 0; i < program->routines->len; i++)
        has_kernel |=
            routine_rule(program, ROUTINE(program->routines, i), RULE_STARTS_TASKS, NULL) != NULL;
    for (guint i = 0; i < program->routines->len; i++) {
        struct routine *routine = ROUTINE(program->routines, i);
        bool is_public = routine->function && !routine->function->symbol->is_local;
        if (is_library ? is_public
                       : routine->visit != visit && routine->facts &&
                             (routine->is_taken_in_source || routine->is_constructor))
            classify(kinds, routine,
                     has_kernel && !program->is_for_linux && !routine->is_constructor
                         ? ENTRY_TASK
                         : ENTRY_FUNCTION);
    }
}

static void add_extra(struct program *program, struct entry *entry, guint place, const char *label,
                      int64_t bytes)
{
    bool is_new;
    struct bound_frame frame = {routine_labelled(program, label, &is_new), bytes, .times = 1};
    if (bytes == 0 || entry->bound == NO_BOUND)
        return;
    g_array_insert_val(entry->frames, MIN(place, entry->frames->len), frame);
    entry->bound += bytes;
}

static void clear_reason(gpointer data)
{
    g_free(((struct reason *)data)->text);
    g_free(((struct reason *)data)->rule);
}

/* On a Cortex-M, handlers have a stack of their own. Elsewhere one runs on the task's. */
static void add_interruption(struct program *program, struct entry *entry, GPtrArray *handlers)
{
    int64_t saved = 0, deepest = 0;
    for (guint i = 0; i < program->routines->len; i++)
        saved = MAX(saved, ROUTINE(program->routines, i)->task_stack_bytes);
    for (guint i = 0; i < handlers->len && !program->is_cortex_m; i++) {
        deepest = MAX(deepest, ROUTINE(handlers, i)->bound);
        if (ROUTINE(handlers, i)->bound != NO_BOUND)
            continue;
        entry->bound = NO_BOUND;
        g_array_set_size(entry->frames, 0);
        find_reasons(program, ROUTINE(handlers, i), entry->reasons);
    }
    add_extra(program, entry, 0, "(alignment)", program->image->thumb_bit ? 8 : 16);
    add_extra(program, entry, G_MAXUINT, "(exception frame)", exception_frame(program));
    add_extra(program, entry, G_MAXUINT, "(context switch)", saved);
    add_extra(program, entry, G_MAXUINT, "(deepest handler)", deepest);
}

static void add_entry(struct stack_report *report, struct routine *routine, enum entry_kind kind,
                      GPtrArray *handlers)
{
    struct program *program = report->program;
    struct entry entry = {routine,
                          routine_name(routine),
                          kind,
                          routine->bound,
                          routine->bound == NO_BOUND
                              ? g_array_new(FALSE, FALSE, sizeof(struct bound_frame))
                              : routine_deepest_path(routine),
                          .reasons = g_array_new(FALSE, FALSE, sizeof(struct reason))};
    g_array_set_clear_func(entry.reasons, clear_reason);
    if (entry.bound == NO_BOUND)
        find_reasons(program, routine, entry.reasons);
    if (kind == ENTRY_HANDLER)
        add_extra(program, &entry, 0, "(exception frame)", exception_frame(program));
    if (kind == ENTRY_TASK && !program->is_for_linux)
        add_interruption(program, &entry, handlers);
    g_array_append_val(report->entries, entry);
}

static int largest_first(const void *left, const void *right)
{
    return (*(const int64_t *)left < *(const int64_t *)right) -
           (*(const int64_t *)left > *(const int64_t *)right);
}

/* Except on a Cortex-M, a handler often serves many sources. So once it has unmasked interrupts, it
   may interrupt itself. memprof's own runtime only restores the mask that it found. */
static struct routine *find_unmasker(struct program *program, struct routine *handler)
{
    unsigned visit = program_new_visit(program);
    mark_reachable(program, handler, visit, true);
    for (guint i = 0; i < program->routines->len; i++) {
        struct routine *routine = ROUTINE(program->routines, i);
        if (routine->visit == visit && routine->may_unmask && !routine->is_runtime)
            return routine;
    }
    return NULL;
}

/* Priorities are set at run time, so every handler may interrupt every other. One that serves
   several vectors may interrupt itself, unless it is a catch-all that stops the program. */
static void add_up_handlers(struct stack_report *report, GPtrArray *handlers)
{
    struct program *program = report->program;
    const struct rule *nesting = program->rules->latest[RULE_NESTING];
    g_autoptr(GArray) levels = g_array_new(FALSE, FALSE, sizeof(int64_t));
    bool is_bounded = !program->is_for_linux;
    for (guint i = 0; i < handlers->len; i++) {
        struct routine *handler = ROUTINE(handlers, i);
        int64_t bytes = handler->bound + exception_frame(program);
        is_bounded &= handler->bound != NO_BOUND;
        struct routine *unmasker =
            program->is_cortex_m || program->is_for_linux || !handler->returns
                ? NULL
                : find_unmasker(program, handler);
        int64_t times = handler->returns ? MAX(handler->vector_count, 1) : 1;
        if (unmasker && nesting && nesting->number <= MOST_PRIORITIES)
            times = nesting->number;
        else if (unmasker)
            report->unmasker = unmasker;
        for (int64_t j = 0; j < times; j++)
            g_array_append_val(levels, bytes);
    }
    g_array_sort(levels, largest_first);
    report->handler_count = nesting ? (unsigned)MIN(nesting->number, levels->len) : levels->len;
    for (guint i = 0; i < report->handler_count; i++)
        report->nested_bytes =
            MIN(report->nested_bytes + g_array_index(levels, int64_t, i), G_MAXINT64 / 2);
    if ((!is_bounded || report->unmasker) && handlers->len > 0)
        report->nested_bytes = NO_BOUND;
}

static int by_kind(const void *left_pointer, const void *right_pointer)
{
    const struct entry *left = left_pointer, *right = right_pointer;
    return left->kind != right->kind ? (int)left->kind - (int)right->kind
                                     : strcmp(left->name, right->name);
}

/* GCC makes clones and parts of a function. One name has one entry: the deepest of those. */
static void keep_deepest_namesakes(GPtrArray *routines)
{
    g_autoptr(GHashTable) deepest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint kept = 0;
    for (guint i = 0; i < routines->len; i++) {
        struct routine *routine = ROUTINE(routines, i);
        char *name = routine_name(routine);
        gpointer place;
        bool is_first = !g_hash_table_lookup_extended(deepest, name, NULL, &place);
        if (is_first)
            place = GUINT_TO_POINTER(kept++);
        gpointer *held = &routines->pdata[GPOINTER_TO_UINT(place)];
        /* As an unsigned number, NO_BOUND is the greatest. */
        if (is_first || (uint64_t)routine->bound > (uint64_t)((struct routine *)*held)->bound)
            *held = routine;
        g_hash_table_insert(deepest, name, place);
    }
    g_ptr_array_set_size(routines, (gint)kept);
}

static bool add_entries(struct stack_report *report, GSList *names, GError **error)
{
    struct program *program = report->program;
    g_autoptr(GHashTable) kinds = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) handlers = g_ptr_array_new();
    classify_known(program, kinds);
    classify_uncalled(program, kinds);
    guint count = program->routines->len;
    gpointer kind;
    for (guint i = 0; i < count; i++)
        if (g_hash_table_lookup(kinds, ROUTINE(program->routines, i)) ==
            GINT_TO_POINTER(ENTRY_HANDLER))
            g_ptr_array_add(handlers, ROUTINE(program->routines, i));
    add_up_handlers(report, handlers);
    for (guint i = 0; i < count && !names; i++)
        if (g_hash_table_lookup_extended(kinds, ROUTINE(program->routines, i), NULL, &kind))
            add_entry(report, ROUTINE(program->routines, i), (enum entry_kind)GPOINTER_TO_INT(kind),
                      handlers);
    g_array_sort(report->entries, by_kind);
    for (; names; names = names->next) {
        g_autoptr(GPtrArray) found = routines_named(program, names->data);
        keep_deepest_namesakes(found);
        if (found->len == 0)
            return FAIL(error, "has no function '%s'; it may have been inlined or left out",
                        (const char *)names->data);
        for (guint i = 0; i < found->len; i++) {
            if (!g_hash_table_lookup_extended(kinds, ROUTINE(found, i), NULL, &kind))
                kind = GINT_TO_POINTER(ENTRY_FUNCTION);
            add_entry(report, ROUTINE(found, i), (enum entry_kind)GPOINTER_TO_INT(kind), handlers);
            /* It may be one of several aliases. */
            struct entry *entry = ENTRY(report, report->entries->len - 1);
            if (image_symbol_named(program->image, names->data)) {
                g_free(entry->name);
                entry->name = demangle(names->data);
            }
        }
    }
    return true;
}

struct stack_report *stack_report_new(struct image *image, const struct rules *rules, GSList *names,
                                      const struct profile *profile, GError **error)
{
    struct program *program = image ? program_new(image, rules, error) : NULL;
    if (!program)
        return NULL;
    g_autoptr(StackReport) report = g_new0(struct stack_report, 1);
    report->program = program;
    report->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    if (profile)
        report->unforeseen = add_unforeseen_calls(program, profile);
    program_find_depths(program);
    if (!add_entries(report, names, error)) {
        g_prefix_error(error, "%s ", image->path);
        return NULL;
    }
    if (profile)
        match_threads(report, profile);
    return g_steal_pointer(&report);
}

void stack_report_free(struct stack_report *report)
{
    for (guint i = 0; i < report->entries->len; i++) {
        g_free(ENTRY(report, i)->name);
        g_array_unref(ENTRY(report, i)->frames);
        g_array_unref(ENTRY(report, i)->reasons);
    }
    g_array_unref(report->entries);
    if (report->unforeseen)
        g_array_unref(report->unforeseen);
    program_free(report->program);
    g_free(report);
}
