/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "model/tail-calls.h"

#include <memprof/abi.h>

enum { MOST_TAIL_SITES_TRIED = 256 };

struct tail_calls tail_calls_read(struct reading *reading)
{
    GHashTable *tails = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    const GArray *owners = reading->counter_owners;
    for (uint32_t i = 0; i < owners->len && !reading_failed(reading); i++) {
        const struct counter_owner *owner = &g_array_index(owners, struct counter_owner, i);
        for (uint32_t j = 0; owner->function && j < owner->function->site_count; j++) {
            const struct site *site = &owner->function->sites[j];
            if ((site->flags & (MEMPROF_CALL_TAIL | MEMPROF_CALL_CONTINUES |
                                MEMPROF_CALL_EXPANDED)) != MEMPROF_CALL_TAIL)
                continue;
            struct memprof_frame_key frame_key = {
                owner->offset + site->counter * MEMPROF_COUNTER_SIZE, 0, MEMPROF_KEY_SITE};
            const struct key_frames *frames = key_frames(reading, frame_key);
            gpointer key = GUINT_TO_POINTER(frames->function);
            if (!g_hash_table_contains(tails, key))
                g_hash_table_insert(tails, key, g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(tails, key), (gpointer)frames);
        }
    }
    return (struct tail_calls){reading->builder, tails};
}

void tail_calls_clear(struct tail_calls *tails)
{
    g_hash_table_unref(tails->by_function);
}

bool tail_calls_leave(const struct tail_calls *tails, uint32_t function)
{
    return g_hash_table_contains(tails->by_function, GUINT_TO_POINTER(function));
}

struct chain_search {
    uint32_t goal;
    unsigned tried, found;
    struct tail_chain chain, shortest;
};

// NOLINTNEXTLINE(misc-no-recursion): at most LONGEST_TAIL_CHAIN deep
static void search_chains(const struct tail_calls *tails, struct chain_search *search,
                          uint32_t from, unsigned calls_left)
{
    const GPtrArray *calls = g_hash_table_lookup(tails->by_function, GUINT_TO_POINTER(from));
    for (uint32_t i = 0; calls && i < calls->len && search->tried++ < MOST_TAIL_SITES_TRIED; i++) {
        const struct key_frames *call = calls->pdata[i];
        search->chain.calls[search->chain.length++] = call;
        if (calls_left > 1) {
            search_chains(tails, search, call->callee, calls_left - 1);
        } else if (call->callee == search->goal || call->callee == 0 ||
                   (search->goal == 0 &&
                    !ITEM(tails->builder, LIST_FUNCTIONS, struct function, call->callee)->probed)) {
            search->shortest = search->chain;
            search->found++;
        }
        search->chain.length--;
    }
}

bool tail_calls_find_chain(const struct tail_calls *tails, uint32_t from, uint32_t goal,
                           struct tail_chain *chain)
{
    struct chain_search search = {.goal = goal};
    for (unsigned length = 1; length <= LONGEST_TAIL_CHAIN && search.found == 0; length++)
        search_chains(tails, &search, from, length);
    *chain = search.shortest;
    return search.found == 1;
}
