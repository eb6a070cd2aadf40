/* SPDX-License-Identifier: 0BSD */
/* Turns the frame records into a path, and a path into its totals. Each context
   numbers paths on its own, so nothing here takes a lock in steady state. The
   caller sets the context's recording flag. */
#ifndef MEMPROF_RECORD_PATHS_H
#define MEMPROF_RECORD_PATHS_H

#include "record/modules.h"
#include "thread/stack.h"
#include "unwind/gaps.h"

/* PARENT and one more frame key. KEY is a counter's offset for a SITE frame key, and a
   run-time address for the address kinds. Gives PARENT if there is no room. */
struct memprof_cct_node *memprof_extend_path(struct memprof_context *context,
                                             struct memprof_cct_node *parent,
                                             enum memprof_key_kind kind, uintptr_t key);

MEMPROF_INLINE struct memprof_cct_node *memprof_after_tail_calls(struct memprof_context *context,
                                                                 struct memprof_cct_node *node,
                                                                 uint16_t marks)
{
    return unlikely(marks) ? memprof_extend_path(context, node, MEMPROF_KEY_TAIL_MARKS, marks)
                           : node;
}

MEMPROF_INLINE struct memprof_cct_node *
memprof_extend_by_frame(struct memprof_context *context, struct memprof_cct_node *parent,
                        const struct memprof_listed_frame *frame)
{
    struct memprof_cct_node *node =
        memprof_hash_find(&context->nodes, (uintptr_t)parent, frame->site);
    if (unlikely(!node))
        node = memprof_extend_path(context, parent, MEMPROF_KEY_SITE, frame->site);
    return memprof_after_tail_calls(context, node, frame->marks);
}

/* In a forked child, whose paths start afresh. */
void memprof_forget_paths_in_records(void);

/* The probed frames, then what else belongs to the moment: origin and tags. A record keeps the path
   of the frames outside it, so the cost does not depend on the depth. */
struct memprof_cct_node *memprof_path_here(struct memprof_context *context,
                                           struct memprof_caller caller);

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

/* The path cache leads from the records up to the first that has a path straight to the system
   heap's totals. They are known by a 64-bit hash, and only those that a walk has believed are
   entered. The hash takes in how much stack they span, so frames without probes among them or
   below them change it. These two values are never entered. */
enum {
    MEMPROF_NO_RECORDS = 1,
    MEMPROF_NO_HASH /* a link needs a closer look, or there are tags */
};

MEMPROF_INLINE uint64_t memprof_hash_with_span(uint64_t hash, uint32_t value, uintptr_t span)
{
    return (hash + span + ((uint64_t)value << 32)) * MEMPROF_GOLDEN;
}

MEMPROF_INLINE uint64_t memprof_hash_records(const struct memprof_context *context,
                                             uintptr_t stack_pointer)
{
    if (unlikely(context->tag_depth))
        return MEMPROF_NO_HASH;
    uintptr_t link = MEMPROF_ABI(thread).top, inner = stack_pointer,
              last = memprof_last_safe_record(context, stack_pointer);
    for (uint64_t hash = 0;;) {
        uintptr_t address = link & ~(uintptr_t)MEMPROF_LINK_EXTERNAL;
        if (unlikely(address <= inner || address > last || memprof_is_cell(link))) {
            /* Marks make a link look too high. */
            hash = memprof_hash_with_span(hash, memprof_link_marks(link), inner - stack_pointer);
            address = memprof_without_marks(address);
            if (!address)
                return inner == stack_pointer ? MEMPROF_NO_RECORDS : hash;
            if (address <= inner || address > last)
                return MEMPROF_NO_HASH;
        }
        const struct memprof_frame_record *record = (const struct memprof_frame_record *)address;
        uint32_t site = record->site;
        hash = (hash + memprof_site_identity(record, site)) * MEMPROF_GOLDEN;
        if (site & MEMPROF_RECORD_HAS_PATH)
            return memprof_hash_with_span(hash, record->path, address - stack_pointer);
        link = record->link;
        inner = address;
    }
}

MEMPROF_INLINE struct memprof_path_cache_entry *
memprof_path_cache_entry_for(struct memprof_context *context, uint64_t hash)
{
    return &context->path_cache[hash >> (64 - MEMPROF_PATH_CACHE_BITS)];
}

/* The path here in the heap with this index, by way of the same cache. */
struct memprof_cct_node *memprof_path_in_heap(struct memprof_context *context,
                                              struct memprof_caller caller, uint32_t heap);

MEMPROF_INLINE bool memprof_path_cache_find(struct memprof_context *context, uint64_t hash,
                                            uint32_t *totals_number)
{
    const struct memprof_path_cache_entry *cached = memprof_path_cache_entry_for(context, hash);
    *totals_number = cached->number;
    return likely(cached->hash == hash);
}

/* The key of the layout that the gap inside the records with HASH had last. */
MEMPROF_INLINE uint64_t memprof_layout_key(struct memprof_caller caller, uint64_t hash)
{
    return memprof_hash_return_address(hash + memprof_unloads, caller.address);
}

/* The same as _find for a call from a library, without unwinding. */
MEMPROF_INLINE bool memprof_path_cache_find_by_layout(struct memprof_context *context,
                                                      struct memprof_caller caller, uint64_t hash,
                                                      uint32_t *totals_number)
{
    uint64_t key = memprof_layout_key(caller, hash);
    const struct memprof_path_cache_entry *guess = memprof_path_cache_entry_for(context, key);
    return guess->hash == key &&
           memprof_path_cache_find(context,
                                   memprof_hash_by_layout(key, guess->layout, caller.stack_pointer),
                                   totals_number);
}

/* If set, the next _fill calls it first: no update is then half done in that context. */
extern void (*memprof_between_updates)(struct memprof_context *context) MEMPROF_HIDDEN;

/* The totals of the path here, whose records have HASH, or null if there is no room. WALKS asks for
   the long way, which marks the records, even if a hash of the whole path knows the answer. */
struct memprof_totals *memprof_path_cache_fill(struct memprof_context *context,
                                               struct memprof_caller caller, uint64_t hash,
                                               bool walks);

/* This context's share of a path that another context numbered. */
struct memprof_totals *memprof_share_of(struct memprof_context *context, uint32_t path);

/* See capture/storage.h. */
void memprof_paths_grow_ahead(void);

#endif
