/* SPDX-License-Identifier: 0BSD */
#include "paths.h"

#include "blocks.h"
#include "modules.h"

/* A node's kind shares a word with its parent's address. Sites have 0 there. */
enum { SHARE_KIND = 15 };
_Static_assert(MEMPROF_STEP_SITE == 1 && (int)MEMPROF_STEP_DOUBLE_FREE <= SHARE_KIND, "kinds fit");

static struct memprof_table paths = {
    .kind = MEMPROF_PATHS, .capacity = 1 << 30, .used = sizeof(struct memprof_path)};
struct memprof_table memprof_totals_table = {.kind = MEMPROF_TOTALS, .capacity = 1U << 31};

static struct memprof_node *add_node(struct memprof_strand *strand, struct memprof_link key,
                                     uint32_t path)
{
    struct memprof_node *node = memprof_arena_take(&strand->arena, sizeof *node);
    if (!node)
        return NULL;
    *node = (struct memprof_node){.link = key, .path = path};
    return memprof_hash_insert(&strand->nodes, &strand->arena, &node->link) ? node : NULL;
}

/* With short pointers, the leak check would take some hashes for blocks' addresses. */
enum { HASHES_WHOLE_PATHS = sizeof(void *) >= sizeof(uint64_t) };

static uint64_t extend_hash(uint64_t hash, uintptr_t key)
{
    if (!HASHES_WHOLE_PATHS)
        return 0;
    hash = (hash ^ key) * MEMPROF_GOLDEN;
    return hash ^ hash >> 32;
}

static bool is_address(enum memprof_step_kind kind)
{
    return kind == MEMPROF_STEP_RETURN || kind == MEMPROF_STEP_FUNCTION ||
           kind == MEMPROF_STEP_ORIGIN;
}

struct memprof_node *memprof_step(struct memprof_strand *strand, struct memprof_node *parent,
                                  enum memprof_step_kind kind, uintptr_t key)
{
    struct memprof_step step = {(uint32_t)key, 0, (uint16_t)kind};
    struct memprof_link link = {(uintptr_t)parent + kind - 1, key, NULL};
    /* Once a library has gone, one address can mean two places. */
    if (is_address(kind) && memprof_unloads > 0) {
        step = memprof_address_step(key, kind);
        link.second = step.key ^ (uintptr_t)step.module << (8 * sizeof key - 8);
    }
    struct memprof_node *node = memprof_hash_find(&strand->nodes, link.first, link.second);
    if (node)
        return node;
    if (kind == MEMPROF_STEP_SITE)
        step.key = memprof_site_offset(strand, key);
    if (is_address(kind))
        step = memprof_address_step(key, kind);
    struct memprof_path *path = memprof_table_append(&paths, sizeof *path);
    if (path) {
        *path = (struct memprof_path){parent->path, step};
        node = add_node(strand, link, (uint32_t)(path - (struct memprof_path *)paths.base));
    }
    if (!node) {
        memprof_lose(MEMPROF_LOST_PATHS);
        return parent;
    }
    node->hash = extend_hash(parent->hash, link.second);
    return node;
}

struct memprof_node *memprof_finish_path(struct memprof_strand *strand, struct memprof_node *frames,
                                         uintptr_t address)
{
    struct memprof_node *node = frames;
    if (node == &strand->root && address)
        node = memprof_step(strand, node, MEMPROF_STEP_ORIGIN, address);
    strand->overflowed &= strand->probes->top == strand->probes->end;
    if (strand->overflowed)
        node = memprof_step(strand, node, MEMPROF_STEP_CUT, 0);
    if (strand->overflowed || strand->tag_depth > MEMPROF_MOST_TAGS)
        memprof_lose(MEMPROF_LOST_PATHS);
    for (size_t i = 0; i < strand->tag_depth && i < MEMPROF_MOST_TAGS; i++)
        node = memprof_step(strand, node, MEMPROF_STEP_TAG, strand->tags[i]);
    return node;
}

struct memprof_totals *memprof_new_totals(struct memprof_strand *strand, struct memprof_node *node)
{
    struct memprof_totals *totals = memprof_table_append(&memprof_totals_table, sizeof *totals);
    if (totals && memprof_totals_number(totals) >= MEMPROF_BLOCK_NUMBERS)
        totals = NULL;
    if (totals) {
        totals->path = node->path;
        totals->context = strand->index;
    }
    return node->totals = totals;
}

struct memprof_totals *memprof_share_of(struct memprof_strand *strand, uint32_t path)
{
    struct memprof_link key = {SHARE_KIND, path, NULL};
    struct memprof_node *node = memprof_hash_find(&strand->nodes, key.first, key.second);
    if (!node)
        node = add_node(strand, key, path);
    return node ? memprof_totals_of(strand, node) : NULL;
}

/* Whether the sites alone settle the path. */
static bool are_in_order(const struct memprof_slot *known, const struct memprof_slot *top,
                         uintptr_t stack_pointer)
{
    while (known < top && known->stack_pointer >= known[1].stack_pointer)
        known++;
    return known == top && top->stack_pointer >= stack_pointer;
}

/* Null while the strand has few paths. A larger table starts empty. */
static struct memprof_shortcut *far_shortcut_for(struct memprof_strand *strand, uint64_t hash)
{
    size_t count = strand->far_shortcut_count;
    if (unlikely(HASHES_WHOLE_PATHS &&
                 strand->nodes.count > count + (1 << MEMPROF_SHORTCUT_BITS))) {
        count = count ? 4 * count : 2 << MEMPROF_SHORTCUT_BITS;
        struct memprof_shortcut *larger =
            memprof_arena_take(&strand->arena, count * sizeof *larger);
        if (!larger)
            return NULL;
        strand->far_shortcuts = larger;
        strand->far_shortcut_count = count;
    }
    return count ? &strand->far_shortcuts[hash & (count - 1)] : NULL;
}

static uint64_t hash_whole_path(const struct memprof_slot *known, const struct memprof_slot *top)
{
    uint64_t hash = ((const struct memprof_node *)known->path)->hash;
    while (known++ < top)
        hash = extend_hash(hash, known->site & ~(uintptr_t)MEMPROF_SITE_FLAGS);
    return hash;
}

struct memprof_totals *memprof_make_shortcut(struct memprof_strand *strand,
                                             struct memprof_caller caller, bool walks)
{
    /* Taking a shortcut marks no slot, so a long one would stay long. */
    enum { LONGEST = 24 };
    const struct memprof_slot *top = strand->probes->top - 1, *known = top;
    uint64_t hash = memprof_hash_slots(strand, &known);
    if (top < memprof_first_slot(strand) || top - known > LONGEST || strand->tag_depth > 0 ||
        top + 1 >= strand->probes->end || !are_in_order(known, top, caller.stack_pointer))
        return memprof_totals_of(strand, memprof_path_here(strand, caller));

    uint64_t whole = hash_whole_path(known, top);
    struct memprof_shortcut *far = far_shortcut_for(strand, whole);
    uint32_t number;
    if (far && far->hash == whole && !walks) {
        number = far->totals;
    } else {
        struct memprof_node *node = memprof_path_here(strand, caller);
        struct memprof_totals *totals = memprof_totals_of(strand, node);
        if (!totals || (uintptr_t)node != top->path || node == &strand->root)
            return totals;
        number = memprof_totals_number(totals);
        if (far)
            *far = (struct memprof_shortcut){whole, number};
    }
    *memprof_shortcut_for(strand, hash) = (struct memprof_shortcut){hash, number};
    return memprof_numbered_totals(number);
}
