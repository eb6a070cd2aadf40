/* SPDX-License-Identifier: 0BSD */
/* Shares MEMPROF_RAM out. A table grows by a slab at a time, and each slab is a chunk of the
   capture. What the host never needs is in private records, which grow down from the other end.
   With events, optional/streamed-slabs.c replaces the weak functions. */
#include "state.h"

__attribute__((weak)) uintptr_t memprof_private_room(void)
{
    return memprof_free_bytes();
}

__attribute__((weak)) void *memprof_take_private(unsigned bytes)
{
    memprof_pause();
    return memprof_free_bytes() < bytes ? NULL : (memprof_state.private_records -= bytes);
}

__attribute__((weak)) struct memprof_chunk *memprof_find_slab(__attribute__((unused)) unsigned kind)
{
    return memprof_take_unused_slab();
}

struct memprof_chunk *memprof_take_slab(unsigned kind, unsigned owner, uint32_t offset,
                                        unsigned length)
{
    memprof_pause();
    struct memprof_chunk *slab = memprof_find_slab(kind);
    if (!slab)
        return NULL;
    memprof_pause();
    slab->kind = (uint16_t)kind;
    slab->owner = owner;
    slab->offset = offset;
    slab->length = length;
    if (!memprof_state.is_streaming) /* then nothing reads the RAM */
        memprof_frame_live_chunk(slab, length);
    return slab;
}

void *memprof_take_sparing(enum memprof_table_index index, unsigned bytes, unsigned spare)
{
    static const uint8_t kinds[TABLE_COUNT] = {
        [TABLE_ARCS] = MEMPROF_CALL_COUNTS, [TABLE_MARKERS] = MEMPROF_MARKERS,
        [TABLE_NAMES] = MEMPROF_NAMES,      [TABLE_PRIVATE] = MEMPROF_PRIVATE,
        [TABLE_HEAPS] = MEMPROF_HEAPS,      [TABLE_PATHS] = MEMPROF_SHORT_PATHS,
        [TABLE_TOTALS] = MEMPROF_TOTALS,    [TABLE_SNAPSHOT] = MEMPROF_SNAPSHOT};
    struct memprof_table *table = &memprof_state.tables[index];
    struct memprof_chunk *old = table->slab;
    memprof_pause();
    if (!old || table->used + bytes > old->length) {
        if (!memprof_state.is_streaming &&
            memprof_free_bytes() < memprof_state.shared_bytes / 32 * spare)
            return NULL;
        /* The next piece of a table of records must begin with a record. */
        unsigned length = memprof_state.slab_bytes;
        if (index >= TABLE_HEAPS)
            for (length = 0; length + bytes <= memprof_state.slab_bytes; length += bytes)
                memprof_pause_soon();
        /* A path's index is its place in RAM. Arcs that left the hash table have an owner of their
           own. */
        uint32_t offset = index == TABLE_PATHS
                              ? (uint32_t)((uintptr_t)(memprof_state.unused_slab + 1) -
                                           (uintptr_t)memprof_state.first_slab)
                          : old ? old->offset + old->length
                                : table->used;
        struct memprof_chunk *slab = memprof_take_slab(
            kinds[index], index == TABLE_SNAPSHOT ? memprof_state.markers - 1 : index == TABLE_ARCS,
            offset, length);
        if (!slab)
            return NULL;
        /* Names are looked up, so they stay while there is room. */
        if (old && (index < TABLE_NAMES ||
                    (index == TABLE_NAMES &&
                     old->offset + memprof_state.private_bytes > memprof_state.shared_bytes / 4)))
            SLAB_STATE(old) = SLAB_FINISHED;
        table->slab = slab;
        table->used = 0;
        memprof_pause();
    }
    table->used += bytes;
    return (uint8_t *)(table->slab + 1) + table->used - bytes;
}

void *memprof_take(enum memprof_table_index index, unsigned bytes)
{
    return memprof_take_sparing(index, bytes, 0);
}

void memprof_sketch(uint16_t *sketch, uint32_t key)
{
    memprof_pause();
    for (unsigned round = 0; round < 2; round++)
        key = (key ^ key >> 15) * 0x9e3779b1;
    sketch += (key >> 27) % MEMPROF_SKETCH_SIZE;
    if (*sketch < (uint16_t)(key >> 11))
        *sketch = (uint16_t)(key >> 11);
}

void memprof_sketch_wanted(uint32_t key, unsigned bytes)
{
    memprof_pause();
    for (unsigned at = 0; at < bytes; at += MEMPROF_WANTED_UNIT)
        memprof_sketch(memprof_room()->wanted, key + (at << 20));
}

void memprof_want(uint32_t key, unsigned bytes, unsigned loss)
{
    memprof_sketch_wanted(key, bytes);
    memprof_lose(loss | MEMPROF_FULL_RAM << LOSS_CAUSE_SHIFT);
    memprof_pause();
}
