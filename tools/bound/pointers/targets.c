/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Gives targets to the calls through pointers.

   Where the plugin compiled the caller, they are the functions of the pointer's type, or of one
   that is cast to it, whose address is taken. If other code shares that type, it may also supply
   any function whose address it takes. Other callers have no types, so theirs are those same
   functions, and all that the program may have passed to them. */
#include "config.h"

#include "bound/pointers/resolver.h"

#include "symbols/elf-file.h"

#include <memprof/abi.h>
#include <string.h>

static struct routine *choice_labelled(struct program *program, const char *label, bool *is_new)
{
    struct routine *choice = routine_labelled(program, label, is_new);
    choice->is_choice = true;
    return choice;
}

static void offer(struct routine *choice, struct routine *target)
{
    routine_add_call(choice, (struct call){.callee = target});
}

/* A virtual call is shared with whoever shares its class. */
static bool is_among(struct resolver *resolver, GHashTable *types, const char *type)
{
    if (!g_str_has_prefix(type, MEMPROF_TYPE_VIRTUAL))
        return g_hash_table_contains(types, type);
    const char *tag = type + strlen(MEMPROF_TYPE_VIRTUAL);
    g_autofree char *name = g_strndup(tag, strcspn(tag, " "));
    return g_hash_table_contains(types, facts_string(resolver->facts, name));
}

static int by_number(const void *left, const void *right)
{
    unsigned one = ((const struct call *)left)->callee->number;
    unsigned other = ((const struct call *)right)->callee->number;
    return (one > other) - (one < other);
}

/* In a fixed order, so that equal paths always give the same answer. */
static void offer_types(struct resolver *resolver, struct routine *choice, GHashTable *types)
{
    unsigned visit = program_new_visit(resolver->program);
    FOR_EACH_MEMBER(type, types)
    {
        GHashTable *set = g_hash_table_lookup(resolver->by_type, type);
        if (!set)
            continue;
        FOR_EACH_MEMBER(member, set)
        {
            struct routine *target = member;
            if (target->visit != visit)
                offer(choice, target);
            target->visit = visit;
        }
    }
    g_array_sort(choice->calls, by_number);
}

/* The choice gets an obstacle if the pointer may lead out of the file. */
static void offer_for_type(struct resolver *resolver, struct routine *choice, const char *type,
                           GHashTable *sources)
{
    struct facts *facts = resolver->facts;
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    g_hash_table_add(types, (char *)type);
    facts_close_over(sources, types);
    const char *any = facts_string(facts, MEMPROF_TYPE_ANY);
    bool is_shared = false;
    FOR_EACH_MEMBER(source, types)
    {
        is_shared |= is_among(resolver, resolver->shared, source);
        if (is_among(resolver, resolver->shared_with_imports, source) ||
            g_str_equal(source, MEMPROF_TYPE_NUMBER))
            choice->obstacle = OBSTACLE_POINTER;
    }
    if (g_hash_table_contains(types, any) || g_str_equal(type, MEMPROF_TYPE_UNKNOWN)) {
        FOR_EACH_MEMBER(known, resolver->by_type)
        g_hash_table_add(types, known);
    }
    bool is_virtual = g_str_has_prefix(type, MEMPROF_TYPE_VIRTUAL);
    g_hash_table_add(types, (char *)(is_virtual ? facts_string(facts, MEMPROF_TYPE_VIRTUAL) : any));
    offer_types(resolver, choice, types);
    if (is_shared && g_str_equal(type, "void()")) /* start-up code of the program's own */
        offer(choice, resolver->constructors);
    if (is_shared)
        offer(choice, resolver->program->library);
    if (is_shared && resolver->program->library->obstacle)
        choice->obstacle = OBSTACLE_POINTER;
}

static struct routine *choice_for_type(struct resolver *resolver, const char *type)
{
    g_autofree char *label = g_strconcat("(a pointer to ", type, ")", NULL);
    bool is_new;
    struct routine *choice = choice_labelled(resolver->program, label, &is_new);
    if (is_new)
        offer_for_type(resolver, choice, type, resolver->facts->sources);
    return choice;
}

