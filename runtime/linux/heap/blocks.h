/* SPDX-License-Identifier: 0BSD */
/* Maps a block of the system heap to its totals and size.

   Every 32 bytes of address space, a granule, have a 32-bit entry, so a look-up
   is an index and has the locality of the heap itself. Blocks do not overlap,
   so threads need no lock, and a large block's size can sit in the entries
   after its first. Only a block that takes up no more than the lower half of a
   granule can share it with another, and that one gets a side entry. Blocks
   that are not 16-byte aligned go to a leaf for their remainder. */
#ifndef MEMPROF_HEAP_BLOCKS_H
#define MEMPROF_HEAP_BLOCKS_H

/* Nothing of sys/: the memprof command includes this too, to read the map from outside. */
#include "core/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MEMPROF_GRANULE = 32,
    MEMPROF_HALF_GRANULE = 16,
    MEMPROF_LEAF_SHIFT = 22,
    MEMPROF_LEAF_GRANULES = (1 << MEMPROF_LEAF_SHIFT) / MEMPROF_GRANULE,
    /* Three more, for the size of a block that starts at the very end. */
    MEMPROF_FIRST_SIDE_ENTRY = MEMPROF_LEAF_GRANULES + 3,
    MEMPROF_LEAF_ENTRIES = MEMPROF_FIRST_SIDE_ENTRY + MEMPROF_LEAF_GRANULES,
    MEMPROF_LEAF_BUCKETS = 1 << 12
};

/* A live block's entry is UPPER if it starts in that half, LIVE, the number of
   its totals, and a code. A small block's code is its size. */
#define MEMPROF_BLOCK_UPPER UINT32_C(0x80000000)
enum {
    MEMPROF_BLOCK_LIVE = 1 << 30,
    MEMPROF_BLOCK_FREED = 1 << 29, /* alone, or with UPPER */
    MEMPROF_CODE_BITS = 8,
    MEMPROF_BLOCK_NUMBERS = MEMPROF_BLOCK_LIVE >> MEMPROF_CODE_BITS,
    MEMPROF_LARGEST_SMALL = (1 << MEMPROF_CODE_BITS) - 4,
    MEMPROF_CODE_LARGE,
    /* Follows a large block's entry. Its number is a digit of the size, lowest
       first, and UPPER says that there are more. */
    MEMPROF_CODE_DIGIT,
    MEMPROF_CODE_UNCOUNTED
};

struct memprof_leaf {
    _Alignas(64) atomic_uintptr_t key; /* 0 while its bucket is unused */
    uint32_t *entries;
    _Atomic(struct memprof_leaf *) next;
    struct memprof_leaf *older;
    uint8_t *marks; /* leak/mark.c's, one for each half granule */
    atomic_bool has_side_entries;
};
extern struct memprof_leaf *memprof_all_leaves MEMPROF_HIDDEN;
/* Each is the head of a chain. */
extern struct memprof_leaf memprof_leaves[MEMPROF_LEAF_BUCKETS] MEMPROF_HIDDEN;
/* The memory that a leaf's entries begin. It may hold the leaf as well. */
enum { MEMPROF_LEAF_BYTES = MEMPROF_LEAF_ENTRIES * 4 + 2 * sizeof(struct memprof_leaf) };

/* The highest address that could have an entry in the same leaf. */
MEMPROF_INLINE uintptr_t memprof_leaf_key(uintptr_t address)
{
    return address | ((1 << MEMPROF_LEAF_SHIFT) - MEMPROF_HALF_GRANULE);
}

MEMPROF_INLINE struct memprof_leaf *memprof_leaf_bucket(uintptr_t address)
{
    return &memprof_leaves[(address >> MEMPROF_LEAF_SHIFT) % MEMPROF_LEAF_BUCKETS];
}

MEMPROF_INLINE struct memprof_leaf *memprof_find_leaf(uintptr_t address)
{
    struct memprof_leaf *leaf = memprof_leaf_bucket(address);
    while (unlikely(atomic_load_explicit(&leaf->key, memory_order_acquire) !=
                    memprof_leaf_key(address)))
        if (!(leaf = atomic_load_explicit(&leaf->next, memory_order_acquire)))
            return NULL;
    return leaf;
}

MEMPROF_INLINE uint32_t *memprof_main_entry(const struct memprof_leaf *leaf, uintptr_t address)
{
    return leaf->entries + address / MEMPROF_GRANULE % MEMPROF_LEAF_GRANULES;
}

/* Blocks come and go in runs, too slowly for the processor to see them in the map. */
MEMPROF_INLINE void memprof_prefetch_around(const uint32_t *entry)
{
    enum { CACHE_LINE = 64 };
    __builtin_prefetch((const void *)((uintptr_t)entry - CACHE_LINE), 1);
    __builtin_prefetch((const void *)((uintptr_t)entry + CACHE_LINE), 1);
}

MEMPROF_INLINE uint32_t memprof_half_of(uintptr_t block)
{
    return (uint32_t)(block / MEMPROF_HALF_GRANULE) * MEMPROF_BLOCK_UPPER;
}

/* No other block can start in the first EXTENT bytes of this one. */
MEMPROF_INLINE bool memprof_goes_aside(uintptr_t block, size_t extent)
{
    return extent <= MEMPROF_HALF_GRANULE && !memprof_half_of(block);
}

