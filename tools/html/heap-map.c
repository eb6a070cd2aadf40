/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Three passes over the events: they find the regions, choose the moments, and fill those in. */
#include "config.h"

#include "html/heap-map.h"

#include "export/export.h"

#include <string.h>

struct progress {
    uint64_t used[MAP_ROWS]; /* bytes in each row */
    uint64_t live_bytes, operations;
    GHashTable *holders; /* from a site to its map_holder */
};

struct mapper {
    const struct profile *profile;
    const uint32_t *sites;
    struct heap_map *maps;
    struct progress *progress; /* by heap */
};

static uint64_t block_end(const struct block *block)
{
    return block->address + MIN(block->size, UINT64_MAX - block->address);
}

static uint64_t gap_after(const struct heap_map *map, uint32_t i)
{
    return map->regions[i + 1].start - MIN(map->regions[i].end, map->regions[i + 1].start);
}

/* Joins neighbours, nearest first, until few enough are left and all gaps are over WIDEST. */
static void close_gaps(struct heap_map *map, uint64_t widest)
{
    while (map->region_count > 1) {
        uint32_t nearest = 0;
        for (uint32_t i = 1; i + 1 < map->region_count; i++)
            if (gap_after(map, i) < gap_after(map, nearest))
                nearest = i;
        if (map->region_count <= MAP_REGIONS && gap_after(map, nearest) > widest)
            return;
        struct map_region *region = &map->regions[nearest];
        region->end = MAX(region->end, region[1].end);
        memmove(region + 1, region + 2, (--map->region_count - nearest - 1) * sizeof *region);
    }
}

/* How many regions start at or before the address. */
static uint32_t regions_up_to(const struct heap_map *map, uint64_t address)
{
    uint32_t count = 0;
    while (count < map->region_count && map->regions[count].start <= address)
        count++;
    return count;
}

static bool survey(const struct event *event, void *data)
{
    enum { ALLOCATOR_OVERHEAD = 64 };
    const struct mapper *mapper = data;
    if (!changes_heap(event))
        return true;
    struct heap_map *map = &mapper->maps[mapper->profile->paths[event->block.path].heap];
    map->operations++;
    if (event->kind == EVENT_FREE)
        return true;
    uint32_t place = regions_up_to(map, event->block.address);
    if (place > 0 && block_end(&event->block) <= map->regions[place - 1].end)
        return true;
    struct map_region *region = &map->regions[place];
    memmove(region + 1, region, (map->region_count++ - place) * sizeof *region);
    *region = (struct map_region){event->block.address, block_end(&event->block), 0};
    close_gaps(map, ALLOCATOR_OVERHEAD);
    return true;
}

static uint64_t covered_bytes(const struct heap_map *map)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < map->region_count; i++)
        bytes += map->regions[i].end - map->regions[i].start;
    return bytes;
}

static void lay_out_rows(struct heap_map *map)
{
    close_gaps(map, covered_bytes(map) / 4);
    /* Each region may round up by a row. */
    map->row_bytes = covered_bytes(map) / (MAP_ROWS - map->region_count) + 1;
    for (struct map_region *region = map->regions; region < map->regions + map->region_count;
         region++) {
        region->first_row = map->row_count;
        map->row_count += (uint32_t)((region->end - region->start) / map->row_bytes) + 1;
    }
}

static void mark_block(const struct heap_map *map, uint64_t *used, const struct event *event)
{
    uint32_t place = regions_up_to(map, event->block.address);
    if (place == 0) /* the program is still writing the capture */
        return;
    const struct map_region *region = &map->regions[place - 1];
    uint64_t offset = event->block.address - region->start;
    uint64_t row = region->first_row + offset / map->row_bytes;
    offset %= map->row_bytes;
    for (uint64_t left = event->block.size; left > 0 && row < map->row_count; row++, offset = 0) {
        uint64_t bytes = MIN(left, map->row_bytes - offset);
        used[row] += event->kind == EVENT_ALLOCATE ? bytes : -bytes;
        left -= bytes;
    }
}

