/* SPDX-License-Identifier: 0BSD */
/* Shares MEMPROF_RAM out. A table grows by a slab at a time, and each slab is a chunk of the
   capture. With a transport, a slab that can no longer change is sent and used again. What the host
   never needs is in private records, which grow down from the other end. */
#include "state.h"

/* With a transport. Nothing is sent before it must be, since the board may not have set that up
   yet. Private records leave room for the slabs of names, heaps and regions, and for those that one
   job can fill. */
enum { FEW_SLABS = 3, SLABS_FOR_SENDING = 3 + 2 };

MEMPROF_INLINE uintptr_t free_bytes(void)
{
    return (uintptr_t)memprof_state.private_records - (uintptr_t)memprof_state.unused_slab;
}

MEMPROF_INLINE unsigned slab_span(void)
{
    return (unsigned)sizeof(struct memprof_chunk) + memprof_layout.slab_bytes;
}

static void send_below(uintptr_t bytes)
{
    if (free_bytes() + memprof_state.free_slabs * slab_span() < bytes)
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

/* If a slab that stays is in the way, these take one that has been sent. */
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
    send_below(FEW_SLABS * slab_span());
    return memprof_state.private_records;
}

struct memprof_chunk *memprof_take_slab(unsigned kind, unsigned owner, uint32_t offset,
                                        unsigned length)
{
    memprof_pause();
    /* A task may be preempted while it sends, so it starts while others still have most of the
     * room. */
    send_below((FEW_SLABS + 1) * slab_span() +
               (memprof_state.has_switched ? memprof_private_room() / 4 * 3 : 0));
    struct memprof_chunk *slab = memprof_state.unused_slab;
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
        if (!memprof_state.is_streaming && free_bytes() < memprof_state.shared_bytes / 32 * spare)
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

void memprof_finish_table(enum memprof_table_index index)
{
    struct memprof_table *table = &memprof_state.tables[index];
    if (!table->slab)
        return;
    SLAB_STATE(table->slab) = SLAB_FINISHED;
    table->slab->length = table->used;
    table->used += table->slab->offset;
    table->slab = NULL;
}

void *memprof_free_slab(void *object, __attribute__((unused)) uintptr_t number)
{
    struct memprof_chunk *slab = object;
    for (uint32_t *word = (uint32_t *)memprof_next_slab(slab); word != object; word -= 4) {
        memprof_pause_soon();
        word[-1] = word[-2] = word[-3] = word[-4] = 0;
    }
    /* The last ones go back to the RAM that private records can have. */
    for (memprof_state.free_slabs++;; memprof_state.free_slabs--) {
        memprof_pause_soon();
        slab = (struct memprof_chunk *)((uintptr_t)memprof_state.unused_slab - slab_span());
        if (slab->kind)
            return NULL;
        memprof_state.unused_slab = slab;
    }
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
