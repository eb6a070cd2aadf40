/* SPDX-License-Identifier: 0BSD */
#include "sample/samples.h"

#include "record/modules.h"
#include "record/paths.h"

/* These keep the capture from growing with the length of the run. */
enum { FOLD_FROM_STEPS = 1 << 16, MOST_STEPS = 1 << 18, MOST_SAMPLES = 1 << 17 };

struct place {
    struct memprof_link link; /* an owner, plus 1 if the module is unknown; an address */
    struct memprof_sample *sample;
    struct place *next_unsettled;
};

static struct memprof_table table = {.kind = MEMPROF_SAMPLES, .capacity = 64 << 20};
static struct memprof_sampling *sampling;
/* Runs nothing: it only holds the nodes of sampled paths. */
static struct memprof_context keeper;
static struct memprof_hash places;
static _Atomic(struct place *) unsettled;

static void forget_samples(void)
{
    sampling = NULL;
    unsettled = NULL;
    memprof_hash_clear(&keeper.nodes);
    memprof_hash_clear(&places);
}

bool memprof_samples_open(uint32_t flags)
{
    /* A forked child finds the table empty. */
    if (table.used == 0)
        forget_samples();
    if (!sampling && (sampling = memprof_table_append(&table, sizeof *sampling)))
        sampling->rate = MEMPROF_CLOCK_RATE;
    if (sampling)
        sampling->flags |= flags;
    return sampling;
}

static bool has_recurred(uint32_t site, uint32_t walk)
{
    enum { REMEMBERED = 2048 };
    static struct visit {
        uint32_t site, walk;
    } visits[REMEMBERED];
    struct visit *visit = &visits[memprof_hash_words(site, 0) % REMEMBERED];
    bool recurred = visit->site == site && visit->walk == walk;
    *visit = (struct visit){site, walk};
    return recurred;
}

/* Null if the frame key is new and there is no room for it. */
static struct memprof_cct_node *extend_path(struct memprof_cct_node *node,
                                            enum memprof_key_kind kind, uintptr_t key)
{
    if (keeper.nodes.count < MOST_STEPS)
        return memprof_extend_path(&keeper, node, kind, key);
    return memprof_hash_find(&keeper.nodes, (uintptr_t)node + kind - 1, key);
}

static struct memprof_cct_node *after_tail_calls(struct memprof_cct_node *node, uint16_t marks)
{
    return node && marks ? extend_path(node, MEMPROF_KEY_TAIL_MARKS, marks) : node;
}

/* Adds the functions that handlers interrupted while the top was ADDRESS_ON_TOP. Such a
   function has no record if it has made no call. */
static struct memprof_cct_node *past_interrupted(struct memprof_cct_node *node,
                                                 const struct memprof_context *context,
                                                 uintptr_t address_on_top)
{
    /* The reader looks two bytes back from a return address. */
    enum { AS_RETURN_ADDRESS = 2 };
    for (unsigned level = 1; node && level <= context->counters.level; level++) {
        struct memprof_interruption at = context->counters.interruptions[level];
        uintptr_t address = at.address + AS_RETURN_ADDRESS;
        if (memprof_link_address(at.top) == address_on_top && at.address &&
            memprof_known_address_key(address, MEMPROF_KEY_RETURN).key)
            node = extend_path(node, MEMPROF_KEY_RETURN, address);
    }
    return node;
}

size_t memprof_sample_depth(void)
{
    return keeper.frames.count + keeper.frames.unwound_count;
}

/* Adds the outermost COUNT of the unwound frames that are LEFT. WALK is 0 unless it folds. */
static struct memprof_cct_node *through_gap(struct memprof_cct_node *node, size_t *left,
                                            size_t count, uint32_t walk)
{
    for (; node && count > 0; count--) {
        uintptr_t address = keeper.frames.unwound[--*left];
        if (walk && has_recurred((uint32_t)address, walk) && *left > 0)
            sampling->flags |= MEMPROF_SAMPLES_FOLDED;
        else
            node = extend_path(node, MEMPROF_KEY_UNWOUND, address);
    }
    return node;
}

/* Recursion makes paths without end. Once there are many, a site stands only
   once in a path, which leaves each function's self and total time as it is. */
