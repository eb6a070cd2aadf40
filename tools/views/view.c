/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "views/view.h"

void view_clear(struct view *view)
{
    g_clear_pointer(&view->run_ends, g_free);
}

void for_each_heap(struct view *view, view_function *show)
{
    bool shown = false;
    for (view->heap = 0; view->heap < view->profile->heap_count && !*view->error; view->heap++) {
        if (view->profile->heaps[view->heap].metrics[METRIC_ALLOCATIONS] > 0 ||
            view->profile->heaps[view->heap].metrics[view->metric] > 0) {
            show(view);
            shown = true;
        }
    }
    view->heap = 0;
    if (!shown && !*view->error)
        show(view);
}

GArray *ranking_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct ranked));
}

void ranking_add(GArray *ranking, uint32_t index, uint64_t value)
{
    if (value > 0)
        g_array_append_val(ranking, ((struct ranked){index, value}));
}

static void unref_ranking(gpointer ranking)
{
    if (ranking)
        g_array_unref(ranking);
}

GPtrArray *rankings_new(uint32_t count)
{
    GPtrArray *rankings = g_ptr_array_new_with_free_func(unref_ranking);
    g_ptr_array_set_size(rankings, (int)count);
    return rankings;
}

GArray *ranking_at(GPtrArray *rankings, uint32_t index)
{
    if (!rankings->pdata[index])
        rankings->pdata[index] = ranking_new();
    return rankings->pdata[index];
}

uint64_t ranking_sum(const GArray *ranking, uint32_t count)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < MIN(count, ranking->len); i++)
        sum += RANKED(ranking, i).value;
    return sum;
}

static int compare_ranked(gconstpointer left, gconstpointer right)
{
    const struct ranked *a = left, *b = right;
    return (a->value < b->value) - (a->value > b->value);
}

uint32_t ranking_sort(GArray *ranking, uint32_t top)
{
    g_array_sort(ranking, compare_ranked);
    return MIN(ranking->len, top);
}

void show_remainder(struct view *view, const GArray *ranking, uint32_t shown, enum unit unit)
{
    uint64_t sum = ranking_sum(ranking, UINT32_MAX) - ranking_sum(ranking, shown);
    if (ranking->len == 0)
        paragraph(view->terminal, STYLE_DIM, "  none");
    else if (shown < ranking->len)
        paragraph(view->terminal, STYLE_DIM, "%11s in %s more", format_quantity(sum, unit).text,
                  NUMBER(ranking->len - shown));
}

void heap_heading(struct view *view, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (view->heap == 0)
        heading(view->terminal, "%s", text);
    else
        heading(view->terminal, "%s (heap %s)", text, view->profile->heaps[view->heap].name);
}

void put_share(struct view *view, uint64_t value, uint64_t total, enum unit unit)
{
    put(view->terminal, STYLE_FIGURE, "%11s", format_quantity(value, unit).text);
    put(view->terminal, STYLE_DIM, " %5.1f%%  ", total ? 100.0 * (double)value / (double)total : 0);
}

void show_problems(struct view *view)
{
    const struct profile *profile = view->profile;
    for (uint32_t i = 0; i < profile->problem_count; i++)
        paragraph(view->terminal, STYLE_BAD, "Incomplete: %s", profile->problems[i]);
    for (uint32_t i = 0; i < profile->note_count; i++)
        paragraph(view->terminal, STYLE_PLAIN, "Note: %s", profile->notes[i]);
}
