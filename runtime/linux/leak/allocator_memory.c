/* SPDX-License-Identifier: 0BSD */
#include "leak/allocator_memory.h"

#include "containers/regions.h"
#include "leak/mark.h"
#include "leak/stacks.h"
#include "record/paths.h"

#include <memprof/allocators.h>

struct memprof_allocator_library memprof_allocator_library;
/* Inverted, as a block may start there. A static program's first TLS lies below. */
static uintptr_t inverted_first_break;

void memprof_allocator_memory_start(void)
{
    inverted_first_break = ~memprof_libc_break();
}

struct memprof_range memprof_break_range(void)
{
    return (struct memprof_range){~inverted_first_break, memprof_libc_break()};
}

static void exclude_break(void)
{
    for (struct memprof_range rest = memprof_break_range(); rest.start < rest.end;) {
        const struct memprof_region *own = memprof_region_after(rest.start);
        while (own && own->kind == MEMPROF_STACK_REGION)
            own = memprof_region_after(own->end);
        memprof_ranges_add(&memprof_not_roots, rest.start,
                           own && own->start < rest.end ? own->start : rest.end);
        rest.start = own ? own->end : rest.end;
    }
}

static void exclude_variable(const void *variable, uintptr_t size, int is_thread_local)
{
    uintptr_t start = (uintptr_t)variable;
    if (!is_thread_local) {
        memprof_ranges_add(&memprof_not_roots, start, start + size);
        return;
    }
    FOR_EACH_STACK_RECORD (stack) {
        uintptr_t copy = stack->link.first + (start - memprof_own_stack_address());
        if (size > 0 && memprof_is_still_stack(stack))
            memprof_ranges_add(&memprof_not_roots, copy, copy + size);
    }
}

static void exclude_variables(void)
{
    const struct memprof_allocator_library *library = &memprof_allocator_library;
    memprof_ranges_add(&memprof_not_roots, library->memory.start, library->memory.end);
    exclude_variable((const void *)(memprof_own_stack_address() + library->tls_offset),
                     library->tls_size, true);
    if (MEMPROF_ABI(visit_allocator_variables))
        MEMPROF_ABI(visit_allocator_variables)(exclude_variable);
}

/* By the number of their totals: the blocks that the library took for itself. It does so early. */
static bool is_from_library[1024];

static bool goes_through_library(const struct memprof_cct_node *node)
{
    for (; node;
         node = (const void *)(node->link.first & -(uintptr_t) _Alignof(struct memprof_cct_node)))
        if (memprof_range_holds(memprof_allocator_library.memory, node->link.second))
            return true;
    return false;
}

static void list_totals_of_library(void)
{
    const struct memprof_context *first = memprof_contexts;
    while (first->next)
        first = first->next;
    for (const struct memprof_cct_node *node = NULL;
         (node = memprof_hash_next(&first->nodes, node ? &node->link : NULL));)
        if (node->totals && memprof_totals_number(node->totals) < sizeof is_from_library)
            is_from_library[memprof_totals_number(node->totals)] = goes_through_library(node);
}

static void mark_from_library_piece(struct memprof_range piece)
{
    for (const uintptr_t *word = (const uintptr_t *)piece.start; (uintptr_t)word < piece.end;
         word++) {
        const uint32_t *entry = *word ? memprof_counted_block(*word) : NULL;
        if (entry && memprof_entry_number(*entry) < sizeof is_from_library &&
            is_from_library[memprof_entry_number(*entry)])
            memprof_mark_later(*word);
    }
}

void memprof_mark_from_allocator_library(struct memprof_ranges *writable)
{
    struct memprof_range rest = memprof_allocator_library.memory, data;
    if (!rest.end || memprof_all_marked())
        return;
    list_totals_of_library();
    for (; rest.start < rest.end &&
           (data = memprof_range_after(writable, rest.start)).start < rest.end;
         rest.start = data.end) {
        data.end = MIN(data.end, rest.end);
        memprof_visit_touched(data, MEMPROF_HEAP_MEMORY, mark_from_library_piece);
    }
    memprof_mark_pending();
}

static void exclude(uintptr_t start, uintptr_t end)
{
    memprof_ranges_add(&memprof_not_roots, start, end);
}

static bool is_block(uintptr_t address)
{
    return memprof_counted_block(address);
}

static void exclude_if_libc_heap(struct memprof_range piece)
{
    uintptr_t header[MEMPROF_LIBC_HEAP_HEADER_WORDS];
    if (memprof_copy_safely(header, piece.start, sizeof header) == sizeof header &&
        memprof_libc_is_heap(header))
        exclude(piece.start, piece.start + memprof_libc_heap_size);
}

static void exclude_libc_heaps(void)
{
    for (const struct memprof_leaf *leaf = memprof_all_leaves; leaf; leaf = leaf->older) {
        uintptr_t first = leaf->key >> MEMPROF_LEAF_SHIFT << MEMPROF_LEAF_SHIFT;
        if (first % memprof_libc_heap_size != 0)
            continue;
        for (uintptr_t at = first; at - first < 1 << MEMPROF_LEAF_SHIFT;
             at += memprof_libc_heap_size)
            memprof_visit_touched(
                (struct memprof_range){at, at + MEMPROF_LIBC_HEAP_HEADER_WORDS * sizeof at},
                MEMPROF_PRIVATE_MEMORY, exclude_if_libc_heap);
    }
}

bool memprof_exclude_allocator_memory(struct memprof_ranges *writable)
{
    FOR_EACH_REGION (region)
        if (region->kind == MEMPROF_ALLOCATOR_REGION)
            exclude(region->start, region->end);
    exclude_break();
    exclude_variables();
    exclude_libc_heaps();
    struct memprof_range libc_data = memprof_range_after(writable, memprof_libc_data());
    if (memprof_range_holds(libc_data, memprof_libc_data()))
        memprof_libc_visit_arena((const uintptr_t *)libc_data.start,
                                 (const uintptr_t *)libc_data.end, memprof_copy_safely, is_block,
                                 exclude);
    return !memprof_regions_are_incomplete;
}