/* What the pointer reaches besides, if a value comes back from a void * as another type. */
static struct routine *choice_for_retyped(struct resolver *resolver, const char *type)
{
    g_autofree char *label = g_strconcat("(a pointer that has become one to ", type, ")", NULL);
    bool is_new;
    struct routine *choice = choice_labelled(resolver->program, label, &is_new);
    if (!is_new)
        return choice;
    const struct routine *plain = choice_for_type(resolver, type);
    offer_for_type(resolver, choice, type, resolver->facts->all_sources);
    choice->is_retyped = true;
    choice->obstacle = choice->obstacle ? OBSTACLE_RETYPED : OBSTACLE_NONE;
    unsigned visit = program_new_visit(resolver->program);
    guint kept = 0;
    for (guint i = 0; i < plain->calls->len; i++)
        CALL(plain, i)->callee->visit = visit;
    for (guint i = 0; i < choice->calls->len; i++)
        if (CALL(choice, i)->callee->visit != visit)
            *CALL(choice, kept++) = *CALL(choice, i);
    g_array_set_size(choice->calls, kept);
    return choice;
}

/* The shipped rules account for the pointers that a library keeps for itself. */
static bool is_private(const struct program *program, const struct routine *routine)
{
    for (const struct rule *rule = program->rules->latest[RULE_CALLS]; rule; rule = rule->next)
        for (GStrv target = rule->targets; rule->is_shipped && *target; target++)
            if (routine_matches(routine, rule, *target))
                return true;
    return false;
}

static void make_library_choices(struct resolver *resolver)
{
    struct program *program = resolver->program;
    bool is_new;
    program->library = choice_labelled(program, "(a library's pointer)", &is_new);
    resolver->runtime = choice_labelled(program, "(a pointer of memprof's)", &is_new);
    resolver->constructors = choice_labelled(program, TARGET_CONSTRUCTORS, &is_new);
    for (guint i = 0; i < program->routines->len; i++) {
        struct routine *routine = ROUTINE(program->routines, i);
        if (routine->is_constructor && !program->is_for_linux)
            offer(resolver->constructors, routine);
        if (routine->is_taken_by_library && routine->is_runtime &&
            !g_str_has_prefix(routine->symbol, "__wrap_"))
            offer(resolver->runtime, routine);
        else if (routine->is_taken_by_library && !routine->ends_interrupt &&
                 routine_behind(routine)->address != program->image->header.e_entry &&
                 !is_private(program, routine))
            offer(resolver->program->library, routine);
    }
    /* A static C library on Linux has pointers into the kernel's code. */
    const struct image_symbol *start = image_symbol_named(program->image, "__libc_start_main");
    if (start && start->kind == SYMBOL_FUNCTION)
        resolver->program->library->obstacle = OBSTACLE_POINTER;

    program->any_target = choice_labelled(program, "(a pointer of any type)", &is_new);
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    FOR_EACH_MEMBER(passed, resolver->passed)
    g_hash_table_add(types, passed);
    FOR_EACH_MEMBER(shared, resolver->shared)
    g_hash_table_add(types, shared);
    FOR_EACH_MEMBER(type, resolver->by_type)
    {
        if (is_among(resolver, resolver->shared, type) || g_str_equal(type, MEMPROF_TYPE_ANY) ||
            g_str_equal(type, MEMPROF_TYPE_UNKNOWN))
            g_hash_table_add(types, type);
    }
    facts_close_over(resolver->facts->sources, types);
    bool has_numbers =
        g_hash_table_contains(types, facts_string(resolver->facts, MEMPROF_TYPE_NUMBER));
    facts_close_over(resolver->facts->all_sources, types);
    offer_types(resolver, program->any_target, types);
    /* Other code may name a function of the program's by itself. */
    for (guint i = 0; i < program->routines->len; i++) {
        const struct routine *routine = ROUTINE(program->routines, i);
        if (routine->is_named_by_library && routine->facts && !g_str_equal(routine->symbol, "main"))
            offer(program->any_target, ROUTINE(program->routines, i));
    }
    offer(program->any_target, resolver->constructors);
    offer(program->any_target, program->library);
    if (resolver->program->library->obstacle || resolver->loads_libraries || has_numbers)
        program->any_target->obstacle = OBSTACLE_POINTER;
}

static void call_through_pointer(struct routine *caller, struct routine *callee)
{
    struct call call = caller->pointer_call;
    call.callee = callee;
    if (!callee->is_choice || !callee->obstacle) {
        routine_add_call(caller, call);
    } else if (!caller->obstacle) {
        caller->obstacle = callee->obstacle;
        caller->obstacle_address = call.site;
    }
}

