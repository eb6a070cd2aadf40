/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The trace says how long each chain took, and the samples say where within it. A function that
   was not timed gets no more self time than was sampled in it. The rest stays with the chain's
   last function, under the callers that the samples show or else the only ones there can be. */
#include "config.h"

#include "load/trace/traced-paths.h"

#include "model/numbering.h"
#include "model/spans.h"

enum {
    /* Samples of less than one part in this many of a chain's time say nothing of the rest, if that
       may have been spent waiting in a call. */
    LEAST_SAMPLED_PART = 8,
    /* A search for the untimed callers between two timed functions gives up after so many. */
    MOST_CALLERS_TRIED = 64
};

struct sampled_time {
    uint32_t thread, path;
    uint64_t time;
};

struct chain_sum {
    uint32_t thread, chain;
    uint64_t traced, sampled;
};

struct placer {
    struct reading *reading;
    struct builder *builder;
    uint32_t node_count;
    bool *is_chain;             /* by node */
    uint32_t *chain_of;         /* by node: the longest chain among its frames */
    uint32_t *last_timed_frame; /* by node: the frame of that chain's last function */
    struct numbering *sum_numbers;
    GArray *sums;        /* of chain_sum */
    GHashTable *callers; /* a function to the set of its callers */
    bool *makes_calls;   /* by function */
};

static struct node node_at(const struct builder *builder, uint32_t node)
{
    return *ITEM(builder, LIST_NODES, struct node, node);
}

static const struct location *location_at(const struct builder *builder, uint32_t node)
{
    return ITEM(builder, LIST_LOCATIONS, struct location, node_at(builder, node).location);
}

static const struct function *function_numbered(const struct builder *builder, uint32_t index)
{
    return ITEM(builder, LIST_FUNCTIONS, struct function, index);
}

static const struct function *function_in(const struct builder *builder, uint32_t node)
{
    return function_numbered(builder, location_at(builder, node)->function);
}

static void add_time(struct reading *reading, uint32_t thread, uint32_t node, const char *tag,
                     uint64_t time)
{
    if (time == 0)
        return;
    struct resolved_stack stack = resolved_stack_start(reading);
    stack.node = node;
    stack.tag = tag ? tag : stack.tag;
    uint32_t path = resolved_stack_path(reading, &stack);
    uint32_t share = builder_share(reading->builder, path, thread);
    if (reading_failed(reading))
        return;
    ITEM(reading->builder, LIST_PATHS, struct path, path)->metrics[METRIC_TIME] += time;
    ITEM(reading->builder, LIST_SHARES, struct share, share)->time += time;
}

static bool has_untimed_calls(const struct builder *builder)
{
    for (uint32_t i = 0; i < COUNT(builder, LIST_FUNCTIONS); i++) {
        const struct function *function = function_numbered(builder, i);
        if (function->probed && function->calls > 0 && !function->timing)
            return true;
    }
    return false;
}

/* Reads the run's samples, and moves their time out of the profile again. */
static void take_samples(struct reading *reading, GArray *samples)
{
    struct builder *builder = reading->builder;
    uint32_t path_count = COUNT(builder, LIST_PATHS), share_count = COUNT(builder, LIST_SHARES);
    g_autofree uint64_t *of_paths = g_new(uint64_t, path_count);
    g_autofree uint64_t *of_shares = g_new(uint64_t, share_count);
    for (uint32_t i = 0; i < path_count; i++)
        of_paths[i] = ITEM(builder, LIST_PATHS, struct path, i)->metrics[METRIC_TIME];
    for (uint32_t i = 0; i < share_count; i++)
        of_shares[i] = ITEM(builder, LIST_SHARES, struct share, i)->time;
    read_samples(reading);
    for (uint32_t i = 0; i < COUNT(builder, LIST_PATHS); i++)
        ITEM(builder, LIST_PATHS, struct path, i)->metrics[METRIC_TIME] =
            i < path_count ? of_paths[i] : 0;
    for (uint32_t i = 0; i < COUNT(builder, LIST_SHARES); i++) {
        struct share *share = ITEM(builder, LIST_SHARES, struct share, i);
        struct sampled_time sample = {share->thread, share->path,
                                      share->time - (i < share_count ? of_shares[i] : 0)};
        share->time -= sample.time;
        if (sample.time > 0)
            g_array_append_val(samples, sample);
    }
}