/* Null if the block has never had one. Reading it in vain would cost a page. */
MEMPROF_INLINE uint32_t *memprof_side_entry(const struct memprof_leaf *leaf, uintptr_t block)
{
    return !memprof_half_of(block) &&
                   atomic_load_explicit(&leaf->has_side_entries, memory_order_relaxed)
               ? memprof_main_entry(leaf, block) + MEMPROF_FIRST_SIDE_ENTRY
               : NULL;
}

MEMPROF_INLINE uint32_t memprof_entry_code(uint32_t entry)
{
    return entry % (1 << MEMPROF_CODE_BITS);
}

MEMPROF_INLINE uint32_t memprof_entry_number(uint32_t entry)
{
    return (entry >> MEMPROF_CODE_BITS) % MEMPROF_BLOCK_NUMBERS;
}

MEMPROF_INLINE bool memprof_entry_is_counted(uint32_t entry)
{
    return entry & MEMPROF_BLOCK_LIVE && memprof_entry_code(entry) <= MEMPROF_CODE_LARGE;
}

/* Whether the entry is BLOCK's, and live with at most this code. */
MEMPROF_INLINE bool memprof_entry_matches(uint32_t entry, uintptr_t block, uint32_t highest_code)
{
    return likely((int32_t)(entry ^ memprof_half_of(block)) >= MEMPROF_BLOCK_LIVE) &&
           likely(memprof_entry_code(entry) <= highest_code);
}

MEMPROF_INLINE uint32_t memprof_live_entry(uintptr_t block, uint32_t number, uint32_t code)
{
    return memprof_half_of(block) + MEMPROF_BLOCK_LIVE + (number << MEMPROF_CODE_BITS) + code;
}

MEMPROF_INLINE uint32_t memprof_uncounted_entry(uintptr_t block)
{
    return memprof_live_entry(block, 0, MEMPROF_CODE_UNCOUNTED);
}

MEMPROF_INLINE uint32_t memprof_freed_entry(uintptr_t block)
{
    return memprof_half_of(block) | MEMPROF_BLOCK_FREED;
}

MEMPROF_INLINE void memprof_block_write(uint32_t *entry, uintptr_t block, uint32_t totals,
                                        size_t size)
{
    uint32_t code = (uint32_t)size;
    if (unlikely(size > MEMPROF_LARGEST_SMALL)) {
        code = MEMPROF_CODE_LARGE;
        for (uint32_t *digit = entry; size > 0; size /= MEMPROF_BLOCK_NUMBERS)
            *++digit = memprof_live_entry(0, size % MEMPROF_BLOCK_NUMBERS, MEMPROF_CODE_DIGIT) |
                       (size >= MEMPROF_BLOCK_NUMBERS ? MEMPROF_BLOCK_UPPER : 0);
    }
    *entry = memprof_live_entry(block, totals, code);
}

MEMPROF_INLINE size_t memprof_block_size(const uint32_t *entry)
{
    if (likely(memprof_entry_code(*entry) != MEMPROF_CODE_LARGE))
        return memprof_entry_code(*entry);
    size_t size = memprof_entry_number(*++entry);
    for (size_t unit = 1; unlikely(*entry & MEMPROF_BLOCK_UPPER);)
        size += memprof_entry_number(*++entry) * (unit *= MEMPROF_BLOCK_NUMBERS);
    return size;
}

/* SIZE is 0 for a block that is not counted. */
MEMPROF_INLINE void memprof_block_erase(uint32_t *entry, size_t size)
{
    *entry = (*entry & MEMPROF_BLOCK_UPPER) | MEMPROF_BLOCK_FREED;
    if (unlikely(size > MEMPROF_LARGEST_SMALL))
        for (; size > 0; size /= MEMPROF_BLOCK_NUMBERS)
            *++entry = 0;
}

uint32_t *memprof_block_find_aside(const struct memprof_leaf *leaf, uintptr_t block);

/* The entry of the live block that starts here, or null. A counted one comes first. */
MEMPROF_INLINE uint32_t *memprof_block_find(uintptr_t block)
{
    const struct memprof_leaf *leaf = memprof_find_leaf(block);
    if (unlikely(!leaf))
        return NULL;
    uint32_t *entry = memprof_main_entry(leaf, block);
    return likely(memprof_entry_matches(*entry, block, MEMPROF_CODE_LARGE))
               ? entry
               : memprof_block_find_aside(leaf, block);
}

MEMPROF_INLINE uint32_t *memprof_counted_block(uintptr_t block)
{
    uint32_t *entry = memprof_block_find(block);
    return entry && memprof_entry_is_counted(*entry) ? entry : NULL;
}

bool memprof_block_was_freed(uintptr_t block);

uint32_t *memprof_block_place_any(uintptr_t block, size_t extent);

/* The entry for a new block, or null if there is no memory. */
MEMPROF_INLINE uint32_t *memprof_block_place(uintptr_t block, size_t extent)
{
    const struct memprof_leaf *leaf = memprof_find_leaf(block);
    if (likely(leaf && !memprof_goes_aside(block, extent) &&
               !(*memprof_main_entry(leaf, block) & MEMPROF_BLOCK_LIVE)))
        return memprof_main_entry(leaf, block);
    return memprof_block_place_any(block, extent);
}

/* The counted block that still has a claim on BLOCK's new entry, or 0. */
uintptr_t memprof_block_in_the_way(uintptr_t block, const uint32_t *entry);

/* The address that a counted entry stands for. */
uintptr_t memprof_block_of(const struct memprof_leaf *leaf, const uint32_t *entry);

#endif