static void call_target(struct resolver *resolver, struct routine *caller, const struct rule *rule,
                        const char *target)
{
    struct program *program = resolver->program;
    if (g_str_equal(target, TARGET_CONSTRUCTORS)) {
        call_through_pointer(caller, resolver->constructors);
    } else if (g_str_has_prefix(target, TARGET_TYPE)) {
        bool is_new;
        struct routine *choice = choice_labelled(program, target, &is_new);
        g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
        g_hash_table_add(types,
                         (char *)facts_string(resolver->facts, target + strlen(TARGET_TYPE)));
        facts_close_over(resolver->facts->all_sources, types);
        if (is_new)
            offer_types(resolver, choice, types);
        call_through_pointer(caller, choice);
    } else {
        bool is_found = false;
        for (guint i = 0; i < program->routines->len; i++) {
            struct routine *callee = ROUTINE(program->routines, i);
            if (routine_matches(callee, rule, target) && (!rule->is_shipped || callee->is_taken)) {
                call_through_pointer(caller, callee);
                is_found = true;
            }
        }
        /* A mistyped name must not lower the bound. */
        if (!is_found && !rule->is_shipped)
            call_through_pointer(caller, routine_missing(program, target));
    }
}

static bool is_receiver(const struct routine *routine, const struct rule *rule, const char *target)
{
    if (!g_str_has_prefix(target, TARGET_GIVEN))
        return false;
    const char *name = target + strlen(TARGET_GIVEN);
    g_autofree char *glob = g_strndup(name, strcspn(name, ":"));
    return routine_matches(routine, rule, glob);
}

/* Returns false if the receiver may also be given functions that are not known. */
static bool call_given(struct program *program, struct routine *caller, const struct rule *rule,
                       const char *target)
{
    unsigned argument = (unsigned)(target[strlen(target) - 1] - '1') % 8;
    unsigned receives = program_new_visit(program);
    bool is_whole = true;
    for (guint i = 0; i < program->routines->len; i++) {
        struct routine *routine = ROUTINE(program->routines, i);
        if (!is_receiver(routine, rule, target))
            continue;
        routine->visit = receives;
        is_whole &= !routine->is_taken;
    }
    for (guint i = 0; i < program->handovers->len; i++) {
        const struct handover *handover = &g_array_index(program->handovers, struct handover, i);
        if (handover->argument == argument && routine_behind(handover->receiver)->visit == receives)
            call_through_pointer(caller, handover->function);
    }
    for (guint i = 0; i < program->routines->len; i++) {
        const struct routine *giver = ROUTINE(program->routines, i);
        for (guint j = 0; j < giver->calls->len && !giver->is_stub; j++) {
            if (routine_behind(CALL(giver, j)->callee)->visit != receives ||
                !(CALL(giver, j)->unknown_arguments >> argument & 1))
                continue;
            bool passes_on = false;
            for (GStrv other = rule->targets; *other; other++)
                passes_on |= is_receiver(giver, rule, *other);
            is_whole &= passes_on;
        }
    }
    return is_whole;
}

static void call_targets(struct resolver *resolver, struct routine *caller, const struct rule *rule)
{
    bool needs_types = false, has_receivers = false;
    for (GStrv target = rule->targets; *target; target++) {
        if (!g_str_has_prefix(*target, TARGET_GIVEN))
            continue;
        has_receivers = true;
        needs_types |= !call_given(resolver->program, caller, rule, *target);
    }
    for (GStrv target = rule->targets; *target; target++)
        if (!g_str_has_prefix(*target, TARGET_GIVEN) &&
            (!g_str_has_prefix(*target, TARGET_TYPE) || needs_types || !has_receivers))
            call_target(resolver, caller, rule, *target);
    if (rule->is_shipped)
        call_through_pointer(caller, resolver->program->library);
}

