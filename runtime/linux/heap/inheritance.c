/* SPDX-License-Identifier: 0BSD */
#include "heap/inheritance.h"

#include <string.h>

uint32_t memprof_inherited_totals;

static struct memprof_table table = {
    .kind = MEMPROF_INHERITED, .capacity = 16 << 20, .is_inherited = true};

static struct memprof_inheritance *inheritance_of(uint32_t heap)
{
    return (heap + 1) * sizeof(struct memprof_inheritance) <= table.used
               ? (struct memprof_inheritance *)table.base + heap
               : NULL;
}

void memprof_inherited_block_freed(uint32_t heap, size_t size)
{
    struct memprof_inheritance *inheritance = inheritance_of(heap);
    if (inheritance) {
        inheritance->bytes_freed += size;
        inheritance->frees++;
    }
}

bool memprof_holds_only_inherited_blocks(void)
{
    if (table.used == 0)
        return false;
    memprof_count live_blocks = 0;
    for (uint32_t number = memprof_first_own_totals();
         number < memprof_totals_table.used / sizeof(struct memprof_totals); number++)
        live_blocks +=
            memprof_numbered_totals(number)->allocations - memprof_numbered_totals(number)->frees;
    return live_blocks == 0;
}

static void inherit_heap(struct memprof_heap *heap, uint32_t index)
{
    struct memprof_inheritance *inheritance = inheritance_of(index);
    if (!inheritance)
        inheritance = memprof_table_append(&table, sizeof *inheritance);
    if (inheritance)
        *inheritance =
            (struct memprof_inheritance){.bytes = inheritance->bytes - inheritance->bytes_freed +
                                                  heap->peak_bytes - heap->headroom};
    *heap = (struct memprof_heap){.name = memprof_name_inherit(heap->name)};
}

void memprof_forget_paths(struct memprof_context *context)
{
    if (context->nodes.buckets)
        memset(context->path_cache, 0, sizeof *context->path_cache << MEMPROF_PATH_CACHE_BITS);
    context->whole_path_cache_size = 0;
    context->root.totals = NULL;
    context->latest = (struct memprof_latest_blocks){0};
    memprof_hash_clear(&context->nodes);
    memprof_forget_paths_in_records();
}

static void inherit_context(struct memprof_context *context)
{
    memprof_forget_paths(context);
    memprof_hash_clear(&context->arcs);
    for (size_t i = 0; i < context->tag_depth && i < MEMPROF_MOST_TAGS; i++)
        context->tags[i] = memprof_name_inherit(context->tags[i]);
}

void memprof_inherit(struct memprof_heap *heaps, uint32_t count)
{
    size_t first = memprof_totals_table.used / sizeof(struct memprof_totals);
    if (first >= MEMPROF_BLOCK_NUMBERS)
        first = MEMPROF_BLOCK_NUMBERS - 1;
    memprof_inherited_totals = (uint32_t)first;
    for (uint32_t i = 0; i < count; i++)
        inherit_heap(&heaps[i], i);
    FOR_EACH_CONTEXT (context)
        if (!context->is_abandoned)
            inherit_context(context);
}
