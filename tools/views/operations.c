/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Heap operations one by one: the faults, or those at an address. */
#include "config.h"

#include "views/view.h"

#include <inttypes.h>

struct listing {
    struct view *view;
    bool by_address; /* or else all faults */
    uint64_t count;
};

static void show_event(struct view *view, const struct event *event)
{
    const struct profile *profile = view->profile;
    const struct block *block = &event->block;
    const char *verb = event->kind == EVENT_FAULT ? fault_names[profile->paths[block->path].fault]
                       : event->kind == EVENT_FREE
                           ? (event->reallocation ? "given to realloc" : "freed")
                           : (event->reallocation ? "reallocated" : "allocated");
    put(view->terminal, STYLE_FIGURE, "%11s  ", profile->has_clock ? DURATION(event->time) : "");
    put(view->terminal, event->kind == EVENT_FAULT ? STYLE_BAD : STYLE_PLAIN, "%s", verb);
    if (block->address)
        put(view->terminal, STYLE_PLAIN, " 0x%" PRIx64, block->address);
    if (block->size)
        put(view->terminal, STYLE_PLAIN, ", %s", BYTES(block->size));
    put(view->terminal, STYLE_PLAIN, ", by %s", profile->threads[event->thread].name);
    if (event->kind == EVENT_FREE)
        end_line(view->terminal);
    else
        show_path(view, block->path);
}

static bool list_event(const struct event *event, void *data)
{
    struct listing *listing = data;
    struct view *view = listing->view;
    bool listed = listing->by_address
                      ? event->kind != EVENT_MARKER &&
                            view->address - event->block.address < MAX(event->block.size, 1)
                      : event->kind == EVENT_FAULT;
    if (listed && listing->count++ < view->top)
        show_event(view, event);
    return true;
}

static void list_events(struct view *view, bool by_address)
{
    struct listing listing = {view, by_address, 0};
    if (view->profile->has_events && by_address)
        heading(view->terminal, "The history of 0x%" PRIx64, view->address);
    else if (view->profile->has_events)
        heading(view->terminal, "Failed and invalid operations, in order");
    if (!profile_replay(view->profile, list_event, &listing, view->error))
        return;
    if (listing.count == 0)
        paragraph(view->terminal, STYLE_DIM, "  none");
    else if (listing.count > view->top)
        paragraph(view->terminal, STYLE_DIM, "%11s more; --top 0 shows all",
                  NUMBER(listing.count - view->top));
}

void view_address(struct view *view)
{
    list_events(view, true);
}

void view_invalid(struct view *view)
{
    list_events(view, false);
}
