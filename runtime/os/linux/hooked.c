/* SPDX-License-Identifier: 0BSD */
#include "hooked.h"

#include "modules.h"
#include "probes.h"
#include "stack.h"

/* One site stands for all the calls that such a function makes. */
enum { CELLS = MEMPROF_CELL_FIRST_SITE + 1, SITE = MEMPROF_CELL_FIRST_SITE * MEMPROF_CELL_SIZE };

struct hooked {
    struct memprof_link link; /* a module; a link-time address */
    struct memprof_anchor anchor;
};

static struct memprof_hash functions;

static struct hooked *add_function(struct memprof_step place)
{
    memprof_lock();
    struct hooked *hooked = memprof_hash_find(&functions, place.module, place.key);
    if (!hooked && (hooked = memprof_arena_take(&memprof_common_arena, sizeof *hooked))) {
        *hooked = (struct hooked){{place.module, place.key, NULL},
                                  {MEMPROF_NOT_YET, CELLS, place.key, 0}};
        memprof_function_enrol_as(&hooked->anchor, place.module | MEMPROF_KEY_IS_ADDRESS);
        memprof_hash_insert(&functions, &memprof_common_arena, &hooked->link);
    }
    memprof_unlock();
    return hooked;
}

/* Null if the function can have no cells. */
static struct memprof_anchor *anchor_of(uintptr_t function)
{
    if (memprof_holds_lock() || !memprof_strand_here())
        return NULL;
    struct memprof_step place = memprof_address_step(function, MEMPROF_STEP_FUNCTION);
    struct hooked *hooked = memprof_hash_find(&functions, place.module, place.key);
    if (!hooked)
        hooked = add_function(place);
    return hooked && hooked->anchor.offset != MEMPROF_NOT_YET ? &hooked->anchor : NULL;
}

void MEMPROF_ABI(hooked_entry)(uintptr_t function, uintptr_t stack_pointer)
{
    struct memprof_anchor *anchor = anchor_of(function);
    if (!anchor) {
        memprof_lose(MEMPROF_LOST_CALLS);
        return;
    }
    char *cells = memprof_cells(anchor);
    ((uint64_t *)cells)[MEMPROF_CELL_ENTRIES]++;
    struct memprof_slot *slot = MEMPROF_ABI(push)(anchor, stack_pointer, stack_pointer);
    slot->site = (uintptr_t)cells + SITE + MEMPROF_SITE_EXTERNAL;
    if (slot[-1].site & MEMPROF_SITE_EXTERNAL)
        MEMPROF_ABI(callback)(cells, slot);
}

/* Inlined functions share a stack pointer, so a jump can leave their slots above ours. */
void MEMPROF_ABI(hooked_exit)(uintptr_t function, uintptr_t stack_pointer)
{
    const struct memprof_anchor *anchor = anchor_of(function);
    if (!anchor)
        return;
    struct memprof_strand *strand = memprof_strand;
    for (struct memprof_slot *slot = strand->probes->top - 1; slot >= memprof_first_slot(strand);
         slot--) {
        if (memprof_site_offset(strand, slot->site) == (uint32_t)anchor->offset + SITE) {
            strand->probes->top = slot;
            return;
        }
        if (slot->stack_pointer > stack_pointer)
            return;
    }
}
