/* SPDX-License-Identifier: 0BSD */
/* With totals, gives each region of an allocator a heap of its own. With events, the host does. */
#include "regions.h"

#pragma weak memprof_find_block
#pragma weak memprof_count_any_totals

/* The plugin asks for this. */
const char memprof_with_regions = 0;

static bool has_regions(const char *name)
{
    for (; *name; name++, memprof_pause_soon())
        if (memprof_is_same(name, MEMPROF_REGIONS_SUFFIX))
            return true;
    return false;
}

/* A region that finds no room stays in its allocator's heap. */
static unsigned heap_of_arena(unsigned heap, uintptr_t arena)
{
    const char *name = memprof_known_heap(heap)->name;
    struct memprof_region *region =
        arena && heap && has_regions(name) ? memprof_take_region(heap, arena) : NULL;
    if (region && !region->own_heap)
        region->own_heap = (uint16_t)memprof_add_heap(name);
    return region && region->own_heap ? region->own_heap : heap;
}

static unsigned heap_of_block(unsigned heap, uintptr_t address)
{
    for (const struct memprof_known_region *each = memprof_regions; each; each = each->next) {
        memprof_pause_soon();
        if (each->record->heap == heap && each->record->own_heap &&
            *memprof_find_block(address, each->record->own_heap))
            return each->record->own_heap;
    }
    return heap;
}

/* A flush counts the failure of an open reallocation as that of an allocation. */
static bool is_moving(const struct memprof_allocator_call *call)
{
    return call->moving && call->moving->address == call->block;
}

void *memprof_count_regional_totals(void *object, uintptr_t result)
{
    struct memprof_allocator_call *call = object;
    uint8_t heap = call->heap;
    if (call->operation == MEMPROF_OP_FREE_ALL) {
        for (const struct memprof_known_region *each = memprof_regions; each; each = each->next) {
            memprof_pause_soon();
            if (each->record->heap == heap && (call->heap = (uint8_t)each->record->own_heap) != 0)
                memprof_count_any_totals(call, result);
        }
        call->heap = heap;
    } else if (call->operation == MEMPROF_OP_ALLOCATE && (result || !is_moving(call))) {
        call->heap = (uint8_t)heap_of_arena(heap, call->block);
    } else if (result == MEMPROF_BEGINS(call)) {
        call->heap = (uint8_t)heap_of_block(heap, call->block);
    } else if (is_moving(call)) {
        call->heap = (uint8_t)heap_of_arena(heap, call->moving->arena);
    }
    memprof_count_any_totals(call, result);
    call->heap = heap;
    return NULL;
}
