/* SPDX-License-Identifier: 0BSD */
#include "containers/ranges.h"

void memprof_ranges_clear(struct memprof_ranges *ranges)
{
    ranges->count = 0;
    ranges->is_incomplete = false;
}

static bool grow(struct memprof_ranges *ranges)
{
    size_t capacity = 2 * ranges->capacity + 32;
    struct memprof_range *items =
        memprof_arena_enlarge(&memprof_common_arena, ranges->items, ranges->count * sizeof *items,
                              capacity * sizeof *items);
    if (!items)
        return false;
    ranges->items = items;
    ranges->capacity = capacity;
    return true;
}

void memprof_ranges_add(struct memprof_ranges *ranges, uintptr_t start, uintptr_t end)
{
    if (start >= end)
        return;
    if (ranges->count == ranges->capacity && !grow(ranges)) {
        ranges->is_incomplete = true;
        return;
    }
    ranges->is_sorted =
        ranges->count == 0 || (ranges->is_sorted && ranges->items[ranges->count - 1].end <= start);
    ranges->items[ranges->count++] = (struct memprof_range){start, end};
}

static void sift(struct memprof_range *items, size_t parent, size_t count)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && items[child + 1].start > items[child].start;
        if (items[parent].start >= items[child].start)
            return;
        struct memprof_range moved = items[parent];
        items[parent] = items[child];
        items[child] = moved;
    }
}

/* qsort may allocate. */
static void sort(struct memprof_range *items, size_t count)
{
    for (size_t i = count / 2; i-- > 0;)
        sift(items, i, count);
    for (size_t last = count; last-- > 1;) {
        struct memprof_range highest = items[0];
        items[0] = items[last];
        items[last] = highest;
        sift(items, 0, last);
    }
}

static void sort_and_merge(struct memprof_ranges *ranges)
{
    struct memprof_range *items = ranges->items;
    size_t kept = 0;
    sort(items, ranges->count);
    for (size_t i = 0; i < ranges->count; i++) {
        if (kept == 0 || items[i].start >= items[kept - 1].end)
            items[kept++] = items[i];
        else if (items[i].end > items[kept - 1].end)
            items[kept - 1].end = items[i].end;
    }
    ranges->count = kept;
    ranges->is_sorted = true;
}

struct memprof_range memprof_range_after(struct memprof_ranges *ranges, uintptr_t address)
{
    if (!ranges->is_sorted)
        sort_and_merge(ranges);
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ranges->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranges->count ? ranges->items[low]
                               : (struct memprof_range){UINTPTR_MAX, UINTPTR_MAX};
}