static struct memprof_cct_node *path_of(const struct memprof_context *context,
                                        struct memprof_position position)
{
    static uint32_t walks;
    const struct memprof_frame_list *list = &keeper.frames;
    /* Under an emulator, the kernel gives a sleeper's stack pointer in the emulator. */
    if (context != memprof_running_context && !memprof_stack_holds(context, position.stack_pointer))
        position.stack_pointer = 0;
    memprof_walk_begin(&keeper.path_walk, context, memprof_top_of(context), position.stack_pointer);
    if (!memprof_walk_list(&keeper.path_walk, context, &keeper.frames, NULL))
        return NULL;
    memprof_list_gaps(&keeper.frames, context, &position);
    size_t unwound = list->unwound_count;
    bool folds = keeper.nodes.count + memprof_sample_depth() > FOLD_FROM_STEPS;
    struct memprof_cct_node *node =
        past_interrupted(after_tail_calls(&keeper.root, list->outermost_marks), context, 0);
    walks++;
    if (list->count == 0)
        node = through_gap(node, &unwound, unwound, folds ? walks : 0);
    for (size_t i = list->count; node && i-- > 0;) {
        const struct memprof_listed_frame *frame = &list->frames[i];
        if (folds && has_recurred(frame->site, walks) && i > 0)
            sampling->flags |= MEMPROF_SAMPLES_FOLDED;
        else
            node = after_tail_calls(extend_path(node, MEMPROF_KEY_SITE, frame->site), frame->marks);
        node = past_interrupted(node, context, frame->address);
        node = through_gap(node, &unwound, frame->unwound_inside, folds ? walks : 0);
    }
    if (node && memprof_sample_depth() > 0)
        context->record->last_path = node->path;
    for (size_t i = 0; node && i < context->tag_depth && i < MEMPROF_MOST_TAGS; i++)
        node = extend_path(node, MEMPROF_KEY_TAG, context->tags[i]);
    return node;
}

static struct memprof_sample *add_place(struct memprof_link key, struct memprof_sample sample)
{
    struct place *place = memprof_arena_take(&keeper.arena, sizeof *place);
    struct memprof_sample *record = place ? memprof_table_append(&table, sizeof *record) : NULL;
    if (!record)
        return NULL;
    *record = sample;
    *place = (struct place){key, record, unsettled};
    if (memprof_hash_insert(&places, &keeper.arena, &place->link) &&
        sample.module == MEMPROF_UNKNOWN_MODULE && key.second)
        unsettled = place;
    return record;
}

/* Something for one context's samples under NODE to hang from. */
static const void *owner_of(const struct memprof_cct_node *node, uint32_t context_index,
                            bool may_add)
{
    struct memprof_link *link = memprof_hash_find(&places, (uintptr_t)node, context_index);
    if (!link && may_add && (link = memprof_arena_take(&keeper.arena, sizeof *link))) {
        *link = (struct memprof_link){(uintptr_t)node, context_index, NULL};
        memprof_hash_insert(&places, &keeper.arena, link);
    }
    return link;
}

static struct memprof_sample *find_sample(const struct memprof_cct_node *node,
                                          uint32_t context_index, uintptr_t address)
{
    bool is_full = table.used / sizeof(struct memprof_sample) >= MOST_SAMPLES;
    bool may_add = !is_full || node == &keeper.root;
    uintptr_t owner = (uintptr_t)owner_of(node, context_index, may_add);
    if (!owner)
        return NULL;
    struct memprof_frame_key known = memprof_known_address_key(address, MEMPROF_KEY_FUNCTION);
    struct memprof_sample sample = {node->path, known.key, .module = known.module,
                                    .context = (uint16_t)context_index};
    struct memprof_link key = {
        owner, known.key ^ (uintptr_t)known.module << (8 * sizeof address - 8), NULL};
    if (!known.key) {
        sample.module = MEMPROF_UNKNOWN_MODULE;
        key = (struct memprof_link){owner + 1, is_full ? 0 : address, NULL};
    }
    const struct place *place = memprof_hash_find(&places, key.first, key.second);
    if (place)
        return place->sample;
    return may_add ? add_place(key, sample) : NULL;
}

memprof_count *memprof_sample_at(const struct memprof_context *context,
                                 struct memprof_position position, uint32_t flags)
{
    if (!memprof_samples_open(flags))
        return NULL;
    const struct memprof_cct_node *node = path_of(context, position);
    struct memprof_sample *sample =
        node ? find_sample(node, context->index, position.address) : NULL;
    if (!sample) {
        sampling->flags |= MEMPROF_SAMPLES_WITHOUT_PATH;
        sample = find_sample(&keeper.root, context->index, position.address);
    }
    return sample ? &sample->weight : NULL;
}

memprof_count *memprof_sample_in_runtime(uint32_t context, uint32_t flags)
{
    struct memprof_sample *sample =
        memprof_samples_open(flags)
            ? find_sample(&keeper.root, context, (uintptr_t)memprof_sample_in_runtime)
            : NULL;
    return sample ? &sample->weight : NULL;
}

memprof_count *memprof_not_sampled(uint32_t context, uintptr_t function, uint32_t flags)
{
    const struct memprof_cct_node *node =
        memprof_samples_open(flags) ? extend_path(&keeper.root, MEMPROF_KEY_NOT_SAMPLED, 0) : NULL;
    struct memprof_sample *sample =
        node && node != &keeper.root ? find_sample(node, context, function) : NULL;
    return sample ? &sample->weight : NULL;
}

void memprof_samples_settle(void)
{
    if (!unsettled)
        return;
    memprof_modules_refresh();
    memprof_lock();
    for (struct place *place = unsettled; place; place = place->next_unsettled) {
        struct memprof_frame_key known =
            memprof_known_address_key(place->link.second, MEMPROF_KEY_FUNCTION);
        memprof_hash_take(&places, place->link.first, place->link.second);
        place->sample->address = known.key;
        if (known.key)
            place->sample->module = known.module;
    }
    unsettled = NULL;
    memprof_unlock();
}