static bool choose_moments(const struct event *event, void *data)
{
    const struct mapper *mapper = data;
    if (!changes_heap(event))
        return true;
    uint32_t heap = mapper->profile->paths[event->block.path].heap;
    struct heap_map *map = &mapper->maps[heap];
    struct progress *progress = &mapper->progress[heap];
    if (progress->operations == map->operations) /* the program is still writing the capture */
        return true;
    struct map_column *column =
        &map->columns[progress->operations++ * MIN(map->operations, MAP_COLUMNS) / map->operations];
    progress->live_bytes += heap_change(event);
    if (column->operation == 0 || progress->live_bytes > column->live_bytes)
        *column = (struct map_column){progress->operations, event->time,
                                      .live_bytes = progress->live_bytes};
    return true;
}

static void rank_holder(G_GNUC_UNUSED gpointer site, gpointer candidate, gpointer ranking)
{
    struct map_holder holder = *(struct map_holder *)candidate, *places = ranking;
    for (uint32_t i = 0; i < MAP_HOLDERS; i++) {
        struct map_holder other = places[i];
        if (holder.bytes > other.bytes) {
            places[i] = holder;
            holder = other;
        }
    }
}

static void add_column(struct heap_map *map, const struct progress *progress)
{
    uint8_t cells[MAP_ROWS];
    for (uint32_t row = 0; row < map->row_count; row++) {
        double part = (double)progress->used[row] / (double)map->row_bytes;
        cells[row] = part > 0 ? (uint8_t)CLAMP(part * MAP_FULL + 0.5, 1, MAP_FULL) : 0;
    }
    g_byte_array_append(map->cells, cells, map->row_count);
    g_hash_table_foreach(progress->holders, rank_holder, map->columns[map->column_count++].holders);
}

static bool fill(const struct event *event, void *data)
{
    const struct mapper *mapper = data;
    if (!changes_heap(event))
        return true;
    uint32_t heap = mapper->profile->paths[event->block.path].heap;
    struct heap_map *map = &mapper->maps[heap];
    struct progress *progress = &mapper->progress[heap];
    mark_block(map, progress->used, event);
    uint32_t site = mapper->sites[event->block.path];
    struct map_holder *holder = g_hash_table_lookup(progress->holders, GUINT_TO_POINTER(site));
    if (!holder) {
        holder = g_memdup2(&(struct map_holder){.site = site}, sizeof *holder);
        g_hash_table_insert(progress->holders, GUINT_TO_POINTER(site), holder);
    }
    holder->bytes += heap_change(event);
    if (map->column_count < MIN(map->operations, MAP_COLUMNS) &&
        ++progress->operations == map->columns[map->column_count].operation)
        add_column(map, progress);
    return true;
}

struct heap_map *heap_maps_new(const struct profile *profile, const uint32_t *sites, GError **error)
{
    g_autofree struct progress *progress = g_new0(struct progress, profile->heap_count);
    struct mapper mapper = {profile, sites, g_new0(struct heap_map, profile->heap_count), progress};
    bool done = profile_replay(profile, survey, &mapper, error);
    for (uint32_t i = 0; i < profile->heap_count; i++) {
        mapper.maps[i].cells = g_byte_array_new();
        mapper.maps[i].columns =
            g_new0(struct map_column, MIN(mapper.maps[i].operations, MAP_COLUMNS));
        lay_out_rows(&mapper.maps[i]);
    }
    done = done && profile_replay(profile, choose_moments, &mapper, error);
    for (uint32_t i = 0; i < profile->heap_count; i++)
        progress[i] = (struct progress){.holders = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    done = done && profile_replay(profile, fill, &mapper, error);
    for (uint32_t i = 0; i < profile->heap_count; i++)
        g_hash_table_unref(progress[i].holders);
    if (done)
        return mapper.maps;
    heap_maps_free(profile, mapper.maps);
    return NULL;
}

void heap_maps_free(const struct profile *profile, struct heap_map *maps)
{
    for (uint32_t i = 0; maps && i < profile->heap_count; i++) {
        g_byte_array_unref(maps[i].cells);
        g_free(maps[i].columns);
    }
    g_free(maps);
}
