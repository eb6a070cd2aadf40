/* SPDX-License-Identifier: 0BSD */
#include "counters.h"

#include "crowd.h"
#include "modules.h"
#include "strand.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Where probes count if they have no area. No cell is ever ready there. */
static char *nowhere;
static size_t admitted;

bool memprof_counters_start(void)
{
    enum { LARGEST = 128 << 20, FIRST_ADMITTED = 64 << 10 };
    size_t size = memprof_affordable(LARGEST);
    nowhere = memprof_map(size, PROT_NONE);
    admitted = size < FIRST_ADMITTED ? size : memprof_whole_pages(FIRST_ADMITTED);
    if (!nowhere || !memprof_make_writable(nowhere, admitted))
        return false;
    memprof_no_strand.probes->counters = nowhere;
    memprof_header->site_mask = (uint32_t)(size - 1) & ~(uint32_t)MEMPROF_SITE_FLAGS;
    return true;
}

/* The areas that have address space of their own. */
#define FOR_EACH_MAPPED_AREA(area)                                                                 \
    for (struct memprof_strand *strand = memprof_strands; strand; strand = strand->next)           \
        for (struct memprof_table *area = strand->counters.areas;                                  \
             !strand->is_in_crowd && area < strand->counters.areas + MEMPROF_COUNTER_LEVELS;       \
             area++)                                                                               \
            if (area->base)

bool memprof_counters_admit(size_t size)
{
    if (size <= admitted)
        return true;
    size = 2 * size < memprof_counters_size() ? memprof_whole_pages(2 * size)
                                              : memprof_counters_size();
    bool done = memprof_make_writable(nowhere + admitted, size - admitted);
    FOR_EACH_MAPPED_AREA(area)
    done = done && memprof_make_writable(area->base + admitted, size - admitted);
    if (done)
        admitted = size;
    return done;
}

void memprof_counters_shrink(size_t divisor)
{
    size_t old_size = memprof_counters_size(), size = old_size;
    /* A table is ready for up to half as much again as it was asked. */
    while (size > old_size / divisor && size / 4 > memprof_whole_pages(memprof_cells_in_use()))
        size /= 2;
    if (size == old_size)
        return;
    memprof_header->site_mask &= (uint32_t)(size - 1);
    admitted = admitted < size ? admitted : size;
    munmap(nowhere + size, old_size - size);
    FOR_EACH_MAPPED_AREA(area)
    memprof_table_shrink(area, size);
}

/* Aligned to its size, so that a cell's address gives its offset. */
static char *reserve(size_t size)
{
    char *start = memprof_map(2 * size, PROT_NONE);
    if (!start)
        return NULL;
    size_t before = -(uintptr_t)start & (size - 1);
    if (before > 0)
        munmap(start, before);
    munmap(start + before + size, size - before);
    if (memprof_make_writable(start + before, admitted))
        return start + before;
    munmap(start + before, size);
    return NULL;
}

static bool make_area(struct memprof_strand *strand, struct memprof_table *area)
{
    size_t size = memprof_counters_size();
    memprof_lock();
    /* A signal may have come since the caller looked. */
    if (!area->base) {
        char *base = strand->is_in_crowd ? memprof_crowd_take(size, size) : reserve(size);
        *area = (struct memprof_table){base, size, .owner = strand->index, .kind = MEMPROF_COUNTERS,
                                       .is_private = strand->is_in_crowd};
    }
    memprof_counters_return(strand, strand->counters.level);
    memprof_unlock();
    return area->base;
}

bool memprof_counters_ensure(struct memprof_strand *strand, size_t size)
{
    struct memprof_table *area = memprof_counters_here(&strand->counters);
    return (area->base || make_area(strand, area)) && memprof_table_ensure(area, size);
}

void memprof_counters_return(struct memprof_strand *strand, unsigned level)
{
    if (strand == &memprof_no_strand)
        return;
    strand->counters.level = level;
    memprof_keep_order();
    char *base = strand->counters.areas[level].base;
    strand->probes->counters = base ? base : nowhere;
}

unsigned memprof_counters_interrupt(struct memprof_strand *strand, uintptr_t frame)
{
    unsigned level = strand->counters.level;
    if (strand != &memprof_no_strand && level + 1 < MEMPROF_COUNTER_LEVELS) {
        memprof_counters_return(strand, level + 1);
        strand->counters.handler_frames[level + 1] = frame;
    }
    return level;
}

static bool is_on(const stack_t *stack, uintptr_t address)
{
    return address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

void memprof_counters_unwind(struct memprof_strand *strand, uintptr_t stack_pointer)
{
    int error = errno;
    stack_t alternate = {0};
    syscall(SYS_sigaltstack, NULL, &alternate);
    errno = error;
    unsigned level = strand->counters.level;
    for (; level > 0; level--) {
        uintptr_t frame = strand->counters.handler_frames[level];
        bool is_same_stack = is_on(&alternate, frame) == is_on(&alternate, stack_pointer);
        if (is_same_stack ? stack_pointer < frame : !is_on(&alternate, frame))
            break;
    }
    memprof_counters_return(strand, level);
}
