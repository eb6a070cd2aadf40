/* SPDX-License-Identifier: 0BSD */
#include "stack.h"

#include "mappings.h"

/* Two addresses this close are taken to be on one stack, without asking. */
enum { NEAR = 8 << 10 };

__thread struct memprof_stack_bounds memprof_thread_stack;

static bool are_near(uintptr_t one, uintptr_t other)
{
    return one - other + NEAR < 2 * (uintptr_t)NEAR;
}

static void forget_limits(struct memprof_strand *strand)
{
    while (strand->limits_end > memprof_first_slot(strand))
        (--strand->limits_end)->stack_limit = UINTPTR_MAX;
}

void memprof_stack_reset(struct memprof_strand *strand)
{
    forget_limits(strand);
    memprof_stack_doubt(strand);
    strand->stack_base = strand->stack_floor = strand->stack_ceiling = 0;
    strand->outermost_pushes = 0;
    strand->noting_stack = false;
}

static MEMPROF_COLD void find_bounds(struct memprof_strand *strand, uintptr_t inside)
{
    enum { USUAL_STACK = 8 << 20 };
    const struct memprof_stack_bounds known = memprof_thread_stack;
    if (inside >= known.floor && inside < known.ceiling) {
        strand->stack_floor = known.floor;
        strand->stack_ceiling = known.ceiling;
        return;
    }
    struct memprof_place place;
    memprof_lock();
    if (memprof_find_place(inside, &place)) {
        /* A stack may grow towards the mapping before it. */
        strand->stack_floor = place.previous_end + (place.start - place.previous_end) / 2;
        strand->stack_ceiling = place.end;
    } else {
        strand->stack_floor = inside > USUAL_STACK ? inside - USUAL_STACK : 0;
        strand->stack_ceiling = inside + NEAR;
    }
    memprof_unlock();
}

bool memprof_on_own_stack(struct memprof_strand *strand, uintptr_t address)
{
    if (!strand->stack_ceiling) {
        const struct memprof_slot *first = memprof_first_slot(strand);
        if (!strand->stack_base && strand->probes->top == first)
            return true;
        find_bounds(strand, strand->stack_base ? strand->stack_base - 1 : first->stack_pointer);
    }
    return address >= strand->stack_floor && address <= strand->stack_ceiling;
}

static bool is_dead(struct memprof_strand *strand, uintptr_t frame, uintptr_t stack_pointer)
{
    if (!strand->stack_ceiling && are_near(frame, stack_pointer))
        return frame < stack_pointer;
    return memprof_on_own_stack(strand, stack_pointer) &&
           (frame < stack_pointer || !memprof_on_own_stack(strand, frame));
}

struct memprof_slot *memprof_live_slot(struct memprof_strand *strand, struct memprof_slot *slot,
                                       uintptr_t stack_pointer)
{
    while (slot >= memprof_first_slot(strand) &&
           is_dead(strand, slot->stack_pointer, stack_pointer))
        slot--;
    return slot;
}

uint32_t memprof_site_offset(const struct memprof_strand *strand, uintptr_t site)
{
    bool is_lost =
        site >= memprof_counters_size() && !memprof_counters_hold(&strand->counters, site);
    return is_lost ? MEMPROF_CELL_SIZE : (uint32_t)site & memprof_header->site_mask;
}

static struct memprof_stack_frame frame_of(uint32_t offset, uintptr_t top, uintptr_t bottom)
{
    return (struct memprof_stack_frame){{offset, 0, MEMPROF_STEP_SITE},
                                        top > bottom ? (uint32_t)(top - bottom) : 0};
}

static uintptr_t top_of(const struct memprof_strand *strand, const struct memprof_slot *slot)
{
    return slot == memprof_first_slot(strand) ? strand->stack_base : slot[-1].stack_pointer;
}

/* Only the slots that changed since the last peak are copied, so a deep
   recursion costs the same at every level. */
static void copy_peak(struct memprof_strand *strand, struct memprof_slot *own,
                      struct memprof_entry entry)
{
    struct memprof_stack_frame *frames = (struct memprof_stack_frame *)strand->stack_peak.base;
    const struct memprof_slot *first = memprof_first_slot(strand);
    for (struct memprof_slot *slot = own - 1; !(slot->site & MEMPROF_SITE_IN_PEAK); slot--) {
        frames[slot - first] = frame_of(memprof_site_offset(strand, slot->site),
                                        top_of(strand, slot), slot->stack_pointer);
        slot->site |= MEMPROF_SITE_IN_PEAK;
    }
    frames[own - first] = frame_of(entry.offset, top_of(strand, own), entry.stack_pointer);
    strand->record->stack_peak_frames = (uint32_t)(own - first) + 1;
    strand->record->stack_peak_bytes = strand->stack_base - entry.stack_pointer;
    strand->probes->stack_limit = entry.stack_pointer;
}

static bool note(struct memprof_strand *strand, struct memprof_entry entry, bool thorough)
{
    struct memprof_context *probes = strand->probes;
    struct memprof_slot *first = memprof_first_slot(strand), *own = probes->top;
    uintptr_t peak = (uintptr_t)strand->record->stack_peak_bytes;
    if (strand->stack_base && !are_near(entry.frame_top, strand->stack_base) &&
        !are_near(entry.frame_top, strand->stack_base - peak)) {
        if (!thorough && !strand->stack_ceiling)
            return false;
        if (!memprof_on_own_stack(strand, entry.frame_top))
            return true;
    }
    /* After alloca, the function has a slot already. */
    for (; own[-1].stack_pointer < entry.frame_top; own--)
        own[-1].site &= ~(uintptr_t)MEMPROF_SITE_IN_PEAK;
    /* Objects built with mode=heap push slots without coming here. */
    if (own == first || !strand->stack_base || first->stack_pointer > strand->stack_base) {
        uintptr_t base = own == first ? entry.frame_top : first->stack_pointer;
        if (base > strand->stack_base)
            forget_limits(strand);
        strand->stack_base = base;
    }
    probes->stack_limit = strand->stack_base > peak ? strand->stack_base - peak : 0;
    if (entry.stack_pointer >= probes->stack_limit)
        return true;
    size_t size = (size_t)(own - first + 1) * sizeof(struct memprof_stack_frame);
    if (!thorough && !memprof_table_has(&strand->stack_peak, size))
        return false;
    if (memprof_table_ensure(&strand->stack_peak, size))
        copy_peak(strand, own, entry);
    else
        memprof_lose(MEMPROF_LOST_STORAGE);
    return true;
}

bool memprof_stack_note(struct memprof_strand *strand, struct memprof_entry entry, bool thorough)
{
    if (strand->noting_stack)
        return true;
    strand->noting_stack = true;
    memprof_keep_order();
    bool done = note(strand, entry, thorough);
    memprof_keep_order();
    strand->noting_stack = false;
    return done;
}
