/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "watch/history.h"

struct series {
    uint64_t path;
    uint64_t bytes[TREND_MOST_MOMENTS];
};

struct history {
    GHashTable *series;
    struct moments moments;    /* the last is the latest; when they run out, every other one goes */
    uint64_t readings, stride; /* one reading in so many is kept */
};

struct history *history_new(void)
{
    struct history *history = g_new0(struct history, 1);
    history->series = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    history->stride = 1;
    return history;
}

void history_free(struct history *history)
{
    g_hash_table_unref(history->series);
    g_free(history);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    do
        hash = mix(hash, (unsigned char)*text);
    while (*text++);
    return hash;
}

static uint64_t *identify_paths(const struct profile *profile)
{
    g_autofree uint64_t *locations = g_new(uint64_t, profile->location_count);
    for (uint32_t i = 0; i < profile->location_count; i++) {
        const struct location *location = &profile->locations[i];
        locations[i] = mix_text(mix_text(location->line + 1, location->file),
                                profile->functions[location->function].symbol);
    }
    g_autofree uint64_t *nodes = g_new0(uint64_t, profile->node_count);
    for (uint32_t i = 1; i < profile->node_count; i++)
        nodes[i] = mix(nodes[profile->nodes[i].parent], locations[profile->nodes[i].location]);
    uint64_t *paths = g_new(uint64_t, profile->path_count);
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const struct path *path = &profile->paths[i];
        const char *texts[] = {path->tag, path->type, profile->heaps[path->heap].name,
                               profile->functions[path->allocator].symbol};
        paths[i] = mix(nodes[path->node] + path->cut, locations[path->origin]);
        for (size_t text = 0; text < G_N_ELEMENTS(texts); text++)
            paths[i] = mix_text(paths[i], texts[text]);
    }
    return paths;
}

/* Makes room for a new last moment, in the place of the old one unless that is to be kept. */
static void advance(struct history *history, uint64_t time, uint64_t allocations)
{
    struct moments *moments = &history->moments;
    bool keeps_last = history->readings % history->stride == 1 % history->stride;
    history->readings++;
    bool halves = keeps_last && moments->count == TREND_MOST_MOMENTS;
    moments->count = (halves ? TREND_MOST_MOMENTS / 2 + 1 : moments->count) + keeps_last;
    history->stride *= halves ? 2 : 1;
    for (size_t i = 0; halves && i < moments->count - 1; i++) {
        moments->times[i] = moments->times[2 * i];
        moments->allocations[i] = moments->allocations[2 * i];
    }
    moments->times[moments->count - 1] = time;
    moments->allocations[moments->count - 1] = allocations;
    GHashTableIter all;
    g_hash_table_iter_init(&all, history->series);
    for (gpointer key; g_hash_table_iter_next(&all, &key, NULL);) {
        struct series *series = key;
        for (size_t i = 0; halves && i < moments->count - 1; i++)
            series->bytes[i] = series->bytes[2 * i];
        series->bytes[moments->count - 1] = 0;
    }
}

struct trend *history_add(struct history *history, const struct profile *profile, uint64_t time)
{
    advance(history, time, profile->heaps[0].metrics[METRIC_ALLOCATIONS]);
    const struct moments *moments = &history->moments;
    g_autofree uint64_t *paths = identify_paths(profile);
    struct trend *trends = g_new(struct trend, profile->path_count);
    for (uint32_t i = 0; i < profile->path_count; i++) {
        trends[i] = (struct trend){.kind = TREND_NONE};
        uint64_t bytes = profile->paths[i].metrics[METRIC_LIVE_BYTES];
        if (bytes == 0)
            continue;
        struct series *series = g_hash_table_lookup(history->series, &paths[i]);
        if (!series) {
            series = g_new0(struct series, 1);
            series->path = paths[i];
            g_hash_table_add(history->series, series);
        }
        series->bytes[moments->count - 1] += bytes;
        trends[i] = trend_of(moments, series->bytes, profile->paths[i].metrics[METRIC_LIVE_BLOCKS]);
    }
    return trends;
}
