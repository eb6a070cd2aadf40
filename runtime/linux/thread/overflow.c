/* SPDX-License-Identifier: 0BSD */
#include "thread/overflow.h"

#include "sys/proc.h"
#include "thread/context.h"

#include <string.h>

enum { ALWAYS_MAPPED = 64 };

const struct memprof_slab *memprof_slabs;

static uintptr_t next_free;
static uint32_t adopted_areas;
static struct memprof_table sums = {.kind = MEMPROF_COUNTERS, .capacity = 128 << 20};

static uint32_t most_mappings(void)
{
    char text[16];
    memprof_read_file("/proc/sys/vm/max_map_count", text, sizeof text);
    uint32_t count = (uint32_t)memprof_take_digits(&(const char *){text}, 10);
    return count ? count : 65530;
}

bool memprof_overflow_includes(uint32_t index)
{
    enum { MAPPINGS_FOR_ONE = 32 };
    static uint32_t most_mapped;
    if (index <= ALWAYS_MAPPED)
        return false;
    if (!most_mapped)
        most_mapped = most_mappings() / MAPPINGS_FOR_ONE;
    return index > most_mapped;
}

void memprof_overflow_adopt(struct memprof_table *area)
{
    if (area->is_private || area->owner <= ALWAYS_MAPPED)
        return;
    area->is_private = true;
    area->in_file = area->ready;
    adopted_areas++;
    memprof_lose(MEMPROF_LOST_OVERFLOW);
}

static bool add_slab(size_t size)
{
    char *pages = memprof_map(size, PROT_NONE);
    if (!pages)
        return false;
    /* Nearly all of it stays untouched: mlockall, a core dump and huge pages would fill it. */
    munlock(pages, size);
    madvise(pages, size, MADV_DONTDUMP);
    madvise(pages, size, MADV_NOHUGEPAGE);
    struct memprof_slab *slab = memprof_make_writable(pages, size)
                                    ? memprof_arena_take(&memprof_common_arena, sizeof *slab)
                                    : NULL;
    if (!slab) {
        munmap(pages, size);
        return false;
    }
    next_free = (uintptr_t)pages;
    *slab = (struct memprof_slab){memprof_slabs, next_free, next_free + size};
    memprof_slabs = slab;
    return true;
}

char *memprof_overflow_take(size_t size, size_t alignment)
{
    enum { TAKES_A_SLAB = 128 };
    if ((!memprof_slabs || memprof_slabs->end - next_free < size + alignment) &&
        !add_slab(TAKES_A_SLAB * size))
        return NULL;
    uintptr_t start = (next_free + alignment - 1) & -alignment;
    next_free = start + size;
    return (char *)start;
}

/* Overflow contexts are the newest. */
#define FOR_EACH_OVERFLOW_CONTEXT(context)                                                         \
    for (const struct memprof_context *context = memprof_contexts;                                 \
         context && context->is_overflow; context = context->next)

static bool add_to_sums(const struct memprof_table *area)
{
    size_t size = area->is_private ? area->ready : 0;
    if (!memprof_table_ensure(&sums, size))
        return false;
    for (size_t i = area->in_file / MEMPROF_COUNTER_SIZE; i < size / MEMPROF_COUNTER_SIZE; i++)
        ((uint64_t *)sums.base)[i] += ((const uint64_t *)area->base)[i];
    return true;
}

static bool save_counters(void)
{
    if (sums.base)
        memset(sums.base, 0, sums.ready);
    bool done = true;
    FOR_EACH_CONTEXT (context)
        for (size_t i = 0; i < MEMPROF_COUNTER_LEVELS; i++)
            done &= add_to_sums(&context->counters.areas[i]);
    return done;
}

static bool save_stacks(void)
{
    /* Only what is touched takes memory, and a running thread may go deeper meanwhile. */
    size_t room = 0;
    FOR_EACH_OVERFLOW_CONTEXT (context)
        room += sizeof(struct memprof_chunk) + context->stack_peak.ready;
    if (room == 0)
        return true;
    room = memprof_whole_pages(room);
    struct memprof_chunk *first = memprof_map(room, PROT_READ | PROT_WRITE), *end = first;
    if (!first)
        return false;
    FOR_EACH_OVERFLOW_CONTEXT (context) {
        end = memprof_table_copy(end, &context->stack_peak,
                                 context->record->stack_peak_frames *
                                     sizeof(struct memprof_stack_frame));
    }
    bool done = memprof_storage_append(first, end);
    munmap(first, room);
    return done;
}

void memprof_overflow_save(void)
{
    if (!memprof_header->lost[MEMPROF_LOST_OVERFLOW])
        return;
    if (!save_counters() || !save_stacks())
        memprof_lose(MEMPROF_LOST_STORAGE);
    memprof_header->lost[MEMPROF_LOST_OVERFLOW] = 0;
}

void memprof_overflow_unsaved(void)
{
    uint32_t count = adopted_areas;
    FOR_EACH_OVERFLOW_CONTEXT (context)
        count++;
    memprof_header->lost[MEMPROF_LOST_OVERFLOW] = count;
}