static void resolve(struct resolver *resolver, struct routine *routine)
{
    struct program *program = resolver->program;
    const struct function_facts *facts = routine->facts;
    const struct rule *rule = routine_rule(program, routine, RULE_CALLS, NULL);
    if (rule && (routine->pointer_calls || !rule->is_shipped)) {
        for (bool is_shipped = rule->is_shipped; rule && rule->is_shipped == is_shipped;
             rule = routine_rule(program, routine, RULE_CALLS, rule))
            call_targets(resolver, routine, rule);
        return;
    }
    /* The call may be inside a thunk, and then it is charged the whole frame. */
    for (guint i = 0; facts && i < facts->called_types->len; i++)
        call_through_pointer(routine, choice_for_type(resolver, facts->called_types->pdata[i]));
    for (guint i = 0; facts && i < facts->called_types->len; i++) {
        struct routine *retyped = choice_for_retyped(resolver, facts->called_types->pdata[i]);
        if ((retyped->calls->len > 0 || retyped->obstacle) &&
            !routine_rule(program, routine, RULE_KEEPS_TYPES, NULL))
            call_through_pointer(routine, retyped);
    }
    if (facts && facts->flags & MEMPROF_FACT_LONG_CALLS && routine->may_miss_calls)
        for (guint i = 0; i < routine->taken->len; i++)
            call_through_pointer(routine, ROUTINE(routine->taken, i));
    if (routine->pointer_calls == 0)
        return;
    if (routine->calls_outside || routine->is_stub ||
        (facts && routine->transfers > facts->transfers))
        call_through_pointer(routine, resolver->anything);
    else if (!facts)
        call_through_pointer(routine,
                             routine->is_runtime ? resolver->runtime : program->any_target);
}

/* A resolver may read its answer from a variable. */
static void offer_chosen_types(struct resolver *resolver, struct routine *choice)
{
    struct facts *facts = resolver->facts;
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < facts->retypings->len && choice->resolver->facts; i++) {
        const char **words = facts->retypings->pdata[i];
        for (const struct image_symbol *symbol =
                 g_str_equal(words[0], "chooses")
                     ? image_symbol_named(resolver->program->image, words[1])
                     : NULL;
             symbol; symbol = symbol->namesake)
            if (symbol->address == choice->resolver->address)
                g_hash_table_add(types, (char *)words[2]);
    }
    facts_close_over(facts->sources, types);
    offer_types(resolver, choice, types);
}

/* It returns one of the functions whose address it, or a helper of its own, forms. */
static void offer_resolved(struct routine *choice)
{
    const struct routine *resolver = choice->resolver;
    for (guint i = 0; i <= resolver->calls->len; i++) {
        const struct routine *source = i ? CALL(resolver, i - 1)->callee : resolver;
        for (guint j = 0; j < source->taken->len; j++)
            offer(choice, ROUTINE(source->taken, j));
    }
    if (choice->calls->len == 0 || resolver->obstacle) {
        choice->is_choice = false;
        choice->obstacle = OBSTACLE_OUTSIDE;
    }
}

static void drop_calls(struct routine *routine, const struct rule *rule)
{
    for (guint i = 0; i < routine->calls->len;) {
        struct call call = *CALL(routine, i);
        const struct routine *callee = call.callee;
        bool drops = callee->is_choice;
        for (GStrv target = rule->targets; *target; target++)
            drops |= routine_matches(routine_behind(call.callee), rule, *target);
        for (guint j = 0; callee->is_choice && j < callee->calls->len; j++) {
            call.callee = CALL(callee, j)->callee;
            if (call.callee != callee)
                routine_add_call(routine, call);
        }
        if (drops)
            g_array_remove_index(routine->calls, i);
        else
            i++;
    }
}

/* DEPTH frames become one. Any other way back to the routine is still recursion. */
static void unroll(struct routine *routine, int64_t depth)
{
    int64_t outer = 0;
    for (guint i = routine->calls->len; i-- > 0;) {
        if (CALL(routine, i)->callee != routine)
            continue;
        outer = MAX(outer, MIN(CALL(routine, i)->offset, GREATEST_BOUND / depth) * (depth - 1));
        g_array_remove_index(routine->calls, i);
    }
    routine->frame += outer;
    for (guint i = 0; i < routine->calls->len; i++)
        CALL(routine, i)->offset += outer;
}

static void apply_rules(struct program *program, struct routine *routine)
{
    const struct rule *own = routine_rule(program, routine, RULE_SELF_CALLS, NULL);
    if (own && !routine_rule(program, routine, RULE_RECURSION, NULL))
        unroll(routine, own->number);
    for (const struct rule *rule = NULL; (rule = routine_rule(program, routine, RULE_NEVER, rule));)
        drop_calls(routine, rule);
    const struct rule *total = routine_rule(program, routine, RULE_TOTAL, NULL);
    if (total) {
        g_array_set_size(routine->calls, 0);
        routine->obstacle = OBSTACLE_NONE;
        routine->frame = total->number;
    }
}

