/* SPDX-License-Identifier: 0BSD */
/* Shares MEMPROF_RAM out. A table grows by a slab at a time, and each slab is a chunk of the
   capture. With a transport, a slab that can no longer change is sent and used again. What the host
   never needs is in private records, which grow down from the other end. */
#include "state.h"

/* With a transport. Nothing is sent before it must be, since the board may not have set that up
   yet. Private records leave room for the last few slabs, and for those of names, heaps and arcs.
 */
enum { FEW_SLABS = 3, SLABS_FOR_SENDING = FEW_SLABS + 3 };

MEMPROF_INLINE uintptr_t free_bytes(void)
{
    return (uintptr_t)memprof_state.private_records - (uintptr_t)memprof_state.unused_slab;
}

MEMPROF_INLINE unsigned slab_span(void)
{
    return (unsigned)sizeof(struct memprof_chunk) + memprof_layout.slab_bytes;
}

static void note_taking(void)
{
    if (free_bytes() + memprof_state.free_slabs * slab_span() < FEW_SLABS * slab_span())
        memprof_state.is_due = memprof_state.is_streaming;
    memprof_pause();
}

uintptr_t memprof_private_room(void)
{
    if (!memprof_state.is_streaming)
        return free_bytes();
    uintptr_t taken = memprof_state.private_bytes + SLABS_FOR_SENDING * slab_span();
    return taken < memprof_state.shared_bytes ? memprof_state.shared_bytes - taken : 0;
}

/* Once slabs have had all the RAM, these take some that have been sent. */
void *memprof_take_private(unsigned bytes)
{
    memprof_pause();
    if (memprof_private_room() < bytes)
        return NULL;
    memprof_pause();
    if (free_bytes() < bytes)
        return memprof_take(TABLE_PRIVATE, bytes);
    memprof_state.private_bytes += bytes;
    memprof_state.private_records -= bytes;
    note_taking();
    return memprof_state.private_records;
}

struct memprof_chunk *memprof_take_slab(unsigned kind, unsigned owner, uint32_t offset,
                                        unsigned length)
{
    struct memprof_chunk *slab = memprof_state.unused_slab;
    memprof_pause();
    if (memprof_state.free_slabs) {
        memprof_state.free_slabs--;
        for (slab = memprof_state.first_slab; slab->kind; slab = memprof_next_slab(slab))
            memprof_pause_soon();
    } else if (free_bytes() >= slab_span()) {
        memprof_state.unused_slab = memprof_next_slab(slab);
    } else {
        return NULL;
    }
    if (kind == MEMPROF_PRIVATE)
        memprof_state.private_bytes += slab_span();
    note_taking();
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
        if (!memprof_state.is_streaming && free_bytes() < memprof_state.shared_bytes / 16 * spare)
            return NULL;
        /* The next piece of a table of records must begin with a record. */
        unsigned length = memprof_layout.slab_bytes;
        if (index >= TABLE_HEAPS)
            for (length = 0; length + bytes <= memprof_layout.slab_bytes; length += bytes)
                memprof_pause_soon();
        /* A path's index is its place in RAM. Arcs that left the hash table have an owner of their
           own. */
        uint32_t offset = index == TABLE_PATHS
                              ? (uint32_t)((uintptr_t)(memprof_state.unused_slab + 1) -
                                           (uintptr_t)memprof_state.first_slab)
                          : old ? old->offset + old->length
                                : 0;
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
