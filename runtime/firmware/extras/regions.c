/* SPDX-License-Identifier: 0BSD */
/* The table of regions, and the probe that keeps their free bytes there. */
#include "regions.h"

#include "../concurrency/fence.h"

struct memprof_known_region *volatile memprof_regions;

MEMPROF_INLINE bool is_region(const struct memprof_region *record, unsigned heap, uintptr_t arena)
{
    return record->arena == arena && record->heap == heap;
}

static struct memprof_region *add_record(void)
{
    static struct memprof_chunk *slab;
    static uint32_t bytes, used;
    if (!slab || used == slab->length) {
        struct memprof_chunk *next =
            memprof_take_slab(MEMPROF_REGIONS, 0, bytes, memprof_layout.slab_bytes);
        if (!next)
            return NULL;
        slab = next;
        bytes += slab->length;
        used = 0;
    }
    used += (uint32_t)sizeof(struct memprof_region);
    return (struct memprof_region *)((uint8_t *)(slab + 1) + used) - 1;
}

struct memprof_region *memprof_take_region(unsigned heap, uintptr_t arena)
{
    for (const struct memprof_known_region *each = memprof_regions; each; each = each->next) {
        memprof_pause_soon();
        if (is_region(each->record, heap, arena))
            return each->record;
    }
    /* It waits here for a record if it gets none at once. */
    static struct memprof_known_region *region;
    if (!region)
        region = memprof_take_private(sizeof *region);
    if (!region || !(region->record = add_record())) {
        memprof_want((uint32_t)arena + heap, memprof_layout.slab_bytes, MEMPROF_LOST_STORAGE);
        return NULL;
    }
    region->record->heap = (uint16_t)heap;
    region->record->arena = arena;
    region->next = memprof_regions;
    memprof_fence(); /* the probe searches with no lock */
    memprof_regions = region;
    region = NULL;
    return memprof_regions->record;
}

static void *take_region(void *arena, uintptr_t heap)
{
    return memprof_take_region((unsigned)heap, (uintptr_t)arena);
}

MEMPROF_INLINE struct memprof_region *region_of(unsigned heap, uintptr_t arena)
{
    for (const struct memprof_known_region *each = memprof_regions; each; each = each->next)
        if (is_region(each->record, heap, arena))
            return each->record;
    return memprof_run((void *)arena, heap, take_region);
}

void MEMPROF_ABI(free_bytes)(const char *heap_name, uintptr_t arena, uintptr_t bytes,
                             uintptr_t least)
{
    if (memprof_must_stay_out && memprof_must_stay_out())
        return;
    unsigned heap = memprof_find_heap(heap_name);
    struct memprof_region *record = heap ? region_of(heap, arena) : NULL;
    if (!record)
        return;
    uintptr_t lock = memprof_lock();
    record->free_bytes = bytes + 1;
    if (least <= record->least_free_bytes - 1)
        record->least_free_bytes = least + 1;
    memprof_unlock(lock);
}
