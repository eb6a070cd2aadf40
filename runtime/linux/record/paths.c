/* SPDX-License-Identifier: 0BSD */
#include "record/paths.h"

#include "containers/directory.h"
#include "thread/stack_saving.h"

/* A node's kind shares a word with its parent's address. Sites have 0 there. */
enum { SHARE_KIND = 15 };
_Static_assert(MEMPROF_KEY_SITE == 1 && (int)MEMPROF_KEY_UNWOUND < SHARE_KIND, "kinds fit");

static struct memprof_table paths = {
    .kind = MEMPROF_PATHS, .capacity = 1 << 30, .used = sizeof(struct memprof_path)};
struct memprof_table memprof_totals_table = {
    .kind = MEMPROF_TOTALS, .capacity = 1U << 31, .continues_after_fork = true};

/* The nodes that records name. */
static struct memprof_directory numbered;
static _Atomic uint32_t numbers_given;
static uint32_t first_valid_number;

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
    return kind == MEMPROF_KEY_RETURN || kind == MEMPROF_KEY_FUNCTION ||
           kind == MEMPROF_KEY_ORIGIN || kind == MEMPROF_KEY_UNWOUND;
}

/* The unwinder has looked for the modules of the addresses that it met, without the loader's lock.
 */
static struct memprof_frame_key address_key(uintptr_t address, enum memprof_key_kind kind)
{
    return kind == MEMPROF_KEY_UNWOUND || kind == MEMPROF_KEY_ORIGIN
               ? memprof_known_address_key(address, kind)
               : memprof_address_key(address, kind);
}

