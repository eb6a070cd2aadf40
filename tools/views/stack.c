/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each thread's deepest stack. */
#include "config.h"

#include "views/view.h"

enum { STACK_DEPTH = 30 };

static void show_stack_peak(struct view *view, const struct thread *thread)
{
    const struct stack_frame *frame = thread->stack_peak_frames;
    uint32_t left = thread->stack_peak_frame_count;
    for (uint32_t rows = view->depth ? view->depth : STACK_DEPTH; rows > 0 && left > 0; rows--) {
        uint32_t location = frame->location, repeats = 0;
        uint64_t bytes = 0;
        for (; left > 0 && frame->location == location; left--, repeats++)
            bytes += frame++->bytes;
        if (view->profile->locations[location].inlined)
            put(view->terminal, STYLE_PLAIN, "%20s", "");
        else
            put_share(view, bytes, thread->stack_peak_bytes, UNIT_BYTES);
        put_location(view, location);
        if (repeats > 1)
            put(view->terminal, STYLE_FIGURE, " (%s deep)", NUMBER(repeats));
        end_line(view->terminal);
    }
    uint64_t rest = 0;
    for (uint32_t i = 0; i < left; i++)
        rest += frame[i].bytes;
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

const struct thread *deepest_thread(const struct profile *profile)
{
    const struct thread *deepest = profile->threads;
    for (uint32_t i = 1; i < profile->thread_count; i++)
        if (profile->threads[i].stack_peak_bytes > deepest->stack_peak_bytes)
            deepest = &profile->threads[i];
    return deepest;
}
