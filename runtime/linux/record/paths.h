/* SPDX-License-Identifier: 0BSD */
/* Turns the shadow stack into a path, and a path into its totals. Each context
   numbers paths on its own, so nothing here takes a lock in steady state. The
   caller sets the context's recording flag. */
#ifndef MEMPROF_RECORD_PATHS_H
#define MEMPROF_RECORD_PATHS_H

#include "thread/stack.h"

/* PARENT and one more frame key. KEY is a slot's site for a SITE frame key, and a
   run-time address for the address kinds. Gives PARENT if there is no room. */
struct memprof_cct_node *memprof_extend_path(struct memprof_context *context,
                                             struct memprof_cct_node *parent,
                                             enum memprof_key_kind kind, uintptr_t key);

/* The slot's path, and the tail calls that have been made under it. */
MEMPROF_INLINE struct memprof_cct_node *memprof_past_tail_calls(struct memprof_context *context,
                                                                const struct memprof_slot *slot)
{
    struct memprof_cct_node *node = (struct memprof_cct_node *)slot->path;
    uintptr_t marks = memprof_tail_marks(slot);
    return unlikely(marks) ? memprof_extend_path(context, node, MEMPROF_KEY_TAIL_MARKS, marks)
                           : node;
}

/* The probed frames that are alive for code at STACK_POINTER; the root if none.
   A slot keeps its node until its site changes, and even then the old node is
   the first guess, so the cost does not depend on the depth. */
MEMPROF_INLINE struct memprof_cct_node *memprof_frames(struct memprof_context *context,
                                                       uintptr_t stack_pointer)
{
    struct memprof_slot *top = context->probes->top - 1;
    if (unlikely(top->stack_pointer < stack_pointer))
        top = memprof_live_slot(context, top, stack_pointer);
    struct memprof_slot *slot = top;
    while (!(slot->site & MEMPROF_SITE_PATH_KNOWN))
        slot--;
    struct memprof_cct_node *node = memprof_past_tail_calls(context, slot);
    while (slot++ != top) {
        if (unlikely(slot[-1].stack_pointer < slot->stack_pointer))
            node = memprof_past_tail_calls(
                context, memprof_live_slot(context, slot - 1, slot->stack_pointer));
        struct memprof_cct_node *guess = (struct memprof_cct_node *)slot->path;
        uintptr_t site = slot->site, key = memprof_bare_site(site);
        if (guess->link.first != (uintptr_t)node || guess->link.second != key) {
            guess = memprof_hash_find(&context->nodes, (uintptr_t)node, key);
            if (unlikely(!guess))
                guess = memprof_extend_path(context, node, MEMPROF_KEY_SITE, key);
            slot->path = (uintptr_t)guess;
        }
        slot->site = site | MEMPROF_SITE_PATH_KNOWN;
        node = memprof_past_tail_calls(context, slot);
    }
    return top < memprof_first_slot(context) ? &context->root : node;
}

/* Where an allocator was called from. */
struct memprof_caller {
    uintptr_t stack_pointer;
    uintptr_t address; /* the return address, or 0 */
};

/* The allocator's own frame is below its caller's, and close enough to it. */
#define MEMPROF_CALLER()                                                                           \
    ((struct memprof_caller){(uintptr_t)__builtin_dwarf_cfa() - 2 * sizeof(void *),                \
                             (uintptr_t)__builtin_return_address(0)})

/* Stands for a path that was taken earlier. No stack pointer is as high. */
MEMPROF_INLINE struct memprof_caller memprof_known_caller(struct memprof_cct_node *path)
{
    return (struct memprof_caller){UINTPTR_MAX, (uintptr_t)path};
}

struct memprof_cct_node *memprof_finish_path(struct memprof_context *context,
                                             struct memprof_cct_node *frames, uintptr_t address);

/* The frames, then what else belongs to the moment: origin, cut and tags. */
MEMPROF_INLINE struct memprof_cct_node *memprof_path_here(struct memprof_context *context,
                                                          struct memprof_caller caller)
{
    if (unlikely(caller.stack_pointer == UINTPTR_MAX))
        return (struct memprof_cct_node *)caller.address;
    struct memprof_cct_node *node = memprof_frames(context, caller.stack_pointer);
    if (unlikely(node == &context->root || context->tag_depth > 0 || context->overflowed))
        node = memprof_finish_path(context, node, caller.address);
    return node;
}

/* The map of blocks has this many numbers for them. */
enum { MEMPROF_MOST_TOTALS = 1 << 22 };
extern struct memprof_table memprof_totals_table MEMPROF_HIDDEN;
struct memprof_totals *memprof_new_totals(struct memprof_context *context,
                                          struct memprof_cct_node *node);

/* Null if there is no room. */
MEMPROF_INLINE struct memprof_totals *memprof_totals_of(struct memprof_context *context,
                                                        struct memprof_cct_node *node)
{
    return likely(node->totals) ? node->totals : memprof_new_totals(context, node);
}

MEMPROF_INLINE uint32_t memprof_totals_number(const struct memprof_totals *totals)
{
    return (uint32_t)(totals - (const struct memprof_totals *)memprof_totals_table.base);
}

MEMPROF_INLINE struct memprof_totals *memprof_numbered_totals(uint32_t number)
{
    return (struct memprof_totals *)memprof_totals_table.base + number;
}

/* The path cache leads from the slots that have changed, and the node under them,
   straight to the system heap's totals. They are known by a 64-bit hash. */
MEMPROF_INLINE uint64_t memprof_hash_slots(const struct memprof_context *context,
                                           const struct memprof_slot **top_then_known)
{
    const struct memprof_slot *slot = *top_then_known;
    uint64_t hash = context->tag_depth * MEMPROF_GOLDEN;
    uintptr_t site;
    for (; !((site = slot->site) & MEMPROF_SITE_PATH_KNOWN); slot--)
        hash = (hash + site) * MEMPROF_GOLDEN;
    *top_then_known = slot;
    return (hash + site + slot->path) * MEMPROF_GOLDEN;
}

MEMPROF_INLINE struct memprof_path_cache_entry *
memprof_path_cache_entry_for(struct memprof_context *context, uint64_t hash)
{
    return &context->path_cache[hash >> (64 - MEMPROF_PATH_CACHE_BITS)];
}

MEMPROF_INLINE bool memprof_path_cache_find(struct memprof_context *context,
                                            struct memprof_caller caller, uint32_t *totals_number)
{
    const struct memprof_slot *slot = context->probes->top - 1;
    if (unlikely(slot->stack_pointer < caller.stack_pointer))
        return false;
    uint64_t hash = memprof_hash_slots(context, &slot);
    const struct memprof_path_cache_entry *cached = memprof_path_cache_entry_for(context, hash);
    *totals_number = cached->totals;
    return likely(cached->hash == hash);
}

/* If set, the next _fill calls it first: no update is then half done in that context. */
extern void (*memprof_between_updates)(struct memprof_context *context) MEMPROF_HIDDEN;

/* The totals of the path here, or null if there is no room. WALKS asks for the long way, which
   marks the slots, even if a hash of the whole path knows the answer. */
struct memprof_totals *memprof_path_cache_fill(struct memprof_context *context,
                                               struct memprof_caller caller, bool walks);

/* This context's share of a path that another context numbered. */
struct memprof_totals *memprof_share_of(struct memprof_context *context, uint32_t path);

/* See capture/storage.h. */
void memprof_paths_grow_ahead(void);

#endif
