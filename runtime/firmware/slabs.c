/* SPDX-License-Identifier: 0BSD */
/* Shares MEMPROF_RAM out. A table grows by a slab at a time, and each slab is a chunk of the
   capture. With a transport, a slab that can no longer change is sent and used again. */
#include "state.h"

static struct memprof_chunk *new_slab(unsigned reserve)
{
    if (memprof_state.free_slabs <= reserve) {
        /* Paths are only a cache for events. Their own reserve is never 0. */
        if (!reserve && memprof_drop_paths)
            memprof_drop_paths();
        if (memprof_state.free_slabs <= reserve)
            return NULL;
    }
    memprof_state.free_slabs--;
    struct memprof_chunk *slab = memprof_state.first_slab;
    if (!memprof_drop_paths) /* only events free any */
        slab = memprof_state.unused_slab;
    for (; slab != memprof_state.unused_slab; slab = memprof_next_slab(slab)) {
        if (SLAB_STATE(slab) == SLAB_FREE) {
            for (uint32_t *word = (uint32_t *)memprof_next_slab(slab); word > &SLAB_STATE(slab);)
                *--word = 0;
            return slab;
        }
    }
    memprof_state.unused_slab = memprof_next_slab(slab);
    slab->sequence = memprof_layout.header->chunks++;
    return slab;
}

void memprof_finish_slab(struct memprof_chunk *slab)
{
    SLAB_STATE(slab) = SLAB_FINISHED;
    if (memprof_state.free_slabs <= memprof_state.few_slabs)
        memprof_state.is_due = memprof_state.is_streaming;
}

void *memprof_take(enum memprof_table_index index, unsigned bytes)
{
    static const uint8_t kinds[TABLE_COUNT] = {[TABLE_ARCS] = MEMPROF_CALL_COUNTS,
                                               [TABLE_MARKERS] = MEMPROF_MARKERS,
                                               [TABLE_NAMES] = MEMPROF_NAMES,
                                               [TABLE_PRIVATE] = MEMPROF_PRIVATE,
                                               [TABLE_CONTEXTS] = MEMPROF_SHORT_CONTEXTS,
                                               [TABLE_HEAPS] = MEMPROF_HEAPS,
                                               [TABLE_PATHS] = MEMPROF_SHORT_PATHS,
                                               [TABLE_TOTALS] = MEMPROF_TOTALS,
                                               [TABLE_SNAPSHOT] = MEMPROF_SNAPSHOT};
    struct memprof_table *table = &memprof_state.tables[index];
    struct memprof_chunk *old = table->slab;
    if (!old || table->used + bytes > old->length) {
        struct memprof_chunk *slab = new_slab(table->reserve);
        if (!slab)
            return NULL;
        /* Names are looked up, so they stay for as long as they can. */
        if (old && (index < TABLE_NAMES ||
                    (index == TABLE_NAMES && memprof_state.free_slabs <= memprof_state.few_slabs)))
            memprof_finish_slab(old);
        slab->flags = MEMPROF_CHUNK_LIVE;
        slab->kind = kinds[index];
        /* Arcs that left the hash table have an owner of their own. */
        slab->owner = index == TABLE_SNAPSHOT ? memprof_state.markers - 1 : index == TABLE_ARCS;
        slab->offset = index == TABLE_PATHS
                           ? (uint32_t)((uintptr_t)(slab + 1) - (uintptr_t)memprof_state.first_slab)
                       : old ? old->offset + old->length
                             : 0;
        /* The next piece of a table of records must begin with a record. */
        unsigned length = memprof_layout.slab_bytes;
        if (index > TABLE_PRIVATE)
            for (length = 0; length + bytes <= memprof_layout.slab_bytes;)
                length += bytes;
        memprof_frame_chunk(slab, slab->sequence, length);
        table->slab = slab;
        table->used = 0;
    }
    table->used = (uint16_t)(table->used + bytes);
    return (uint8_t *)(table->slab + 1) + table->used - bytes;
}

void memprof_sketch(uint16_t *sketch, uint32_t key)
{
    for (unsigned round = 0; round < 2; round++)
        key = (key ^ key >> 15) * 0x9e3779b1;
    sketch += (key >> 27) % MEMPROF_SKETCH_SIZE;
    if (*sketch < (uint16_t)(key >> 11))
        *sketch = (uint16_t)(key >> 11);
}

void memprof_want(uint32_t key, unsigned bytes, unsigned loss)
{
    for (unsigned at = 0; at < bytes; at += MEMPROF_WANTED_UNIT)
        memprof_sketch(memprof_room()->wanted, key + (at << 20));
    memprof_lose(loss | MEMPROF_FULL_RAM << LOSS_CAUSE_SHIFT);
}
