/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "load/firmware/mirrored-stacks.h"

#include "capture/limits.h"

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
    struct key slots[MEMPROF_DEFINES_SLOT];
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

static struct key read_key(struct mirrored_stacks *stacks, struct cursor *events)
{
    unsigned code = cursor_byte(events);
    struct key *key = &stacks->slots[code % MEMPROF_DEFINES_SLOT];
    if (code & MEMPROF_DEFINES_SLOT) {
        key->caller = (uint32_t)cursor_uleb(events);
        key->function = (uint32_t)cursor_uleb(events);
    }
    return *key;
}

void mirrored_stacks_read(struct mirrored_stacks *stacks, uint32_t context, struct cursor *events)
{
    struct mirror *mirror = mirror_of(stacks, context);
    uint64_t operand = cursor_uleb(events), kept = operand / MEMPROF_STACK_STEP;
    if (operand == 0) {
        read_key(stacks, events);
        return;
    }
    /* A host that joined late, or lost events, starts again from here. */
    if (kept < mirror->first_depth || kept - mirror->first_depth > mirror->levels->len)
        mirror->first_depth = kept;
    guint count = (guint)(kept - mirror->first_depth);
    stacks->levels -= mirror->levels->len - count;
    g_array_set_size(mirror->levels, count);
    mirror->resolved = MIN(mirror->resolved, count);
    for (uint64_t left = operand % MEMPROF_STACK_STEP; left > 0 && !events->overrun; left--) {
        const struct level level = {.key = read_key(stacks, events)};
        g_array_append_val(mirror->levels, level);
        stacks->levels++;
    }
    builder_within(stacks->reading->builder, stacks->levels, MAX_STEPS, "path steps");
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
        if (!is_outermost)
            extend(reading, stack, MEMPROF_KEY_RETURN, key.caller);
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
