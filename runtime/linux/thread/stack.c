/* SPDX-License-Identifier: 0BSD */
#include "thread/stack.h"

#include "sys/mappings.h"

/* Two addresses this close are taken to be on one stack, without asking. */
enum { NEAR = 8 << 10 };

__thread struct memprof_stack_bounds memprof_thread_stack;

static bool are_near(uintptr_t one, uintptr_t other)
{
    return one - other + NEAR < 2 * (uintptr_t)NEAR;
}

static void forget_limits(struct memprof_context *context)
{
    while (context->limits_end > memprof_first_slot(context))
        (--context->limits_end)->stack_limit = UINTPTR_MAX;
}

void memprof_stack_reset(struct memprof_context *context)
{
    forget_limits(context);
    memprof_stack_doubt(context);
    context->stack_base = context->stack_floor = context->stack_ceiling = 0;
    memprof_first_slot(context)[-1].site &= ~MEMPROF_SITE_MARKS;
    context->outermost_pushes = 0;
    context->noting_stack = false;
}

static MEMPROF_COLD void find_bounds(struct memprof_context *context, uintptr_t inside)
{
    enum { USUAL_STACK = 8 << 20 };
    const struct memprof_stack_bounds known = memprof_thread_stack;
    if (inside >= known.floor && inside < known.ceiling) {
        context->stack_floor = known.floor;
        context->stack_ceiling = known.ceiling;
        return;
    }
    struct memprof_place place;
    memprof_lock();
    if (memprof_find_place(inside, &place)) {
        /* A stack may grow towards the mapping before it. */
        context->stack_floor = place.previous_end + (place.start - place.previous_end) / 2;
        context->stack_ceiling = place.end;
    } else {
        context->stack_floor = inside > USUAL_STACK ? inside - USUAL_STACK : 0;
        context->stack_ceiling = inside + NEAR;
    }
    memprof_unlock();
}

bool memprof_on_own_stack(struct memprof_context *context, uintptr_t address)
{
    if (!context->stack_ceiling) {
        const struct memprof_slot *first = memprof_first_slot(context);
        if (!context->stack_base && context->probes->top == first)
            return true;
        find_bounds(context, context->stack_base ? context->stack_base - 1 : first->stack_pointer);
    }
    return address >= context->stack_floor && address <= context->stack_ceiling;
}

static bool is_dead(struct memprof_context *context, uintptr_t frame, uintptr_t stack_pointer)
{
    if (!context->stack_ceiling && are_near(frame, stack_pointer))
        return frame < stack_pointer;
    return memprof_on_own_stack(context, stack_pointer) &&
           (frame < stack_pointer || !memprof_on_own_stack(context, frame));
}

struct memprof_slot *memprof_live_slot(struct memprof_context *context, struct memprof_slot *slot,
                                       uintptr_t stack_pointer)
{
    while (slot >= memprof_first_slot(context) &&
           is_dead(context, slot->stack_pointer, stack_pointer))
        slot--;
    return slot;
}

uint32_t memprof_site_offset(const struct memprof_context *context, uintptr_t site)
{
    site = memprof_bare_site(site);
    bool is_lost =
        site >= memprof_counters_size() && !memprof_counters_hold(&context->counters, site);
    return is_lost ? MEMPROF_COUNTER_SIZE : (uint32_t)site & memprof_header->site_mask;
}

static struct memprof_stack_frame frame_of(uint32_t offset, uintptr_t top, uintptr_t bottom)
{
    return (struct memprof_stack_frame){{offset, 0, MEMPROF_KEY_SITE},
                                        top > bottom ? (uint32_t)(top - bottom) : 0};
}

static uintptr_t top_of(const struct memprof_context *context, const struct memprof_slot *slot)
{
    return slot == memprof_first_slot(context) ? context->stack_base : slot[-1].stack_pointer;
}

/* Only the slots that changed since the last peak are copied, so a deep
   recursion costs the same at every level. */
static void copy_peak(struct memprof_context *context, struct memprof_slot *own,
                      struct memprof_entry entry)
{
    struct memprof_stack_frame *frames = (struct memprof_stack_frame *)context->stack_peak.base;
    const struct memprof_slot *first = memprof_first_slot(context);
    for (struct memprof_slot *slot = own - 1; !(slot->site & MEMPROF_SITE_IN_PEAK); slot--) {
        frames[slot - first] = frame_of(memprof_site_offset(context, slot->site),
                                        top_of(context, slot), slot->stack_pointer);
        slot->site |= MEMPROF_SITE_IN_PEAK;
    }
    frames[own - first] = frame_of(entry.offset, top_of(context, own), entry.stack_pointer);
    context->record->stack_peak_frames = (uint32_t)(own - first) + 1;
    context->record->stack_peak_bytes = context->stack_base - entry.stack_pointer;
    context->probes->stack_limit = entry.stack_pointer;
}

static bool note(struct memprof_context *context, struct memprof_entry entry, bool thorough)
{
    struct memprof_probe_state *probes = context->probes;
    struct memprof_slot *first = memprof_first_slot(context), *own = probes->top;
    uintptr_t peak = (uintptr_t)context->record->stack_peak_bytes;
    if (context->stack_base && !are_near(entry.frame_top, context->stack_base) &&
        !are_near(entry.frame_top, context->stack_base - peak)) {
        if (!thorough && !context->stack_ceiling)
            return false;
        if (!memprof_on_own_stack(context, entry.frame_top))
            return true;
    }
    /* After alloca, the function has a slot already. */
    for (; own[-1].stack_pointer < entry.frame_top; own--)
        own[-1].site &= ~(uintptr_t)MEMPROF_SITE_IN_PEAK;
    /* Objects built with mode=heap push slots without coming here. */
    if (own == first || !context->stack_base || first->stack_pointer > context->stack_base) {
        uintptr_t base = own == first ? entry.frame_top : first->stack_pointer;
        if (base > context->stack_base)
            forget_limits(context);
        context->stack_base = base;
    }
    probes->stack_limit = context->stack_base > peak ? context->stack_base - peak : 0;
    if (entry.stack_pointer >= probes->stack_limit)
        return true;
    size_t size = (size_t)(own - first + 1) * sizeof(struct memprof_stack_frame);
    if (!thorough && !memprof_table_has(&context->stack_peak, size))
        return false;
    if (memprof_table_ensure(&context->stack_peak, size))
        copy_peak(context, own, entry);
    else
        memprof_lose(MEMPROF_LOST_STORAGE);
    return true;
}

bool memprof_stack_note(struct memprof_context *context, struct memprof_entry entry, bool thorough)
{
    if (context->noting_stack)
        return true;
    context->noting_stack = true;
    memprof_keep_order();
    bool done = note(context, entry, thorough);
    memprof_keep_order();
    context->noting_stack = false;
    return done;
}
