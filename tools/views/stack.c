/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each thread's deepest stack. */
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
        if (row->frames > 1)
            put(view->terminal, STYLE_FIGURE, " (%s deep)", NUMBER(row->frames));
        end_line(view->terminal);
    }
    if (left > 0)
        paragraph(view->terminal, STYLE_DIM, "%11s in %s more frame%s", BYTES(rest), NUMBER(left),
                  plural(left));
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
    for (uint32_t i = 0; i < shown; i++) {
        const struct thread *thread = &profile->threads[RANKED(ranking, i).index];
        heading(view->terminal, "Deepest stack of %s: %s", thread->name,
                BYTES(thread->stack_peak_bytes));
        show_stack_peak(view, thread);
    }
    if (shown < ranking->len)
        paragraph(view->terminal, STYLE_DIM, "Threads with shallower stacks: %s",
                  NUMBER(ranking->len - shown));
}
