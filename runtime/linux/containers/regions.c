/* SPDX-License-Identifier: 0BSD */
#include "containers/regions.h"

#include "containers/hash.h"

struct memprof_region *memprof_regions;
bool memprof_regions_are_incomplete;

static struct memprof_spares spares;

static uint64_t priority_of(const struct memprof_region *region)
{
    uint64_t hash = region->start * MEMPROF_GOLDEN;
    return (hash ^ hash >> 32) * MEMPROF_GOLDEN;
}

const struct memprof_region *memprof_region_after(uintptr_t address)
{
    const struct memprof_region *found = NULL;
    for (const struct memprof_region *region = memprof_regions; region;) {
        if (region->end > address)
            found = region;
        region = region->end > address ? region->lower : region->higher;
    }
    return found;
}

/* The link that leads to REGION, or would if it were in the tree. */
static struct memprof_region **place_of(const struct memprof_region *region)
{
    struct memprof_region **place = &memprof_regions;
    while (*place && priority_of(*place) > priority_of(region))
        place = region->start < (*place)->start ? &(*place)->lower : &(*place)->higher;
    return place;
}

bool memprof_region_add(const struct memprof_region *wanted)
{
    struct memprof_region *region = memprof_spares_take(&spares, sizeof *region);
    if (!region) {
        memprof_regions_are_incomplete = true;
        return false;
    }
    *region = *wanted;
    struct memprof_region **place = place_of(region), **lower = &region->lower,
                          **higher = &region->higher;
    for (struct memprof_region *rest = *place; rest;) {
        if (rest->start < region->start) {
            *lower = rest;
            rest = *(lower = &rest->higher);
        } else {
            *higher = rest;
            rest = *(higher = &rest->lower);
        }
    }
    *lower = *higher = NULL;
    *place = region;
    return true;
}

void memprof_region_remove(const struct memprof_region *region)
{
    struct memprof_region **place = place_of(region), *removed = *place, *lower = region->lower,
                          *higher = region->higher;
    while (lower && higher) {
        if (priority_of(lower) > priority_of(higher)) {
            *place = lower;
            lower = *(place = &lower->higher);
        } else {
            *place = higher;
            higher = *(place = &higher->lower);
        }
    }
    *place = lower ? lower : higher;
    memprof_spares_add(&spares, removed);
}