static void match_chains(struct placer *placer)
{
    const struct builder *builder = placer->builder;
    g_autoptr(Numbering) links = numbering_new(); /* a chain and a function */
    g_autoptr(GArray) longer = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    for (uint32_t node = placer->node_count - 1; node > 0; node--) {
        if (!placer->is_chain[node])
            continue;
        uint32_t parent = node_at(builder, node).parent;
        bool is_new;
        placer->is_chain[parent] = true;
        number_of_pair(links, parent, location_at(builder, node)->function, &is_new);
        if (is_new)
            g_array_append_val(longer, node);
    }
    for (uint32_t node = 1; node < placer->node_count; node++) {
        uint32_t parent = node_at(builder, node).parent;
        const struct location *location = location_at(builder, node);
        uint32_t link = number_of_pair(links, placer->chain_of[parent], location->function, NULL);
        bool is_timed = link < longer->len && !location->inlined;
        placer->chain_of[node] =
            is_timed ? g_array_index(longer, uint32_t, link) : placer->chain_of[parent];
        placer->last_timed_frame[node] = is_timed ? node : placer->last_timed_frame[parent];
    }
}

static struct chain_sum *sum_of(struct placer *placer, uint32_t thread, uint32_t chain)
{
    bool is_new;
    uint32_t index = number_of_pair(placer->sum_numbers, thread, chain, &is_new);
    if (is_new)
        g_array_append_val(placer->sums, ((struct chain_sum){thread, chain, .traced = 0}));
    return &g_array_index(placer->sums, struct chain_sum, index);
}

/* A function that makes no call waits only for a processor, and does so wherever it runs. */
static bool samples_speak_for(const struct placer *placer, const struct chain_sum *sum)
{
    return sum->sampled > 0 &&
           (sum->sampled >= sum->traced / LEAST_SAMPLED_PART ||
            !placer->makes_calls[location_at(placer->builder, sum->chain)->function]);
}

static void place_sample(struct placer *placer, const struct sampled_time *sample)
{
    const struct builder *builder = placer->builder;
    const struct path path = *ITEM(builder, LIST_PATHS, struct path, sample->path);
    const struct chain_sum *sum = sum_of(placer, sample->thread, placer->chain_of[path.node]);
    uint32_t node = path.node, timed = placer->last_timed_frame[node];
    /* Time in a library is its caller's, as in the trace. */
    while (node != timed && !function_in(builder, node)->probed)
        node = node_at(builder, node).parent;
    if (timed == 0) {
        /* The trace knows nothing of the time outside all timed calls. */
        if (node != 0 && !function_in(builder, node)->timing)
            add_time(placer->reading, sample->thread, node, path.tag, sample->time);
        return;
    }
    uint64_t part =
        whole_nanoseconds((double)sum->traced * (double)sample->time / (double)sum->sampled);
    uint64_t own = MIN(part, sample->time);
    add_time(placer->reading, sample->thread, node, path.tag, own);
    if (samples_speak_for(placer, sum))
        add_time(placer->reading, sample->thread, timed, path.tag, part - own);
}

static void index_callers(struct placer *placer)
{
    for (uint32_t i = 0; i < COUNT(placer->builder, LIST_CALL_SITES); i++) {
        const struct call_site *site = ITEM(placer->builder, LIST_CALL_SITES, struct call_site, i);
        GHashTable *callers = g_hash_table_lookup(placer->callers, GUINT_TO_POINTER(site->callee));
        if (!callers)
            g_hash_table_insert(placer->callers, GUINT_TO_POINTER(site->callee),
                                callers = g_hash_table_new(NULL, NULL));
        g_hash_table_add(callers, GUINT_TO_POINTER(site->caller));
        placer->makes_calls[site->caller] = true;
    }
}

/* A function that was reached by walking up the call graph, and the one before it. */
struct route_step {
    uint32_t function, callee_step;
};

/* Adds to NODE the untimed functions by which CALLER calls CALLEE, if there is only one way.
   CALLER is 0 at the start of a thread. */
