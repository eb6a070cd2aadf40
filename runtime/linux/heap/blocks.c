/* SPDX-License-Identifier: 0BSD */
#include "heap/blocks.h"

#include "sys/runtime_stack.h"

struct memprof_leaf memprof_leaves[MEMPROF_LEAF_BUCKETS];
struct memprof_leaf *memprof_all_leaves;

static struct memprof_leaf *make_leaf(uintptr_t address)
{
    uint32_t *entries = memprof_map(MEMPROF_LEAF_BYTES, PROT_READ | PROT_WRITE);
    if (!entries)
        return NULL;
    struct memprof_leaf *head = memprof_leaf_bucket(address), *leaf = head;
    if (head->key) {
        leaf = (struct memprof_leaf *)entries + MEMPROF_LEAF_BYTES / sizeof *leaf - 1;
        leaf->next = head->next;
    }
    leaf->entries = entries;
    leaf->older = memprof_all_leaves;
    leaf->key = memprof_leaf_key(address);
    if (leaf != head)
        head->next = leaf;
    return memprof_all_leaves = leaf;
}

static uintptr_t find_or_make_leaf(uintptr_t address)
{
    struct memprof_leaf *leaf = memprof_find_leaf(address);
    return (uintptr_t)(leaf ? leaf : make_leaf(address));
}

static MEMPROF_COLD struct memprof_leaf *add_leaf(uintptr_t address)
{
    return (struct memprof_leaf *)memprof_under_lock(find_or_make_leaf, address);
}

static uint32_t *make_side_entry(struct memprof_leaf *leaf, uintptr_t block)
{
    if (!atomic_load_explicit(&leaf->has_side_entries, memory_order_relaxed))
        leaf->has_side_entries = true;
    return memprof_main_entry(leaf, block) + MEMPROF_FIRST_SIDE_ENTRY;
}

uint32_t *memprof_block_find_aside(const struct memprof_leaf *leaf, uintptr_t block)
{
    uint32_t *entry = memprof_main_entry(leaf, block), *side = memprof_side_entry(leaf, block);
    if (side && *side & MEMPROF_BLOCK_LIVE)
        return side;
    return *entry == memprof_uncounted_entry(block) ? entry : NULL;
}

bool memprof_block_was_freed(uintptr_t block)
{
    const struct memprof_leaf *leaf = memprof_find_leaf(block);
    if (!leaf)
        return false;
    const uint32_t *side = memprof_side_entry(leaf, block);
    return *memprof_main_entry(leaf, block) == memprof_freed_entry(block) ||
           (side && *side == memprof_freed_entry(block));
}

/* The upper half is in use by a block that was cut from the uncounted one at the
   lower: an operator new that adds a header to malloc's blocks, say. Another
   thread may be cutting one from the lower half too. */
static void move_aside(struct memprof_leaf *leaf, uintptr_t block)
{
    _Atomic uint32_t *side = (_Atomic uint32_t *)make_side_entry(leaf, block);
    uint32_t old = atomic_load_explicit(side, memory_order_relaxed);
    if (!(old & MEMPROF_BLOCK_LIVE))
        atomic_compare_exchange_strong(side, &old, memprof_uncounted_entry(0));
}

uint32_t *memprof_block_place_any(uintptr_t block, size_t extent)
{
    struct memprof_leaf *leaf = memprof_find_leaf(block);
    if (!leaf && !(leaf = add_leaf(block)))
        return NULL;
    if (memprof_goes_aside(block, extent))
        return make_side_entry(leaf, block);
    uint32_t *entry = memprof_main_entry(leaf, block);
    if (memprof_half_of(block) && *entry == memprof_uncounted_entry(0))
        move_aside(leaf, block);
    return entry;
}

static bool is_digit(uint32_t entry)
{
    return entry & MEMPROF_BLOCK_LIVE && memprof_entry_code(entry) == MEMPROF_CODE_DIGIT;
}

uintptr_t memprof_block_in_the_way(uintptr_t block, const uint32_t *entry)
{
    if (is_digit(*entry)) {
        do
            entry--;
        while (is_digit(*entry) && *entry & MEMPROF_BLOCK_UPPER);
        if (memprof_entry_code(*entry) != MEMPROF_CODE_LARGE)
            return 0;
    }
    return memprof_entry_is_counted(*entry) ? memprof_block_of(memprof_find_leaf(block), entry) : 0;
}

uintptr_t memprof_block_of(const struct memprof_leaf *leaf, const uint32_t *entry)
{
    size_t granule = (size_t)(entry - leaf->entries) % MEMPROF_FIRST_SIDE_ENTRY;
    return leaf->key - memprof_leaf_key(0) + granule * MEMPROF_GRANULE +
           (*entry & MEMPROF_BLOCK_UPPER ? MEMPROF_HALF_GRANULE : 0);
}
