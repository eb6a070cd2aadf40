/* SPDX-License-Identifier: 0BSD */
#include "record/paths.h"

#include "record/modules.h"

/* A node's kind shares a word with its parent's address. Sites have 0 there. */
enum { SHARE_KIND = 15 };
_Static_assert(MEMPROF_KEY_SITE == 1 && (int)MEMPROF_KEY_TAIL_MARKS < SHARE_KIND, "kinds fit");

static struct memprof_table paths = {
    .kind = MEMPROF_PATHS, .capacity = 1 << 30, .used = sizeof(struct memprof_path)};
struct memprof_table memprof_totals_table = {
    .kind = MEMPROF_TOTALS, .capacity = 1U << 31, .continues_after_fork = true};

static struct memprof_cct_node *add_node(struct memprof_context *context, struct memprof_link key,
                                         uint32_t path)
{
    struct memprof_cct_node *node = memprof_arena_take(&context->arena, sizeof *node);
    if (!node)
        return NULL;
    *node = (struct memprof_cct_node){.link = key, .path = path};
    return memprof_hash_insert(&context->nodes, &context->arena, &node->link) ? node : NULL;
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

static bool is_address(enum memprof_key_kind kind)
{
    return kind == MEMPROF_KEY_RETURN || kind == MEMPROF_KEY_FUNCTION || kind == MEMPROF_KEY_ORIGIN;
}

struct memprof_cct_node *memprof_extend_path(struct memprof_context *context,
                                             struct memprof_cct_node *parent,
                                             enum memprof_key_kind kind, uintptr_t key)
{
    struct memprof_frame_key frame_key = {(uint32_t)key, 0, (uint16_t)kind};
    struct memprof_link link = {(uintptr_t)parent + kind - 1, key, NULL};
    /* Once a library has gone, one address can mean two places. */
    if (is_address(kind) && memprof_unloads > 0) {
        frame_key = memprof_address_key(key, kind);
        link.second = frame_key.key ^ (uintptr_t)frame_key.module << (8 * sizeof key - 8);
    }
    struct memprof_cct_node *node = memprof_hash_find(&context->nodes, link.first, link.second);
    if (node)
        return node;
    if (kind == MEMPROF_KEY_SITE)
        frame_key.key = memprof_site_offset(context, key);
    if (is_address(kind))
        frame_key = memprof_address_key(key, kind);
    struct memprof_path *path = memprof_table_append(&paths, sizeof *path);
    if (path) {
        *path = (struct memprof_path){parent->path, frame_key};
        node = add_node(context, link, (uint32_t)(path - (struct memprof_path *)paths.base));
    }
    if (!node) {
        memprof_lose(MEMPROF_LOST_PATHS);
        return parent;
    }
    node->hash = extend_hash(parent->hash, link.second);
    return node;
}

struct memprof_cct_node *memprof_finish_path(struct memprof_context *context,
                                             struct memprof_cct_node *frames, uintptr_t address)
{
    struct memprof_cct_node *node = frames;
    if (node == &context->root && address)
        node = memprof_extend_path(context, node, MEMPROF_KEY_ORIGIN, address);
    context->overflowed &= context->probes->top == context->probes->end;
    if (context->overflowed)
        node = memprof_extend_path(context, node, MEMPROF_KEY_CUT, 0);
    if (context->overflowed || context->tag_depth > MEMPROF_MOST_TAGS)
        memprof_lose(MEMPROF_LOST_PATHS);
    for (size_t i = 0; i < context->tag_depth && i < MEMPROF_MOST_TAGS; i++)
        node = memprof_extend_path(context, node, MEMPROF_KEY_TAG, context->tags[i]);
    return node;
}

struct memprof_totals *memprof_new_totals(struct memprof_context *context,
                                          struct memprof_cct_node *node)
{
    struct memprof_totals *totals = memprof_table_append(&memprof_totals_table, sizeof *totals);
    if (totals && memprof_totals_number(totals) >= MEMPROF_MOST_TOTALS)
        totals = NULL;
    if (totals) {
        totals->path = node->path;
        totals->context = context->index;
    }
    return node->totals = totals;
}

struct memprof_totals *memprof_share_of(struct memprof_context *context, uint32_t path)
{
    struct memprof_link key = {SHARE_KIND, path, NULL};
    struct memprof_cct_node *node = memprof_hash_find(&context->nodes, key.first, key.second);
    if (!node)
        node = add_node(context, key, path);
    return node ? memprof_totals_of(context, node) : NULL;
}

/* Whether the sites alone settle the path. */
static bool are_in_order(const struct memprof_slot *known, const struct memprof_slot *top,
                         uintptr_t stack_pointer)
{
    while (known < top && known->stack_pointer >= known[1].stack_pointer)
        known++;
    return known == top && top->stack_pointer >= stack_pointer;
}

/* Null while the context has few paths. A larger table starts empty. */
static struct memprof_path_cache_entry *whole_path_entry(struct memprof_context *context,
                                                         uint64_t hash)
{
    size_t count = context->whole_path_cache_size;
    if (unlikely(HASHES_WHOLE_PATHS &&
                 context->nodes.count > count + (1 << MEMPROF_PATH_CACHE_BITS))) {
        count = count ? 4 * count : 2 << MEMPROF_PATH_CACHE_BITS;
        struct memprof_path_cache_entry *larger =
            memprof_arena_take(&context->arena, count * sizeof *larger);
        if (!larger)
            return NULL;
        context->whole_path_cache = larger;
        context->whole_path_cache_size = count;
    }
    return count ? &context->whole_path_cache[hash & (count - 1)] : NULL;
}

static uint64_t hash_whole_path(const struct memprof_slot *known, const struct memprof_slot *top)
{
    uint64_t hash = ((const struct memprof_cct_node *)known->path)->hash;
    for (;; hash = extend_hash(hash, memprof_bare_site(known->site))) {
        if (memprof_tail_marks(known))
            hash = extend_hash(hash, memprof_tail_marks(known));
        if (known++ == top)
            return hash;
    }
}

void (*memprof_between_updates)(struct memprof_context *context);

struct memprof_totals *memprof_path_cache_fill(struct memprof_context *context,
                                               struct memprof_caller caller, bool walks)
{
    /* A hit marks no slot, so a long key would stay long. */
    enum { LONGEST = 24 };
    if (unlikely(memprof_between_updates))
        memprof_between_updates(context);
    const struct memprof_slot *top = context->probes->top - 1, *known = top;
    uint64_t hash = memprof_hash_slots(context, &known);
    if (top < memprof_first_slot(context) || top - known > LONGEST || context->tag_depth > 0 ||
        top + 1 >= context->probes->end || !are_in_order(known, top, caller.stack_pointer))
        return memprof_totals_of(context, memprof_path_here(context, caller));

    uint64_t whole = hash_whole_path(known, top);
    struct memprof_path_cache_entry *cached = whole_path_entry(context, whole);
    uint32_t number;
    if (cached && cached->hash == whole && !walks) {
        number = cached->totals;
    } else {
        struct memprof_cct_node *node = memprof_path_here(context, caller);
        struct memprof_totals *totals = memprof_totals_of(context, node);
        if (!totals || node != memprof_past_tail_calls(context, top) || node == &context->root)
            return totals;
        number = memprof_totals_number(totals);
        if (cached)
            *cached = (struct memprof_path_cache_entry){whole, number};
    }
    *memprof_path_cache_entry_for(context, hash) = (struct memprof_path_cache_entry){hash, number};
    return memprof_numbered_totals(number);
}

void memprof_paths_grow_ahead(void)
{
    memprof_table_grow_ahead(&paths);
    memprof_table_grow_ahead(&memprof_totals_table);
}
