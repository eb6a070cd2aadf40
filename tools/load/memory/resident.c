/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Resident memory: its censuses and its timeline. */
#include "config.h"

#include "capture/limits.h"
#include "load/reading.h"

struct census_record {
    struct census census;
    uint64_t peak_bytes;
    bool is_final;
    struct cursor holdings;
};

/* Far more than any machine has, and small enough to add up. */
static uint64_t read_bytes(struct cursor *table)
{
    uint64_t bytes = cursor_number(table, sizeof bytes);
    return MIN(bytes, UINT64_C(1) << 52);
}

static struct census_record read_census(const struct reading *reading, struct cursor table)
{
    struct census_record record = {0};
    record.census.time = reading_time(reading, cursor_number(&table, sizeof(uint64_t)));
    record.peak_bytes = read_bytes(&table);
    record.census.absent_bytes = read_bytes(&table);
    record.is_final = cursor_u32(&table);
    cursor_u32(&table);
    for (size_t part = 0; part < MEMPROF_PART_COUNT; part++)
        record.census.total_bytes += record.census.parts[part] = read_bytes(&table);
    record.holdings = table;
    return record;
}

static int compare_records(gconstpointer left, gconstpointer right)
{
    const struct census_record *a = left, *b = right;
    return (a->census.time > b->census.time) - (a->census.time < b->census.time);
}

static void add_census(struct reading *reading, struct census *sum, GArray *all_holdings,
                       const struct census_record *record)
{
    g_autoptr(GArray) holdings = read_holdings(reading, record->holdings);
    g_array_append_vals(all_holdings, holdings->data, holdings->len);
    builder_within(reading->builder, all_holdings->len, MAX_RECORDS, "snapshot entries");
    sum->time = MAX(sum->time, record->census.time);
    sum->total_bytes += record->census.total_bytes;
    sum->absent_bytes += record->census.absent_bytes;
    for (size_t part = 0; part < MEMPROF_PART_COUNT; part++)
        sum->parts[part] += record->census.parts[part];
}

/* The total often stays at its peak long after the blocks that raised it are gone. So of those that
   come close to the largest, the one in which least is free explains it. */
static const struct census_record *find_peak(const struct census_record *records, uint32_t count)
{
    enum { CLOSE_SHARE = 32 };
    uint64_t largest = 0;
    for (uint32_t i = 0; i < count; i++)
        largest = MAX(largest, records[i].census.total_bytes);
    const struct census_record *best = NULL;
    uint64_t most_used = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct census *census = &records[i].census;
        uint64_t used = census->total_bytes - census->parts[MEMPROF_PART_FREE];
        if (census->total_bytes >= largest - largest / CLOSE_SHARE && used >= most_used) {
            best = &records[i];
            most_used = used;
        }
    }
    return best;
}

static int compare_points(gconstpointer left, gconstpointer right)
{
    const struct timeline_point *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

static void keep_history(struct reading *reading, GArray *points, const GArray *records)
{
    struct resident *resident = &reading->builder->profile.resident;
    g_autoptr(GArray) censuses = g_array_new(FALSE, FALSE, sizeof(struct census));
    for (uint32_t i = 0; i < records->len; i++) {
        const struct census *census = &g_array_index(records, struct census_record, i).census;
        g_array_append_val(censuses, *census);
        g_array_append_val(points, ((struct timeline_point){census->time, census->total_bytes,
                                                            census->total_bytes}));
    }
    g_array_sort(points, compare_points);
    resident->censuses = builder_keep(reading->builder, censuses);
    resident->census_count = resident->censuses ? censuses->len : 0;
    resident->timeline = builder_keep(reading->builder, points);
    resident->timeline_count = resident->timeline ? points->len : 0;
}

void read_resident(struct reading *reading)
{
    struct profile *profile = &reading->builder->profile;
    struct resident *resident = &profile->resident;
    resident->census_count = resident->timeline_count = 0;
    g_autoptr(GArray) owners = run_owners(reading->run, MEMPROF_CENSUS);
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct census_record));
    uint64_t peak_bytes = 0;
    for (uint32_t i = 0; i < owners->len; i++) {
        struct census_record record = read_census(
            reading, run_table(reading->run, MEMPROF_CENSUS, g_array_index(owners, uint32_t, i)));
        g_array_append_val(list, record);
        peak_bytes = MAX(peak_bytes, MAX(record.peak_bytes, record.census.total_bytes));
        profile->duration = MAX(profile->duration, record.census.time);
    }
    if (list->len == 0)
        return;
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct timeline_point));
    read_timeline(reading, MEMPROF_RESIDENT_TIMELINE, points);
    for (uint32_t i = 0; i < points->len; i++)
        peak_bytes = MAX(peak_bytes, g_array_index(points, struct timeline_point, i).highest_bytes);

    g_array_sort(list, compare_records);
    const struct census_record *records = (void *)list->data, *latest = &records[list->len - 1];
    resident->has_ended = (resident->has_ended || resident->peak_bytes == 0) && latest->is_final &&
                          !reading_is_running(reading);
    resident->peak_bytes += peak_bytes;
    add_census(reading, &resident->at_peak, reading->builder->peak_holdings,
               find_peak(records, list->len));
    add_census(reading, &resident->latest, reading->builder->latest_holdings, latest);
    if (profile->run_count == 1)
        keep_history(reading, points, list);
}

static void settle_census(struct census *census, GArray *holdings)
{
    sum_holdings(holdings);
    census->holdings = (void *)holdings->data;
    census->holding_count = holdings->len;
}

void settle_resident(struct builder *builder)
{
    settle_census(&builder->profile.resident.at_peak, builder->peak_holdings);
    settle_census(&builder->profile.resident.latest, builder->latest_holdings);
}
