/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One heap's live blocks, by address. Replay spends most of its time here, waiting for
   memory, so neighbours in the heap get neighbouring buckets. That is also why buckets are
   chains: with open addressing, such runs pile up and replay is several times slower. */
#ifndef MEMPROF_MODEL_BLOCK_MAP_H
#define MEMPROF_MODEL_BLOCK_MAP_H

#include "failure.h"
#include "model/events.h"

struct live_block {
    uint64_t address, size, birth;
    uint32_t path, thread;
    uint32_t next; /* the map's own: in the bucket, or in the free list */
    bool selected, used;
    uint64_t arena;
};

/* All zeros is an empty map. Entries count from 1, so that 0 ends a chain. */
struct block_map {
    struct live_block *blocks; /* the first `entries` are valid, used or not */
    uint32_t *buckets;
    uint32_t entries, capacity, first_free;
    size_t mask, count;
    uint64_t multiplier; /* random, so that no capture can be slow by design */
};

void block_map_clear(struct block_map *map);
bool block_map_grow(struct block_map *map);

static inline uint32_t *block_map_bucket(const struct block_map *map, uint64_t address)
{
    enum { ALIGNMENT_BITS = 4, NEIGHBOURHOOD_BITS = 14 };
    uint64_t region = address & ~((UINT64_C(1) << NEIGHBOURHOOD_BITS) - (1 << ALIGNMENT_BITS));
    uint64_t hash = (region ^ region >> 29) * map->multiplier >> 32;
    return &map->buckets[(hash + (address >> ALIGNMENT_BITS)) & map->mask];
}

/* The link that holds the block's entry, or the 0 that ends its chain. */
static inline uint32_t *block_map_link(const struct block_map *map, uint64_t address)
{
    uint32_t *link = block_map_bucket(map, address);
    while (*link && map->blocks[*link].address != address)
        link = &map->blocks[*link].next;
    return link;
}

/* Makes room for one more block. Returns false if memory has run out. */
static inline bool block_map_reserve(struct block_map *map)
{
    return G_LIKELY(map->count + 1 < map->capacity) || block_map_grow(map);
}

static inline bool block_map_reserve_or_fail(struct block_map *map, GError **error)
{
    return block_map_reserve(map) || FAIL(error, "the live blocks do not fit in memory");
}

/* Adds a block, for which room was reserved. Returns the one that had its address, if any. */
static inline struct live_block block_map_put(struct block_map *map, const struct live_block *block)
{
    uint32_t *link = block_map_link(map, block->address);
    struct live_block old = {0};
    if (G_UNLIKELY(*link)) {
        old = map->blocks[*link];
    } else {
        *link = map->first_free ? map->first_free : map->entries++;
        if (map->first_free)
            map->first_free = map->blocks[*link].next;
        map->count++;
    }
    map->blocks[*link] = *block;
    map->blocks[*link].next = old.next;
    return old;
}

/* Removes and returns a block; it is not `used` if there was none. */
static inline struct live_block block_map_take(struct block_map *map, uint64_t address)
{
    uint32_t *link = map->count ? block_map_link(map, address) : NULL;
    if (!link || !*link)
        return (struct live_block){0};
    uint32_t entry = *link;
    struct live_block block = map->blocks[entry];
    map->blocks[entry].used = false;
    *link = map->blocks[entry].next;
    map->blocks[entry].next = map->first_free;
    map->first_free = entry;
    map->count--;
    return block;
}

#endif
