/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Call counts and arcs. A function that counts its own entries is believed; any other
   gets the sum of the sites that call it. */
#include "config.h"

#include "load/firmware.h"
#include "symbols/source-symbol.h"

#include <memprof/abi.h>

struct tally {
    struct reading *reading;
    GArray *counters; /* summed over all contexts */
    /* By function: entries that no arc accounts for yet. May be negative for a while. */
    GArray *unexplained;
    GHashTable *indirect_targets; /* a site to the only unprobed function it called, or to 0 */
};

static uint64_t *element(GArray *array, uint32_t index)
{
    if (index >= array->len)
        g_array_set_size(array, index + 1);
    return &g_array_index(array, uint64_t, index);
}

static void sum_counters(struct tally *tally)
{
    const struct run *run = tally->reading->run;
    GHashTableIter tables;
    g_hash_table_iter_init(&tables, run->tables);
    for (gpointer value; g_hash_table_iter_next(&tables, NULL, &value);) {
        const struct table *table = value;
        if (table->kind != MEMPROF_COUNTERS)
            continue;
        struct cursor counters = run_table(run, table->kind, table->owner);
        for (uint32_t i = 0; cursor_left(&counters) > 0; i++)
            *element(tally->counters, i) += cursor_number(&counters, MEMPROF_COUNTER_SIZE);
    }
}

static void add_entries(struct tally *tally, uint32_t function, uint64_t count)
{
    ITEM(tally->reading->builder, LIST_FUNCTIONS, struct function, function)->calls += count;
    *element(tally->unexplained, function) += count;
}

static void add_calls(struct tally *tally, struct call_site site, bool callee_counted)
{
    if (site.calls == 0)
        return;
    if (!callee_counted)
        add_entries(tally, site.callee, site.calls);
    *element(tally->unexplained, site.callee) -= site.calls;
    builder_add_calls(tally->reading->builder, site);
}

struct call_site site_of(const struct key_frames *frames, uint32_t callee, uint64_t calls)
{
    return (struct call_site){frames->function, callee,
                              frames->locations[frames->location_count - 1], .calls = calls};
}

static const struct key_frames *frames_of_counter(struct tally *tally, uint32_t counter)
{
    return key_frames(tally->reading, (struct memprof_frame_key){counter * MEMPROF_COUNTER_SIZE, 0,
                                                                 MEMPROF_KEY_SITE});
}

static void count_function(struct tally *tally, const struct counter_owner *owner, uint32_t end)
{
    const struct probed_function *probed = owner->function;
    uint32_t first = owner->offset / MEMPROF_COUNTER_SIZE;
    if (!probed || !(probed->flags & MEMPROF_FUNCTION_COUNTED) ||
        first + MEMPROF_COUNTER_ENTRIES >= end)
        return;
    uint32_t function = frames_of_counter(tally, first)->function;
    if (!is_outlined_region(probed->symbol))
        add_entries(tally, function, *element(tally->counters, first + MEMPROF_COUNTER_ENTRIES));
    for (uint32_t i = 0; i < probed->site_count && probed->sites[i].counter < end - first; i++) {
        const struct site *site = &probed->sites[i];
        uint64_t count = *element(tally->counters, first + site->counter);
        if (count == 0 || site->flags & (MEMPROF_CALL_INDIRECT | MEMPROF_CALL_EXPANDED))
            continue;
        const struct key_frames *frames = frames_of_counter(tally, first + site->counter);
        bool enters = site->flags & MEMPROF_CALL_ENTERS;
        if (!(site->flags & MEMPROF_CALL_CONTINUES && site->scope == 0))
            add_calls(tally, site_of(frames, frames->callee, count),
                      frames->callee_counted && !enters);
        else if (!enters)
            add_entries(tally, function, -count);
    }
}

static void count_indirect(struct tally *tally, const struct memprof_arc *arc)
{
    bool counted;
    uint32_t callee = key_function(tally->reading, arc->callee, &counted);
    add_calls(tally, site_of(key_frames(tally->reading, arc->caller), callee, arc->calls), counted);
    if (counted)
        return;
    gpointer site = GUINT_TO_POINTER(arc->caller.key), target = GUINT_TO_POINTER(callee), earlier;
    if (g_hash_table_lookup_extended(tally->indirect_targets, site, NULL, &earlier) &&
        earlier != target)
        target = NULL;
    g_hash_table_insert(tally->indirect_targets, site, target);
}

