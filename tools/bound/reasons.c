/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Says why a function has no bound, and which rule would give it one. */
#include "config.h"

#include "bound/report.h"

#include "symbols/demangle.h"
#include "symbols/source-symbol.h"
#include "symbols/symbol-table.h"

#include <inttypes.h>

enum { MOST_REASONS = 100, MOST_CYCLE_NAMES = 8 };

char *routine_name(const struct routine *routine)
{
    if (!routine->function || routine->function->address != routine->address)
        return demangle(routine->symbol);
    /* A thunk or a part keeps its own name, since its function may follow it in a path. */
    g_autofree char *source = source_symbol(routine->symbol);
    bool is_clone = strchr(routine->symbol, '.') && !is_outlined_region(routine->symbol);
    return demangle(is_clone ? source : routine->symbol);
}

static char *place_of(struct program *program, const struct routine *routine, uint64_t address)
{
    const char *file;
    uint32_t line;
    routine_find_line(program, routine, address, &file, &line);
    return *file ? g_strdup_printf(" (%s:%" PRIu32 ")", base_name(file), line) : g_strdup("");
}

static char *describe_cycle(struct routine *routine)
{
    g_autoptr(GPtrArray) cycle = routine_cycle(routine);
    GString *text = g_string_new("calls itself");
    unsigned shown = 0;
    for (guint i = 0; i < cycle->len; i++) {
        const struct routine *member = ROUTINE(cycle, i);
        g_autofree char *name = routine_name(member);
        if (member->is_stub || ++shown > MOST_CYCLE_NAMES + 1)
            continue;
        g_string_append(text, shown == 1 ? " through " : ", ");
        g_string_append(text, shown > MOST_CYCLE_NAMES ? "..." : name);
    }
    return g_string_free(g_string_append(text, ", which is recursion"), FALSE);
}

static bool is_guess(const struct program *program, const struct routine *choice)
{
    return choice == program->any_target || choice == program->library || choice->is_retyped;
}

/* A choice by type lists the library's functions last. */
static bool leads_to_guess(const struct program *program, const struct routine *callee)
{
    const struct routine *last = callee->is_choice && callee->calls->len
                                     ? CALL(callee, callee->calls->len - 1)->callee
                                     : callee;
    return callee->bound == NO_BOUND &&
           (is_guess(program, callee) || (last->bound == NO_BOUND && is_guess(program, last)));
}

/* One function without a bound that the routine may reach only because no type rules it out. */
static char *name_suspect(const struct program *program, const struct routine *routine)
{
    for (bool is_inside = false; routine;) {
        const struct routine *next = NULL;
        for (guint i = 0; i < routine->calls->len && !next; i++) {
            const struct routine *callee = CALL(routine, i)->callee;
            if (callee->bound == NO_BOUND && (is_inside || leads_to_guess(program, callee)))
                next = callee;
        }
        if (next && !next->is_choice) {
            g_autofree char *name = routine_name(next);
            return g_strdup_printf("; one may be %s, which has no bound", name);
        }
        is_inside = is_inside || (next && is_guess(program, next));
        routine = next;
    }
    return NULL;
}

static struct reason explain(struct program *program, struct routine *routine,
                             enum obstacle obstacle)
{
    static const struct {
        const char *text, *keyword, *field;
    } kinds[] = {
        [OBSTACLE_PROCESSOR] = {"is for a processor whose code memprof cannot read"},
        [OBSTACLE_INSTRUCTION] = {"has an instruction that memprof cannot read", "stack-total",
                                  " bytes=N"},
        [OBSTACLE_ALLOCA] =
            {"has a frame of varying size, as with alloca or a variable-length array",
             "stack-frame", " bytes=N"},
        [OBSTACLE_GROWTH] = {"grows its frame in a loop, as with alloca", "stack-frame",
                             " bytes=N"},
        [OBSTACLE_SWITCH] = {"moves the stack pointer to an unknown place", "stack-switch", ""},
        [OBSTACLE_IMPORT] = {"is unknown code, in a shared library", "stack-total", " bytes=N"},
        [OBSTACLE_OUTSIDE] = {"is unknown code, outside this file", "stack-total", " bytes=N"},
        [OBSTACLE_POINTER] = {"calls through a pointer whose targets are unknown", "stack-calls",
                              " to=FUNCTION,..."},
        [OBSTACLE_RETYPED] = {"calls through a pointer that may have had another type before it "
                              "passed through a void * or a union",
                              "stack-keeps-types", ""},
        [OBSTACLE_RECURSION] = {NULL, "stack-recursion", " depth=N"},
    };
    bool is_about_pointer = obstacle == OBSTACLE_POINTER || obstacle == OBSTACLE_RETYPED;
    g_autofree char *name = routine_name(routine);
    g_autofree char *place =
        place_of(program, routine,
                 is_about_pointer ? routine->pointer_call.site : routine->obstacle_address);
    g_autofree char *text =
        obstacle == OBSTACLE_RECURSION ? describe_cycle(routine) : g_strdup(kinds[obstacle].text);
    g_autofree char *detail = obstacle == OBSTACLE_INSTRUCTION
                                  ? g_strdup_printf(", at 0x%" PRIx64, routine->obstacle_address)
                              : is_about_pointer ? name_suspect(program, routine)
                                                 : NULL;
    const char *keyword = kinds[obstacle].keyword;
    return (struct reason){g_strconcat(name, place, " ", text, detail, NULL),
                           keyword ? g_strconcat(keyword, " ", name, kinds[obstacle].field, NULL)
                                   : NULL};
}

/* The nearest first. Past a pointer of no known type lie only guesses, so that pointer is blamed.
 */
void find_reasons(struct program *program, struct routine *routine, GArray *reasons)
{
    unsigned visit = routine->visit = program_new_visit(program);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, routine);
    for (guint i = 0; i < queue->len && reasons->len < MOST_REASONS; i++) {
        struct routine *caller = ROUTINE(queue, i);
        enum obstacle guess = OBSTACLE_NONE;
        for (guint j = 0; j < caller->calls->len; j++) {
            struct routine *callee = CALL(caller, j)->callee;
            if (leads_to_guess(program, callee) && guess != OBSTACLE_POINTER)
                guess = callee->is_retyped ? OBSTACLE_RETYPED : OBSTACLE_POINTER;
            if (callee->bound != NO_BOUND || callee->visit == visit || is_guess(program, callee))
                continue;
            callee->visit = visit;
            g_ptr_array_add(queue, callee);
        }
        if (caller->is_choice)
            continue;
        if (caller->obstacle)
            g_array_append_vals(reasons,
                                (struct reason[]){explain(program, caller, caller->obstacle)}, 1);
        if (guess && caller->obstacle != guess && caller->obstacle != OBSTACLE_POINTER)
            g_array_append_vals(reasons, (struct reason[]){explain(program, caller, guess)}, 1);
    }
}
