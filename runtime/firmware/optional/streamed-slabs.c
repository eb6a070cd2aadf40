/* SPDX-License-Identifier: 0BSD */
/* With events and a transport, a slab that can no longer change is sent and used again. */
#include "../state.h"

#pragma weak memprof_offer_table

/* Nothing is sent before it must be, since the board may not have set its transport up yet. Private
   records leave room for the slabs of names, heaps and regions, and for those that one job can
   fill. */
enum { FEW_SLABS = 3, SLABS_FOR_SENDING = 3 + 2 };

static void send_below(unsigned slabs, uintptr_t bytes)
{
    if (memprof_free_bytes() + memprof_state.free_slabs * memprof_state.slab_span <
        slabs * memprof_state.slab_span + bytes)
        memprof_state.is_due = memprof_state.is_streaming;
    memprof_pause();
}

uintptr_t memprof_private_room(void)
{
    if (!memprof_state.is_streaming)
        return memprof_free_bytes();
    uintptr_t taken = memprof_state.private_bytes + SLABS_FOR_SENDING * memprof_state.slab_span;
    return taken < memprof_state.shared_bytes ? memprof_state.shared_bytes - taken : 0;
}

/* If a slab that stays is in the way, these take one that has been sent. */
void *memprof_take_private(unsigned bytes)
{
    memprof_pause();
    if (memprof_private_room() < bytes)
        return NULL;
    memprof_pause();
    if (memprof_free_bytes() < bytes)
        return memprof_take(TABLE_PRIVATE, bytes);
    memprof_state.private_bytes += bytes;
    memprof_state.private_records -= bytes;
    send_below(FEW_SLABS, 0);
    return memprof_state.private_records;
}

struct memprof_chunk *memprof_find_slab(unsigned kind)
{
    /* A task may be preempted while it sends, so it starts while others still have most of the
       room. */
    send_below(FEW_SLABS + 1, memprof_state.has_switched ? memprof_private_room() / 4 * 3 : 0);
    struct memprof_chunk *slab = memprof_state.first_slab;
    if (memprof_state.free_slabs) {
        for (memprof_state.free_slabs--; slab->kind; slab = memprof_next_slab(slab))
            memprof_pause_soon();
    } else if (!(slab = memprof_take_unused_slab())) {
        return NULL;
    }
    if (kind == MEMPROF_PRIVATE)
        memprof_state.private_bytes += memprof_state.slab_span;
    return slab;
}

void memprof_finish_tables(void)
{
    for (struct memprof_table *table = memprof_state.tables;
         table < memprof_state.tables + TABLE_NAMES; table++) {
        if (!table->slab)
            continue;
        SLAB_STATE(table->slab) = SLAB_FINISHED;
        table->slab->length = table->used;
        table->used += table->slab->offset;
        table->slab = NULL;
    }
}

static void *free_slab(void *object, __attribute__((unused)) uintptr_t number)
{
    struct memprof_chunk *slab = object;
    for (uint32_t *word = (uint32_t *)memprof_next_slab(slab); word != object; word -= 8) {
        memprof_pause_soon();
        word[-1] = word[-2] = word[-3] = word[-4] = word[-5] = word[-6] = word[-7] = word[-8] = 0;
    }
    /* The last ones go back to the RAM that private records can have. */
    for (memprof_state.free_slabs++;; memprof_state.free_slabs--) {
        memprof_pause_soon();
        slab = (struct memprof_chunk *)((uintptr_t)memprof_state.unused_slab -
                                        memprof_state.slab_span);
        if (slab->kind)
            return NULL;
        memprof_state.unused_slab = slab;
    }
}

/* A context that changes from here on takes another slab. */
void *memprof_offer_slab(void *object, __attribute__((unused)) uintptr_t number)
{
    struct memprof_chunk *slab = object;
    SLAB_STATE(slab) = SLAB_FINISHED;
    memprof_offer_table(slab, slab->length, free_slab);
    return NULL;
}
