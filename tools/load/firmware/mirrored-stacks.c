/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "load/firmware/mirrored-stacks.h"

#include "capture/limits.h"
#include "load/tail-calls.h"

#include <memprof/room.h>

/* All zeros is a key whose definition was lost. */
struct key {
    uint32_t caller, function;
};

struct level {
    struct key key;
    struct resolved_stack stack;
};

/* Most paths of frees are never asked for, so levels are resolved late. */
struct mirror {
    GArray *levels;
    guint resolved;
    uint64_t first_depth; /* of the levels that it has */
};

struct mirrored_stacks {
    struct reading *reading;
    GHashTable *mirrors; /* by context */
    size_t levels;       /* of all of them */
    struct key slots[MEMPROF_KEY_SLOTS];
    struct resolved_stack latest;
};

static void free_mirror(void *data)
{
    struct mirror *mirror = data;
    g_array_unref(mirror->levels);
    g_free(mirror);
}

struct mirrored_stacks *mirrored_stacks_new(struct reading *reading)
{
    struct mirrored_stacks *stacks = g_new0(struct mirrored_stacks, 1);
    stacks->reading = reading;
    stacks->mirrors = g_hash_table_new_full(NULL, NULL, NULL, free_mirror);
    return stacks;
}

void mirrored_stacks_free(struct mirrored_stacks *stacks)
{
    g_hash_table_unref(stacks->mirrors);
    g_free(stacks);
}

static struct mirror *mirror_of(struct mirrored_stacks *stacks, uint32_t context)
{
    void *name = GUINT_TO_POINTER((uint16_t)context);
    struct mirror *mirror = g_hash_table_lookup(stacks->mirrors, name);
    if (!mirror) {
        mirror = g_new0(struct mirror, 1);
        mirror->levels = g_array_new(FALSE, FALSE, sizeof(struct level));
        g_hash_table_insert(stacks->mirrors, name, mirror);
    }
    return mirror;
}

static void keep_keys(struct mirrored_stacks *stacks, uint32_t context, uint64_t kept)
{
    struct mirror *mirror = mirror_of(stacks, context);
    /* A host that joined late, or lost events, starts again from here. */
    if (kept < mirror->first_depth || kept - mirror->first_depth > mirror->levels->len)
        mirror->first_depth = kept;
    guint count = (guint)(kept - mirror->first_depth);
    stacks->levels -= mirror->levels->len - count;
    g_array_set_size(mirror->levels, count);
    mirror->resolved = MIN(mirror->resolved, count);
}

static void add_key(struct mirrored_stacks *stacks, uint32_t context, unsigned slot)
{
    const struct level level = {.key = stacks->slots[slot]};
    g_array_append_val(mirror_of(stacks, context)->levels, level);
    builder_within(stacks->reading->builder, ++stacks->levels, MAX_STEPS, "path steps");
}

static uint64_t read_operand(struct cursor *events, unsigned bytes)
{
    uint64_t operand = 0;
    for (unsigned i = 0; i < bytes; i++)
        operand |= (uint64_t)cursor_byte(events) << 8 * i;
    return operand;
}

bool mirrored_stacks_next(struct mirrored_stacks *stacks, uint32_t context, struct cursor *events,
                          struct mirrored_event *event)
{
    for (uint64_t high = 0; cursor_left(events) > 0 && !reading_failed(stacks->reading);) {
        unsigned code = cursor_byte(events);
        if (code < MEMPROF_KEY_SLOTS) {
            add_key(stacks, context, code);
            continue;
        }
        if (code >= MEMPROF_MIRRORED_KEEP_FEW) {
            keep_keys(stacks, context, code - MEMPROF_MIRRORED_KEEP_FEW);
            continue;
        }
        if (code >= MEMPROF_MIRRORED_SMALL) {
            event->first = (code - MEMPROF_MIRRORED_SMALL) << 8 | cursor_byte(events);
            code = MEMPROF_MIRRORED_ALLOCATE;
        }
        event->code = code & ~(unsigned)MEMPROF_MIRRORED_LONG;
        event->operand = high << 32 | read_operand(events, code & MEMPROF_MIRRORED_LONG ? 4 : 2);
        high = 0;
        if (event->code == MEMPROF_MIRRORED_HIGH)
            high = event->operand;
        else if (event->code == MEMPROF_MIRRORED_PAGE)
            event->page = event->operand << 16;
        else if (event->code == MEMPROF_MIRRORED_FIRST)
            event->first = event->operand;
        else if (event->code == MEMPROF_MIRRORED_KEEP)
            keep_keys(stacks, context, event->operand);
        else if (event->code == MEMPROF_MIRRORED_DEFINE)
            stacks->slots[cursor_byte(events) % MEMPROF_KEY_SLOTS] =
                (struct key){(uint32_t)event->first, (uint32_t)event->operand};
        else
            return !events->overrun;
    }
    return false;
}

static void extend(struct reading *reading, struct resolved_stack *stack, uint32_t kind,
                   uint32_t key)
{
    resolved_stack_extend(reading, stack, (struct memprof_frame_key){key, 0, (uint16_t)kind});
}

/* A frame with no caller is the place of a call into a library. */
static void resolve(struct reading *reading, struct resolved_stack *stack, struct key key,
                    bool is_outermost)
{
    if (key.function < MEMPROF_LOWEST_FUNCTION) {
        extend(reading, stack, key.function, key.caller);
    } else if (!is_outermost && !key.caller) {
        extend(reading, stack, MEMPROF_KEY_RETURN, key.function);
    } else {
        if (!is_outermost) {
            extend(reading, stack, MEMPROF_KEY_RETURN, key.caller);
            add_counted_tail_callers(reading, stack, key.caller, key.function);
        }
        extend(reading, stack, MEMPROF_KEY_FUNCTION, key.function);
    }
}

struct resolved_stack *mirrored_stack(struct mirrored_stacks *stacks, uint32_t context,
                                      uint32_t heap)
{
    struct mirror *mirror = mirror_of(stacks, context);
    struct level *levels = (void *)mirror->levels->data;
    stacks->latest = mirror->resolved ? levels[mirror->resolved - 1].stack
                                      : resolved_stack_start(stacks->reading);
    for (; mirror->resolved < mirror->levels->len; mirror->resolved++) {
        struct level *level = &levels[mirror->resolved];
        resolve(stacks->reading, &stacks->latest, level->key, mirror->resolved == 0);
        level->stack = stacks->latest;
    }
    stacks->latest.heap = heap;
    stacks->latest.path = PROFILE_NONE;
    return &stacks->latest;
}
