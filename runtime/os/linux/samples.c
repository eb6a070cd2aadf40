/* SPDX-License-Identifier: 0BSD */
#include "samples.h"

#include "modules.h"
#include "paths.h"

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
static struct memprof_strand keeper;
static struct memprof_hash places;
static _Atomic(struct place *) unsettled;

bool memprof_samples_open(uint32_t flags)
{
    if (!sampling && (sampling = memprof_table_append(&table, sizeof *sampling)))
        sampling->rate = MEMPROF_CLOCK_RATE;
    if (sampling)
        sampling->flags |= flags;
    return sampling;
}

/* The end of the slots in use, without those that a jump left behind. */
static const struct memprof_slot *live_end(const struct memprof_strand *strand,
                                           uintptr_t stack_pointer)
{
    const struct memprof_slot *end = strand->probes->top;
    if (stack_pointer >= strand->probes->stack_limit && stack_pointer <= strand->stack_base)
        while (end[-1].stack_pointer < stack_pointer)
            end--;
    return end;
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

/* Null if the step is new and there is no room for it. */
static struct memprof_node *step(struct memprof_node *node, enum memprof_step_kind kind,
                                 uintptr_t key)
{
    if (keeper.nodes.count < MOST_STEPS)
        return memprof_step(&keeper, node, kind, key);
    return memprof_hash_find(&keeper.nodes, (uintptr_t)node + kind - 1, key);
}

/* Recursion makes paths without end. Once there are many, a site stands only
   once in a path, which leaves each function's self and total time as it is. */
static struct memprof_node *path_of(const struct memprof_strand *strand, uintptr_t stack_pointer)
{
    static uint32_t walks;
    const struct memprof_slot *slot = memprof_first_slot(strand);
    const struct memprof_slot *end = live_end(strand, stack_pointer);
    bool folds = keeper.nodes.count + (size_t)(end - slot) > FOLD_FROM_STEPS;
    struct memprof_node *node = &keeper.root;
    for (walks++; node && slot < end; slot++) {
        uint32_t site = memprof_site_offset(strand, slot->site);
        if (folds && has_recurred(site, walks) && slot + 1 < end)
            sampling->flags |= MEMPROF_SAMPLES_FOLDED;
        else
            node = step(node, MEMPROF_STEP_SITE, site);
    }
    if (node && strand->overflowed && end == strand->probes->end)
        node = step(node, MEMPROF_STEP_CUT, 0);
    for (size_t i = 0; node && i < strand->tag_depth && i < MEMPROF_MOST_TAGS; i++)
        node = step(node, MEMPROF_STEP_TAG, strand->tags[i]);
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

/* Something for one strand's samples under NODE to hang from. */
static const void *owner_of(const struct memprof_node *node, uint32_t context, bool may_add)
{
    struct memprof_link *link = memprof_hash_find(&places, (uintptr_t)node, context);
    if (!link && may_add && (link = memprof_arena_take(&keeper.arena, sizeof *link))) {
        *link = (struct memprof_link){(uintptr_t)node, context, NULL};
        memprof_hash_insert(&places, &keeper.arena, link);
    }
    return link;
}

static struct memprof_sample *find_sample(const struct memprof_node *node, uint32_t context,
                                          uintptr_t address)
{
    bool is_full = table.used / sizeof(struct memprof_sample) >= MOST_SAMPLES;
    bool may_add = !is_full || node == &keeper.root;
    uintptr_t owner = (uintptr_t)owner_of(node, context, may_add);
    if (!owner)
        return NULL;
    struct memprof_step known = memprof_known_address_step(address, MEMPROF_STEP_FUNCTION);
    struct memprof_sample sample = {node->path, known.key, .module = known.module,
                                    .context = (uint16_t)context};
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

memprof_count *memprof_sample_at(const struct memprof_strand *strand,
                                 struct memprof_position position, uint32_t flags)
{
    if (!memprof_samples_open(flags))
        return NULL;
    const struct memprof_node *node = path_of(strand, position.stack_pointer);
    struct memprof_sample *sample =
        node ? find_sample(node, strand->index, position.address) : NULL;
    if (!sample) {
        sampling->flags |= MEMPROF_SAMPLES_WITHOUT_PATH;
        sample = find_sample(&keeper.root, strand->index, position.address);
    }
    return sample ? &sample->weight : NULL;
}

void memprof_samples_settle(void)
{
    if (!unsettled)
        return;
    memprof_modules_refresh();
    memprof_lock();
    for (struct place *place = unsettled; place; place = place->next_unsettled) {
        struct memprof_step known =
            memprof_known_address_step(place->link.second, MEMPROF_STEP_FUNCTION);
        memprof_hash_remove(&places, &place->link);
        place->sample->address = known.key;
        if (known.key)
            place->sample->module = known.module;
    }
    unsettled = NULL;
    memprof_unlock();
}
