/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each thread's deepest stack, and how much room that left. */
#include "config.h"

#include "model/groups.h"
#include "views/view.h"

enum { STACK_DEPTH = 30 };

static void show_stack_peak(struct view *view, const struct thread *thread)
{
    g_autoptr(GArray) rows = thread_stack_rows(thread);
    uint32_t left = 0;
    uint64_t rest = 0;
    for (uint32_t i = 0; i < rows->len; i++) {
        const struct stack_row *row = &g_array_index(rows, struct stack_row, i);
        if (i >= (view->depth ? view->depth : STACK_DEPTH)) {
            left += row->frames;
            rest += row->bytes;
            continue;
        }
        if (view->profile->locations[row->location].inlined)
            put(view->terminal, STYLE_PLAIN, "%20s", "");
        else
            put_share(view, row->bytes, thread->stack_peak_bytes, UNIT_BYTES);
        put_location(view, row->location);
        if (row->is_unprobed)
            put(view->terminal, STYLE_DIM, "  without probes");
        if (row->frames > 1)
            put(view->terminal, STYLE_FIGURE, " (%s deep)", NUMBER(row->frames));
        end_line(view->terminal);
    }
    if (left > 0)
        paragraph(view->terminal, STYLE_DIM, "%11s in %s more frame%s", BYTES(rest), NUMBER(left),
                  plural(left));
}

void show_stack(struct view *view, const struct thread *thread)
{
    heading(view->terminal, "Deepest stack of %s: %s", thread->name,
            BYTES(thread->stack_peak_bytes));
    show_stack_peak(view, thread);
    if (!thread->stack_size_bytes)
        return;
    g_autofree char *reserved = g_strdup_printf(", with %s that the system keeps in it",
                                                BYTES(thread->stack_reserved_bytes));
    paragraph(view->terminal, STYLE_DIM, "The stack has %s, and %s of headroom: %.1f%% was used%s.",
              BYTES(thread->stack_size_bytes), BYTES(thread_stack_headroom(thread)),
              thread_stack_percent(thread), thread->stack_reserved_bytes ? reserved : "");
}

/* The fullest first, as that is the one to overflow. */
static void show_sizes(struct view *view)
{
    enum { PRECISION = 1000000 };
    const struct profile *profile = view->profile;
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        if (thread->stack_size_bytes && thread_matches(thread, view->thread))
            ranking_add(ranking, i,
                        1 + (uint64_t)(PRECISION * MIN(thread_stack_percent(thread), 1e6)));
    }
    if (ranking->len < 2)
        return;
    heading(view->terminal, "Fullest stacks");
    put(view->terminal, STYLE_DIM, "%7s %11s %11s %11s  thread", "used", "size", "peak",
        "headroom");
    end_line(view->terminal);
    uint32_t shown = ranking_sort(ranking, view->top);
    for (uint32_t i = 0; i < shown; i++) {
        const struct thread *thread = &profile->threads[RANKED(ranking, i).index];
        put(view->terminal, STYLE_FIGURE, "%6.1f%% ", thread_stack_percent(thread));
        put(view->terminal, STYLE_PLAIN, "%11s %11s %11s  %s", BYTES(thread->stack_size_bytes),
            BYTES(thread->stack_peak_bytes), BYTES(thread_stack_headroom(thread)), thread->name);
        end_line(view->terminal);
    }
}

void view_stack(struct view *view)
{
    const struct profile *profile = view->profile;
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < profile->thread_count; i++)
        if (thread_matches(&profile->threads[i], view->thread))
            ranking_add(ranking, i, profile->threads[i].stack_peak_bytes);
    if (ranking->len == 0)
        paragraph(view->terminal, STYLE_PLAIN, "No stack peak was recorded.");
    uint32_t shown = ranking_sort(ranking, view->top);
    for (uint32_t i = 0; i < shown; i++)
        show_stack(view, &profile->threads[RANKED(ranking, i).index]);
    if (shown < ranking->len)
        paragraph(view->terminal, STYLE_DIM, "Threads with shallower stacks: %s",
                  NUMBER(ranking->len - shown));
    show_sizes(view);
}
