/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The holes between live blocks, as the run goes on. */
#include "config.h"

#include "model/block-map.h"
#include "views/view.h"

#include <stdlib.h>

enum {
    SAMPLES = 20,
    REGION_GAP = 16 << 20, /* blocks this far apart are in different mappings */
    OVERHEAD_WORDS = 4     /* a smaller gap is the allocator's header and padding */
};

struct survey {
    struct view *view;
    struct block_map live;
    uint64_t interval, until_sample, time;
};

struct extent {
    uint64_t address, size;
};

static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void show_sample(struct survey *survey)
{
    const struct view *view = survey->view;
    g_autofree struct extent *extents = g_new(struct extent, survey->live.count + 1);
    size_t count = 0;
    for (size_t i = 0; count < survey->live.count; i++)
        if (survey->live.blocks[i].used)
            extents[count++] =
                (struct extent){survey->live.blocks[i].address, survey->live.blocks[i].size};
    qsort(extents, count, sizeof *extents, compare_extents);

    uint64_t live = 0, holes = 0, hole_bytes = 0, largest = 0, end = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t gap = i > 0 && extents[i].address > end ? extents[i].address - end : 0;
        if (gap >= OVERHEAD_WORDS * view->profile->word_size && gap < REGION_GAP) {
            holes++;
            hole_bytes += gap;
            largest = MAX(largest, gap);
        }
        live += extents[i].size;
        end = MAX(end, extents[i].address + extents[i].size);
    }
    put(view->terminal, STYLE_FIGURE, "%11s ",
        view->profile->has_clock ? DURATION(survey->time) : "");
    put(view->terminal, STYLE_PLAIN, "%11s %11s %11s %11s %6.1f%%", BYTES(live), NUMBER(holes),
        BYTES(hole_bytes), BYTES(largest),
        holes ? 100.0 * (double)hole_bytes / ((double)live + (double)hole_bytes) : 0);
    end_line(view->terminal);
}

static bool note_extent(const struct event *event, void *data)
{
    struct survey *survey = data;
    if (!changes_shown_heap(survey->view, event))
        return true;
    if (event->kind == EVENT_FREE)
        block_map_take(&survey->live, event->block.address);
    else if (block_map_reserve_or_fail(&survey->live, survey->view->error))
        block_map_put(&survey->live,
                      &(struct live_block){event->block.address, event->block.size, .used = 1});
    else
        return false;
    survey->time = event->time;
    if (--survey->until_sample == 0) {
        show_sample(survey);
        survey->until_sample = survey->interval;
    }
    return true;
}

static bool count_event(const struct event *event, void *data)
{
    struct survey *survey = data;
    survey->interval += changes_shown_heap(survey->view, event);
    return true;
}

void view_fragmentation(struct view *view)
{
    struct survey survey = {.view = view};
    if (!profile_replay(view->profile, count_event, &survey, view->error))
        return;
    survey.until_sample = survey.interval = survey.interval / SAMPLES + 1;
    heap_heading(view, "Holes between live blocks");
    put(view->terminal, STYLE_DIM, "%11s %11s %11s %11s %11s %7s", "time", "live", "holes",
        "in holes", "largest", "share");
    end_line(view->terminal);
    profile_replay(view->profile, note_extent, &survey, view->error);
    if (!*view->error && survey.until_sample != survey.interval)
        show_sample(&survey);
    block_map_clear(&survey.live);
}
