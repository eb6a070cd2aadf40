/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The stack report, as text and as JSON. */
#include "config.h"

#include "bound/report.h"

#include "symbols/symbol-table.h"
#include "units.h"
#include "views/terminal.h"

#include <inttypes.h>

const struct entry *matching_entry(const struct stack_report *report, const struct entry *like)
{
    for (guint i = 0; report && i < report->entries->len; i++)
        if (g_str_equal(ENTRY(report, i)->name, like->name))
            return ENTRY(report, i);
    return NULL;
}

static void json_bytes(struct json *json, const char *key, int64_t bytes)
{
    if (bytes == NO_BOUND)
        json_rendered(json, key, "null");
    else
        json_number(json, key, (uint64_t)bytes);
}

static void json_name(struct json *json, const char *key, const struct routine *routine)
{
    g_autofree char *name = routine_name(routine);
    json_text(json, key, name);
}

static void json_call(struct json *json, const char *key, const struct routine *caller,
                      const struct routine *callee)
{
    json_open(json, key, '{');
    json_name(json, "caller", caller);
    json_name(json, "callee", callee);
    json_close(json, '}');
}

static void json_frames(struct json *json, struct program *program, const struct entry *entry)
{
    json_open(json, "frames", '[');
    for (guint i = entry->frames->len; i-- > 0;) {
        const struct bound_frame *frame = FRAME(entry, i);
        const char *file;
        uint32_t line;
        routine_find_line(program, frame->routine, frame->site, &file, &line);
        json_open(json, NULL, '{');
        json_name(json, "function", frame->routine);
        json_text(json, "file", file);
        json_number(json, "line", line);
        json_number(json, "bytes", (uint64_t)frame->bytes * frame->times);
        json_number(json, "times", frame->times);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_entry_bound(struct json *json, struct program *program, const struct entry *entry)
{
    json_text(json, "function", entry->name);
    json_text(json, "kind", entry_kind_names[entry->kind]);
    json_bytes(json, "bound_bytes", entry->bound);
    json_frames(json, program, entry);
    json_open(json, "reasons", '[');
    for (guint i = 0; i < entry->reasons->len; i++) {
        const struct reason *reason = &g_array_index(entry->reasons, struct reason, i);
        g_autofree char *text =
            g_strconcat(reason->text, reason->rule ? "; add the rule: " : NULL, reason->rule, NULL);
        json_text(json, NULL, text);
    }
    json_close(json, ']');
}

static void json_entry(struct json *json, const struct stack_report *report,
                       const struct stack_report *baseline, const struct entry *entry)
{
    json_open(json, NULL, '{');
    json_entry_bound(json, report->program, entry);
    if (baseline) {
        const struct entry *old = matching_entry(baseline, entry);
        json_bytes(json, "baseline_bytes", old ? old->bound : NO_BOUND);
    }
    if (report->unforeseen)
        json_bytes(json, "measured_bytes",
                   entry->thread ? (int64_t)entry->thread->stack_peak_bytes : NO_BOUND);
    if (entry->untaken)
        json_call(json, "untaken_call", entry->untaken->routine, entry->untaken[1].routine);
    json_close(json, '}');
}

static void print_json(const struct stack_report *report, const struct stack_report *baseline)
{
    g_auto(Json) json = json_start(stdout, (struct json_style){4, true});
    json_open(&json, NULL, '{');
    json_open(&json, "entries", '[');
    for (guint i = 0; i < report->entries->len; i++)
        json_entry(&json, report, baseline, ENTRY(report, i));
    json_close(&json, ']');
    json_open(&json, "interrupts", '{');
    json_number(&json, "depth", report->handler_count);
    json_bytes(&json, "bound_bytes", report->nested_bytes);
    json_close(&json, '}');
    if (report->unforeseen) {
        json_open(&json, "unforeseen_calls", '[');
        for (guint i = 0; i < report->unforeseen->len; i++) {
            const struct unforeseen_call *call =
                &g_array_index(report->unforeseen, struct unforeseen_call, i);
            json_call(&json, NULL, call->caller, call->callee);
        }
        json_close(&json, ']');
    }
    json_close(&json, '}');
}

/* People copy these into a program, so they are never rounded. */
static struct short_text exact(int64_t bytes)
{
    return bytes == NO_BOUND ? (struct short_text){"none"}
                             : format_quantity((uint64_t)bytes, UNIT_COUNT);
}

static void put_growth(struct terminal *terminal, const struct entry *old,
                       const struct entry *entry)
{
    if (!old || old->bound == NO_BOUND || entry->bound == NO_BOUND) {
        put(terminal, STYLE_DIM, "%10s%10s", old ? exact(old->bound).text : "-", "-");
        return;
    }
    int64_t growth = entry->bound - old->bound;
    g_autofree char *text = g_strconcat(growth > 0   ? "+"
                                        : growth < 0 ? "-"
                                                     : "",
                                        exact(ABS(growth)).text, NULL);
    put(terminal, STYLE_PLAIN, "%10s", exact(old->bound).text);
    put(terminal, growth > 0 ? STYLE_BAD : STYLE_GOOD, "%10s", text);
}

static void print_table(struct terminal *terminal, const struct stack_report *report,
                        const struct stack_report *baseline)
{
    heading(terminal, "Stack bounds, in bytes");
    put(terminal, STYLE_DIM, "%10s%s%s  %-9s %s", "Bound", report->unforeseen ? "  Measured" : "",
        baseline ? "    Before    Growth" : "", "Kind", "Function");
    end_line(terminal);
    for (guint i = 0; i < report->entries->len; i++) {
        const struct entry *entry = ENTRY(report, i);
        put(terminal, entry->bound == NO_BOUND ? STYLE_BAD : STYLE_FIGURE, "%10s",
            exact(entry->bound).text);
        if (report->unforeseen)
            put(terminal, STYLE_PLAIN, "%10s",
                entry->thread ? exact((int64_t)entry->thread->stack_peak_bytes).text : "-");
        if (baseline)
            put_growth(terminal, matching_entry(baseline, entry), entry);
        put(terminal, STYLE_DIM, "  %-9s ", entry_kind_names[entry->kind]);
        put_name(terminal, STYLE_PLAIN, entry->name, 0);
        end_line(terminal);
    }
}

static void print_interrupts(struct terminal *terminal, const struct stack_report *report)
{
    if (report->handler_count == 0)
        return;
    heading(terminal, "Interrupts");
    g_autofree char *unmasker = report->unmasker ? routine_name(report->unmasker) : NULL;
    if (unmasker)
        paragraph(
            terminal, STYLE_BAD,
            "%s may unmask interrupts inside a handler, which could then interrupt itself, so "
            "they have no bound. The rule 'stack-nesting depth=N' would settle it.",
            unmasker);
    else if (report->program->is_for_linux)
        paragraph(terminal, STYLE_PLAIN,
                  "A signal adds its handler's bound to the stack that it interrupts, and a frame "
                  "whose size only the kernel knows; see 'getconf MINSIGSTKSZ' on that machine.");
    else if (report->nested_bytes == NO_BOUND)
        paragraph(terminal, STYLE_BAD, "A handler has no bound, so interrupts have none.");
    else
        paragraph(terminal, STYLE_PLAIN, "Nested %u deep, they add at most %s bytes to %s.",
                  report->handler_count, exact(report->nested_bytes).text,
                  report->program->is_cortex_m ? "the main stack" : "the stack that they run on");
}

static void print_reasons(struct terminal *terminal, const struct entry *entry)
{
    heading(terminal, "No bound for %s", entry->name);
    for (guint i = 0; i < entry->reasons->len; i++) {
        const struct reason *reason = &g_array_index(entry->reasons, struct reason, i);
        paragraph(terminal, STYLE_PLAIN, "%s.%s", reason->text,
                  reason->rule ? " This rule would settle it:" : "");
        if (reason->rule) { /* whole, to be copied */
            g_autofree char *rule = terminal_safe(reason->rule);
            fprintf(terminal->stream, "    %s\n", rule);
        }
    }
}

static void print_path(struct terminal *terminal, struct program *program,
                       const struct entry *entry)
{
    heading(terminal, "Deepest path of %s: %s bytes", entry->name, exact(entry->bound).text);
    for (guint i = entry->frames->len; i-- > 0;) {
        const struct bound_frame *frame = FRAME(entry, i);
        g_autofree char *name = routine_name(frame->routine);
        const char *file;
        uint32_t line;
        routine_find_line(program, frame->routine, frame->site, &file, &line);
        put(terminal, STYLE_FIGURE, "%10s  ", exact(frame->bytes * (int64_t)frame->times).text);
        put_name(terminal, STYLE_PLAIN, name, 24);
        if (frame->times > 1)
            put(terminal, STYLE_FIGURE, " (%s deep)", NUMBER(frame->times));
        if (*file)
            put(terminal, STYLE_DIM, "  %s:%" PRIu32, base_name(file), line);
        end_line(terminal);
    }
    for (guint i = 0; i + 1 < entry->frames->len; i++) {
        if (!FRAME(entry, i)->is_retyped)
            continue;
        g_autofree char *caller = routine_name(FRAME(entry, i)->routine);
        g_autofree char *callee = routine_name(FRAME(entry, i + 1)->routine);
        paragraph(terminal, STYLE_PLAIN,
                  "%s reaches %s only if a pointer changes its type in a void * or a union. If "
                  "none does, add the rule 'stack-keeps-types %s'.",
                  caller, callee, caller);
    }
    if (entry->thread && entry->thread->stack_peak_bytes > (uint64_t)entry->bound)
        paragraph(terminal, STYLE_BAD,
                  "The run measured more. That can be an interrupt or start-up code on the same "
                  "stack, the larger frames of a build with probes, or a rule that is wrong.");
    if (!entry->untaken)
        return;
    g_autofree char *caller = routine_name(entry->untaken->routine);
    g_autofree char *callee = routine_name(entry->untaken[1].routine);
    paragraph(terminal, STYLE_PLAIN, "The run never took this path: %s did not call %s.", caller,
              callee);
}

static void print_unforeseen(struct terminal *terminal, const GArray *calls)
{
    heading(terminal, "Calls that the run made and the analysis did not foresee");
    for (guint i = 0; i < calls->len; i++) {
        const struct unforeseen_call *call = &g_array_index(calls, struct unforeseen_call, i);
        g_autofree char *caller = routine_name(call->caller);
        g_autofree char *callee = routine_name(call->callee);
        paragraph(terminal, STYLE_BAD, "%s called %s.", caller, callee);
    }
    paragraph(terminal, STYLE_PLAIN,
              "The bounds above include them. To keep them without this capture, list all that "
              "the caller's pointers lead to in a 'stack-calls' rule.");
}

void stack_report_print(struct stack_report *report, const struct stack_report *baseline, bool json)
{
    if (json) {
        print_json(report, baseline);
        return;
    }
    struct terminal terminal = terminal_for(stdout);
    print_table(&terminal, report, baseline);
    print_interrupts(&terminal, report);
    if (report->unforeseen && report->unforeseen->len > 0)
        print_unforeseen(&terminal, report->unforeseen);
    for (guint i = 0; i < report->entries->len; i++) {
        if (ENTRY(report, i)->bound == NO_BOUND)
            print_reasons(&terminal, ENTRY(report, i));
        else
            print_path(&terminal, report->program, ENTRY(report, i));
    }
}
