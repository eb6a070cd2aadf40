/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Chains of realloc, by path. */
#include "config.h"

#include "model/block-map.h"
#include "views/view.h"

struct path_chains {
    uint64_t reallocations, bytes_moved;
    uint64_t longest, first_size, last_size;
};

struct chains {
    struct view *view;
    struct path_chains *paths;
    /* Blocks that came from realloc, with the first size of their chain as their size and
       its length as their birth. */
    struct block_map links;
    struct live_block previous;
    struct block freed;
};

static bool note_chain(const struct event *event, void *data)
{
    struct chains *chains = data;
    const struct block *block = &event->block;
    if (!changes_shown_heap(chains->view, event))
        return true;
    if (event->kind == EVENT_FREE) {
        chains->previous = block_map_take(&chains->links, block->address);
        chains->freed = *block;
        return true;
    }
    if (!event->reallocation)
        return true;
    struct live_block link = {.address = block->address,
                              .size = chains->previous.used ? chains->previous.size
                                                            : chains->freed.size,
                              .birth = chains->previous.birth + 1,
                              .used = 1};
    struct path_chains *path = &chains->paths[block->path];
    path->reallocations++;
    if (block->address != chains->freed.address)
        path->bytes_moved += MIN(block->size, chains->freed.size);
    if (link.birth > path->longest) {
        path->longest = link.birth;
        path->first_size = link.size;
        path->last_size = block->size;
    }
    if (!block_map_reserve_or_fail(&chains->links, chains->view->error))
        return false;
    block_map_put(&chains->links, &link);
    return true;
}

static void put_chains(struct view *view, uint32_t index, const void *data)
{
    const struct path_chains *path = (const struct path_chains *)data + index;
    put(view->terminal, STYLE_PLAIN, "longest chain %s (%s to %s), %s moved", NUMBER(path->longest),
        BYTES(path->first_size), BYTES(path->last_size), BYTES(path->bytes_moved));
}

void view_reallocs(struct view *view)
{
    g_autofree struct path_chains *paths = g_new0(struct path_chains, view->profile->path_count);
    struct chains chains = {.view = view, .paths = paths};
    profile_replay(view->profile, note_chain, &chains, view->error);
    block_map_clear(&chains.links);
    if (*view->error)
        return;
    heap_heading(view, "Reallocations");
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < view->profile->path_count; i++)
        ranking_add(ranking, i, paths[i].reallocations);
    show_paths(view, ranking, UNIT_COUNT, put_chains, paths);
}