static void count_callback(struct tally *tally, const struct memprof_arc *arc)
{
    const struct key_frames *site = key_frames(tally->reading, arc->caller);
    gpointer caller = GUINT_TO_POINTER(site->callee);
    if (site->callee_counted ||
        (site->site_flags & MEMPROF_CALL_INDIRECT &&
         !g_hash_table_lookup_extended(tally->indirect_targets, GUINT_TO_POINTER(arc->caller.key),
                                       NULL, &caller)))
        return;
    uint32_t callee = key_frames(tally->reading, arc->callee)->function;
    uint64_t unexplained = *element(tally->unexplained, callee);
    if ((int64_t)unexplained <= 0)
        return;
    uint64_t calls = MIN(arc->calls, unexplained);
    add_calls(tally,
              site->site_flags & MEMPROF_CALL_ANY
                  ? site_of(site, callee, calls)
                  : (struct call_site){GPOINTER_TO_UINT(caller), callee, .calls = calls},
              true);
}

static void count_arcs(struct tally *tally, uint32_t kind,
                       void (*count)(struct tally *, const struct memprof_arc *))
{
    struct cursor table = run_table(tally->reading->run, MEMPROF_ARCS, 0);
    while (more_records(tally->reading, &table)) {
        struct memprof_arc arc = record_arc(tally->reading->run, &table);
        if (arc.kind == kind && arc.calls != 0)
            count(tally, &arc);
    }
}

static int compare_sites(gconstpointer left, gconstpointer right)
{
    return memcmp(left, right, offsetof(struct call_site, location) + sizeof(uint32_t));
}

/* A tail call into a function without probes adds up to nothing. */
static void count_by_address(struct tally *tally, bool of_libcalls)
{
    struct reading *reading = tally->reading;
    g_autoptr(GArray) sums = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    g_autoptr(GArray) sites = read_call_counts(reading, of_libcalls);
    g_array_sort(sites, compare_sites);
    const struct call_site *all = (void *)sites->data;
    for (uint32_t i = 0; i < sites->len; i++)
        *element(sums, all[i].callee) += all[i].calls;
    for (uint32_t i = 0; i < sites->len;) {
        struct call_site site = all[i];
        while (++i < sites->len && compare_sites(&site, &all[i]) == 0)
            site.calls += all[i].calls;
        if ((int64_t)site.calls < 0 || *element(sums, site.callee) == 0)
            continue;
        bool *probed =
            &ITEM(reading->builder, LIST_FUNCTIONS, struct function, site.callee)->probed;
        /* A libcall with probes has counted the call itself. */
        if (of_libcalls && *probed)
            continue;
        *probed = !of_libcalls;
        if (site.caller == 0)
            add_entries(tally, site.callee, site.calls);
        else
            add_calls(tally, site, false);
    }
}

void read_calls(struct reading *reading)
{
    g_autoptr(GArray) counters = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    g_autoptr(GArray) unexplained = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    g_autoptr(GHashTable) indirect_targets = g_hash_table_new(NULL, NULL);
    struct tally tally = {reading, counters, unexplained, indirect_targets};
    sum_counters(&tally);
    const struct counter_owner *owners = (void *)reading->counter_owners->data;
    for (uint32_t i = 0; i < reading->counter_owners->len && !reading_failed(reading); i++) {
        uint32_t next = i + 1 < reading->counter_owners->len ? owners[i + 1].offset : UINT32_MAX;
        count_function(&tally, &owners[i], MIN(next / MEMPROF_COUNTER_SIZE, counters->len));
    }
    count_arcs(&tally, MEMPROF_ARC_INDIRECT, count_indirect);
    count_arcs(&tally, MEMPROF_ARC_CALLBACK, count_callback);
    count_by_address(&tally, false);
    count_by_address(&tally, true);

    for (uint32_t i = 0; i < COUNT(reading->builder, LIST_FUNCTIONS); i++) {
        struct function *function = ITEM(reading->builder, LIST_FUNCTIONS, struct function, i);
        function->calls = unless_negative(function->calls);
        reading->builder->profile.has_calls |= function->calls > 0;
    }
}