static uint32_t add_only_route(const struct placer *placer, uint32_t node, uint32_t caller,
                               uint32_t callee)
{
    struct route_step steps[MOST_CALLERS_TRIED] = {{callee, 0}};
    uint32_t count = 1, routes = 0, outermost = 0;
    for (uint32_t i = 0; i < count; i++) {
        GHashTable *callers =
            g_hash_table_lookup(placer->callers, GUINT_TO_POINTER(steps[i].function));
        if (callers ? g_hash_table_contains(callers, GUINT_TO_POINTER(caller)) : caller == 0) {
            routes++;
            outermost = i;
        }
        if (!callers)
            continue;
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, callers);
        for (gpointer key; g_hash_table_iter_next(&iterator, &key, NULL);) {
            if (!key || function_numbered(placer->builder, GPOINTER_TO_UINT(key))->timing)
                continue;
            if (count == MOST_CALLERS_TRIED)
                return node;
            steps[count++] = (struct route_step){GPOINTER_TO_UINT(key), i};
        }
    }
    for (uint32_t i = outermost; routes == 1 && i != 0; i = steps[i].callee_step) {
        const struct function *function = function_numbered(placer->builder, steps[i].function);
        struct location location = {function->file, function->line, .function = steps[i].function};
        node = builder_node(placer->builder, node, builder_location(placer->builder, location));
    }
    return node;
}

static void place_unsampled(struct placer *placer)
{
    struct builder *builder = placer->builder;
    g_autofree uint32_t *whole_paths = g_new0(uint32_t, placer->node_count);
    for (uint32_t chain = 1; chain < placer->node_count && !reading_failed(placer->reading);
         chain++) {
        if (!placer->is_chain[chain])
            continue;
        struct node link = node_at(builder, chain);
        uint32_t callers = add_only_route(placer, whole_paths[link.parent],
                                          location_at(builder, link.parent)->function,
                                          location_at(builder, chain)->function);
        whole_paths[chain] = builder_node(builder, callers, link.location);
    }
    for (uint32_t i = 0; i < placer->sums->len; i++) {
        const struct chain_sum *sum = &g_array_index(placer->sums, struct chain_sum, i);
        if (!samples_speak_for(placer, sum))
            add_time(placer->reading, sum->thread, whole_paths[sum->chain], NULL,
                     sum->traced - sum->sampled);
    }
}

static void place_times(struct reading *reading, const GArray *times, const GArray *samples)
{
    uint32_t node_count = COUNT(reading->builder, LIST_NODES);
    g_autofree bool *is_chain = g_new0(bool, node_count);
    g_autofree uint32_t *chain_of = g_new0(uint32_t, node_count);
    g_autofree uint32_t *last_timed_frame = g_new0(uint32_t, node_count);
    g_autoptr(Numbering) sum_numbers = numbering_new();
    g_autoptr(GArray) sums = g_array_new(FALSE, FALSE, sizeof(struct chain_sum));
    g_autoptr(GHashTable) callers =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autofree bool *makes_calls = g_new0(bool, COUNT(reading->builder, LIST_FUNCTIONS));
    struct placer placer = {reading,          reading->builder, node_count, is_chain, chain_of,
                            last_timed_frame, sum_numbers,      sums,       callers,  makes_calls};
    for (uint32_t i = 0; i < times->len; i++) {
        const struct traced_time *time = &g_array_index(times, struct traced_time, i);
        is_chain[time->chain] = true;
        sum_of(&placer, time->thread, time->chain)->traced += time->time;
    }
    match_chains(&placer);
    index_callers(&placer);
    for (uint32_t i = 0; i < samples->len; i++) {
        const struct sampled_time *sample = &g_array_index(samples, struct sampled_time, i);
        uint32_t node = ITEM(reading->builder, LIST_PATHS, struct path, sample->path)->node;
        sum_of(&placer, sample->thread, chain_of[node])->sampled += sample->time;
    }
    for (uint32_t i = 0; i < samples->len; i++)
        place_sample(&placer, &g_array_index(samples, struct sampled_time, i));
    place_unsampled(&placer);
}

void add_traced_paths(struct reading *reading, const GArray *times, bool has_samples)
{
    if (!has_untimed_calls(reading->builder)) {
        for (uint32_t i = 0; i < times->len; i++) {
            const struct traced_time *time = &g_array_index(times, struct traced_time, i);
            add_time(reading, time->thread, time->chain, NULL, time->time);
        }
        return;
    }
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct sampled_time));
    if (has_samples)
        take_samples(reading, samples);
    if (!reading_failed(reading))
        place_times(reading, times, samples);
}