/* The runtime calls an allocator on behalf of its wrapper, which bears the allocator's name. */
static void call_wrapped_allocator(struct program *program, struct routine *wrapper)
{
    for (guint i = 0; !wrapper->is_stub && i < wrapper->calls->len; i++) {
        struct call call = *CALL(wrapper, i);
        const struct routine *runtime = routine_behind(call.callee);
        if (!g_str_equal(runtime->symbol, MEMPROF_ABI_NAME(call_allocator)))
            continue;
        const char *name = wrapper->symbol;
        name += g_str_has_prefix(name, "__wrap_") ? strlen("__wrap_") : 0;
        const struct image_symbol *symbol = image_symbol_named(program->image, name);
        while (symbol && symbol->namesake && symbol->is_local)
            symbol = symbol->namesake;
        call.offset += runtime->frame;
        call.callee = symbol && symbol->kind == SYMBOL_FUNCTION && name != wrapper->symbol
                          ? routine_at(program, symbol->address)
                          : routine_missing(program, name);
        routine_add_call(wrapper, call);
        return;
    }
}

/* A handler has no arguments. CMSIS takes it as a number, and the table may have no symbol. */
static void find_installed_handlers(struct resolver *resolver)
{
    struct program *program = resolver->program;
    const char *handler = facts_string(resolver->facts, "void()");
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    g_hash_table_add(types, (char *)facts_string(resolver->facts, TYPE_IN_VECTOR_TABLE));
    if (program->has_vectors_in_ram ||
        (program->library_finds_vectors && (g_hash_table_contains(resolver->passed, handler) ||
                                            g_hash_table_contains(resolver->shared, handler))))
        g_hash_table_add(types, (char *)handler);
    facts_close_over(resolver->facts->sources, types);
    bool has_handlers = g_hash_table_contains(types, handler);
    g_autoptr(GHashTable) fitting = g_hash_table_new(NULL, NULL);
    FOR_EACH_MEMBER(installed, types)
    {
        if (g_str_has_suffix(installed, "()") || g_str_equal(installed, MEMPROF_TYPE_UNKNOWN))
            g_hash_table_add(fitting, installed);
    }
    if (has_handlers)
        facts_close_over(resolver->facts->sources, fitting);
    FOR_EACH_MEMBER(type, fitting)
    {
        GHashTable *set = g_hash_table_lookup(resolver->by_type, type);
        if (!set)
            continue;
        FOR_EACH_MEMBER(member, set)
        {
            struct routine *routine = member;
            routine->may_be_installed |= routine->is_taken_in_source && !routine->is_constructor;
        }
    }
}

static bool imports(const struct image *image, const char *name)
{
    const struct image_symbol *symbol = image_symbol_named(image, name);
    return symbol && symbol->kind == SYMBOL_IMPORT;
}

void resolve_pointer_calls(struct program *program)
{
    g_autoptr(GHashTable) by_type =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) shared_with_imports = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    bool is_new;
    struct resolver resolver = {
        program,
        program->facts,
        by_type,
        shared,
        shared_with_imports,
        passed,
        .anything = choice_labelled(program, "(any code)", &is_new),
        .has_plain_pointers = program->image->header.e_type == ET_EXEC ||
                              elf_file_section(program->image->elf, ".relr.dyn"),
        .loads_libraries = imports(program->image, "dlsym") || imports(program->image, "dlvsym")};
    resolver.anything->obstacle = OBSTACLE_POINTER;
    find_retyped_pointers(program);
    find_taken_addresses(&resolver);
    if (program->is_cortex_m)
        find_installed_handlers(&resolver);
    make_library_choices(&resolver);
    for (guint i = 0; i < program->routines->len; i++) {
        struct routine *routine = ROUTINE(program->routines, i);
        if (routine->resolver) {
            offer_chosen_types(&resolver, routine);
            offer_resolved(routine);
        } else if (!routine->is_choice) {
            resolve(&resolver, routine);
        }
    }
    for (guint i = 0; i < program->routines->len; i++)
        apply_rules(program, ROUTINE(program->routines, i));
    for (guint i = 0; i < program->routines->len; i++)
        call_wrapped_allocator(program, ROUTINE(program->routines, i));
}