struct memprof_cct_node *memprof_extend_path(struct memprof_context *context,
                                             struct memprof_cct_node *parent,
                                             enum memprof_key_kind kind, uintptr_t key)
{
    struct memprof_frame_key frame_key = {(uint32_t)key, 0, (uint16_t)kind};
    struct memprof_link link = {(uintptr_t)parent + kind - 1, key, NULL};
    /* Once a library has gone, one address can mean two places. */
    if (is_address(kind) && memprof_unloads > 0) {
        frame_key = address_key(key, kind);
        link.second = frame_key.key ^ (uintptr_t)frame_key.module << (8 * sizeof key - 8);
    }
    struct memprof_cct_node *node = memprof_hash_find(&context->nodes, link.first, link.second);
    if (node)
        return node;
    if (is_address(kind))
        frame_key = address_key(key, kind);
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

void memprof_forget_paths_in_records(void)
{
    first_valid_number = numbers_given + 1;
}

/* The root's number is 0. */
static struct memprof_cct_node *path_in(const struct memprof_frame_record *record)
{
    if (!(record->site & MEMPROF_RECORD_HAS_PATH))
        return NULL;
    if (record->path == 0)
        return &memprof_running_context->root;
    return record->path >= first_valid_number ? memprof_directory_get(&numbered, record->path)
                                              : NULL;
}

static bool has_path(const struct memprof_frame_record *record)
{
    return path_in(record);
}

static bool give_number(struct memprof_cct_node *node)
{
    if (node->path == 0 || node->number != 0)
        return true;
    uint32_t number = ++numbers_given;
    if (memprof_directory_set(&numbered, number, node))
        node->number = number;
    return node->number != 0;
}

static void leave_path_in(struct memprof_frame_record *record, struct memprof_cct_node *node)
{
    if (!give_number(node))
        return;
    record->path = node->number;
    memprof_keep_order();
    record->site |= MEMPROF_RECORD_HAS_PATH;
}

/* Lists the frames that no record has the path of. Returns the path outside them. */
static struct memprof_cct_node *list_new_frames(struct memprof_context *context,
                                                struct memprof_caller caller)
{
    struct memprof_walk *walk = &context->path_walk;
    memprof_on_own_stack(context, caller.stack_pointer);
    memprof_walk_begin(walk, context, MEMPROF_ABI(thread).top, caller.stack_pointer);
    if (!memprof_walk_list(walk, context, &context->frames, has_path))
        memprof_lose(MEMPROF_LOST_PATHS);
    context->has_strays |= walk->met_stray;
    context->frames.is_broken = false;
    if (context->frames.up_to_last_gap > 0 || context->frames.count == 0)
        memprof_list_gaps(&context->frames, context,
                          &(struct memprof_position){caller.address,
                                                     caller.stack_pointer + MEMPROF_BELOW_CALLER,
                                                     .state = MEMPROF_CALLS_RUNTIME});
    struct memprof_cct_node *known =
        context->frames.count > 0 && walk->record ? path_in(walk->record) : NULL;
    return known
               ? known
               : memprof_after_tail_calls(context, &context->root, context->frames.outermost_marks);
}

/* Adds the outermost COUNT of the unwound frames that are LEFT. */
static struct memprof_cct_node *through_gap(struct memprof_context *context,
                                            struct memprof_cct_node *node, size_t left,
                                            size_t count)
{
    while (count-- > 0)
        node = memprof_extend_path(context, node, MEMPROF_KEY_UNWOUND,
                                   context->frames.unwound[--left]);
    return node;
}

static struct memprof_cct_node *resolve_new_frames(struct memprof_context *context,
                                                   struct memprof_cct_node *node)
{
    size_t unwound = context->frames.unwound_count;
    if (context->frames.count == 0)
        return through_gap(context, &context->root, unwound, unwound);
    for (size_t i = context->frames.count; i-- > 0;) {
        const struct memprof_listed_frame *frame = &context->frames.frames[i];
        if (frame->record)
            leave_path_in(frame->record, node);
        node = memprof_extend_by_frame(context, node, frame);
        if (unlikely(frame->unwound_inside)) {
            node = through_gap(context, node, unwound, frame->unwound_inside);
            unwound -= frame->unwound_inside;
        }
    }
    return node;
}

static struct memprof_cct_node *finish_path(struct memprof_context *context,
                                            struct memprof_cct_node *node, uintptr_t address)
{
    if (node == &context->root && address)
        node = memprof_extend_path(context, node, MEMPROF_KEY_ORIGIN, address);
    if (context->tag_depth > MEMPROF_MOST_TAGS)
        memprof_lose(MEMPROF_LOST_PATHS);
    for (size_t i = 0; i < context->tag_depth && i < MEMPROF_MOST_TAGS; i++)
        node = memprof_extend_path(context, node, MEMPROF_KEY_TAG, context->tags[i]);
    return node;
}

struct memprof_cct_node *memprof_path_here(struct memprof_context *context,
                                           struct memprof_caller caller)
{
    bool is_saved = memprof_stack_save(context);
    struct memprof_cct_node *known = list_new_frames(context, caller);
    struct memprof_cct_node *node =
        finish_path(context, resolve_new_frames(context, known), caller.address);
    if (is_saved)
        memprof_stack_restore(context);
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

/* Whether the latest walk went the way of memprof_hash_records. */
static bool are_new_frames_as_hashed(const struct memprof_context *context)
{
    const struct memprof_walk *walk = &context->path_walk;
    return context->frames.count > 0 && walk->is_straight &&
           (has_path(walk->record) || !memprof_link_address(walk->link));
}

/* The records' HASH, with the frames without probes inside them; or 0. */
static uint64_t key_with_gap(const struct memprof_context *context, struct memprof_caller caller,
                             uint64_t hash)
{
    return memprof_hash_gap(context, caller.address, caller.stack_pointer + MEMPROF_BELOW_CALLER,
                            hash + memprof_unloads);
}

/* Whether that key tells all that the latest walk found. It knows no gap between records. */
static bool is_gap_as_hashed(const struct memprof_context *context)
{
    const struct memprof_frame_list *list = &context->frames;
    return list->count == 0 ? !memprof_link_address(MEMPROF_ABI(thread).top)
                            : are_new_frames_as_hashed(context) &&
                                  list->unwound_count == list->frames->unwound_inside;
}

static bool has_gap(const struct memprof_context *context)
{
    const struct memprof_frame_list *list = &context->frames;
    return list->unwound_count > 0 || list->count == 0 || list->is_broken;
}

struct memprof_cct_node *memprof_path_in_heap(struct memprof_context *context,
                                              struct memprof_caller caller, uint32_t heap)
{
    /* A hit marks no record, so a long key would stay long. */
    enum { HITS_BETWEEN_WALKS = 512 };
    uint64_t hash = memprof_hash_records(context, caller.stack_pointer);
    bool has_key = hash != MEMPROF_NO_HASH;
    uint64_t key = hash = (hash + heap + 1) * MEMPROF_GOLDEN;
    if (unlikely(has_key && memprof_path_cache_entry_for(context, key)->hash != key))
        key = key_with_gap(context, caller, hash);
    const struct memprof_path_cache_entry *cached = memprof_path_cache_entry_for(context, key);
    if (likely(has_key && key && cached->hash == key &&
               ++context->path_hits % HITS_BETWEEN_WALKS != 0))
        return memprof_directory_get(&numbered, cached->number);
    struct memprof_cct_node *node = memprof_path_here(context, caller);
    if (heap != 0)
        node = memprof_extend_path(context, node, MEMPROF_KEY_HEAP, heap);
    if (!has_key || !is_gap_as_hashed(context) || node->path == 0 || !give_number(node))
        return node;
    key = has_gap(context) ? key_with_gap(context, caller, hash) : hash;
    if (key)
        *memprof_path_cache_entry_for(context, key) =
            (struct memprof_path_cache_entry){key, .number = node->number};
    return node;
}

/* A larger table starts empty. */
static void grow_whole_path_cache(struct memprof_context *context)
{
    size_t count = context->whole_path_cache_size;
    if (!HASHES_WHOLE_PATHS || context->nodes.count <= count + (1 << MEMPROF_PATH_CACHE_BITS))
        return;
    count = count ? 4 * count : 2 << MEMPROF_PATH_CACHE_BITS;
    struct memprof_path_cache_entry *larger =
        memprof_arena_take(&context->arena, count * sizeof *larger);
    if (larger) {
        context->whole_path_cache = larger;
        context->whole_path_cache_size = count;
    }
}

/* Null while the context has few paths. */
MEMPROF_INLINE struct memprof_path_cache_entry *whole_path_entry(struct memprof_context *context,
                                                                 uint64_t hash)
{
    size_t count = context->whole_path_cache_size;
    return count ? &context->whole_path_cache[hash & (count - 1)] : NULL;
}

static uint64_t hash_whole_path(const struct memprof_cct_node *known,
                                const struct memprof_frame_list *list)
{
    uint64_t hash = known->hash;
    for (size_t i = list->count; i-- > 0;) {
        hash = extend_hash(hash, list->frames[i].site);
        if (list->frames[i].marks)
            hash = extend_hash(hash, list->frames[i].marks);
    }
    return hash;
}

/* What the fast path misses is looked up again, by a key that needs no walk of the records. Such an
   entry has the frames of its gap, or this if that has no layout. */
#define NO_LAYOUT UINT32_MAX

static uint64_t second_key(const struct memprof_context *context, struct memprof_caller caller,
                           uint64_t hash)
{
    uint64_t key = key_with_gap(context, caller, hash);
    return key ? key : hash ^ hash >> 32;
}

MEMPROF_INLINE struct memprof_path_cache_entry *second_entry(struct memprof_context *context,
                                                             uint64_t key)
{
    struct memprof_path_cache_entry *entry = whole_path_entry(context, key);
    return entry ? entry : memprof_path_cache_entry_for(context, key);
}

/* Lets the fast path find what a second ENTRY has. False if its gap has no layout. */
static bool promote(struct memprof_context *context, struct memprof_caller caller, uint64_t hash,
                    struct memprof_path_cache_entry entry)
{
    if (entry.gap_frames > 0) {
        uint64_t layout = memprof_gap_layout(caller, entry.gap_frames),
                 key = memprof_layout_key(caller, hash);
        if (!layout)
            return false;
        *memprof_path_cache_entry_for(context, key) =
            (struct memprof_path_cache_entry){key, .layout = layout};
        hash = memprof_hash_by_layout(key, layout, caller.stack_pointer);
    }
    entry.hash = hash;
    *memprof_path_cache_entry_for(context, hash) = entry;
    return true;
}

static struct memprof_totals *fill_with_gap(struct memprof_context *context,
                                            struct memprof_caller caller,
                                            struct memprof_cct_node *known, uint64_t hash)
{
    const struct memprof_frame_list *list = &context->frames;
    bool is_as_hashed = is_gap_as_hashed(context);
    struct memprof_totals *totals = memprof_totals_of(
        context, finish_path(context, resolve_new_frames(context, known), caller.address));
    uint64_t key = totals && is_as_hashed ? key_with_gap(context, caller, hash) : 0;
    if (!key)
        return totals;
    struct memprof_path_cache_entry entry = {key, .number = memprof_totals_number(totals),
                                             .gap_frames = (uint32_t)list->unwound_count};
    if (list->count == 0 || list->is_broken || !promote(context, caller, hash, entry))
        entry.gap_frames = NO_LAYOUT;
    *second_entry(context, key) = entry;
    return totals;
}

static MEMPROF_NOINLINE struct memprof_totals *walk_and_fill(struct memprof_context *context,
                                                             struct memprof_caller caller,
                                                             uint64_t hash, bool walks)
{
    /* A hit marks no record, so a long key would stay long. */
    enum { LONGEST = 24 };
    if (hash == MEMPROF_NO_HASH)
        return memprof_totals_of(context, memprof_path_here(context, caller));
    grow_whole_path_cache(context);
    struct memprof_cct_node *known = list_new_frames(context, caller);
    if (unlikely(has_gap(context)))
        return fill_with_gap(context, caller, known, hash);
    size_t count = context->frames.count;
    bool was_believed = are_new_frames_as_hashed(context);
    uint64_t whole = hash_whole_path(known, &context->frames);
    struct memprof_path_cache_entry *cached =
        was_believed ? whole_path_entry(context, whole) : NULL;
    uint32_t number;
    if (cached && cached->hash == whole && !walks && count <= LONGEST) {
        number = cached->number;
    } else {
        struct memprof_totals *totals = memprof_totals_of(
            context, finish_path(context, resolve_new_frames(context, known), caller.address));
        if (!totals || !was_believed)
            return totals;
        number = memprof_totals_number(totals);
        if (cached)
            *cached = (struct memprof_path_cache_entry){whole, .number = number};
    }
    struct memprof_path_cache_entry entry = {hash, .number = number};
    *memprof_path_cache_entry_for(context, hash) = entry;
    if (cached) {
        entry.hash = second_key(context, caller, hash);
        *second_entry(context, entry.hash) = entry;
    }
    return memprof_numbered_totals(number);
}

void (*memprof_between_updates)(struct memprof_context *context);

struct memprof_totals *memprof_path_cache_fill(struct memprof_context *context,
                                               struct memprof_caller caller, uint64_t hash,
                                               bool walks)
{
    if (unlikely(memprof_between_updates))
        memprof_between_updates(context);
    if (hash == MEMPROF_NO_HASH || (walks && hash != MEMPROF_NO_RECORDS))
        return walk_and_fill(context, caller, hash, walks);
    uint64_t key = second_key(context, caller, hash);
    struct memprof_path_cache_entry entry = *second_entry(context, key);
    if (entry.hash != key)
        return walk_and_fill(context, caller, hash, walks);
    if (entry.gap_frames != NO_LAYOUT)
        promote(context, caller, hash, entry);
    return memprof_numbered_totals(entry.number);
}

void memprof_paths_grow_ahead(void)
{
    memprof_table_grow_ahead(&paths);
    memprof_table_grow_ahead(&memprof_totals_table);
}
