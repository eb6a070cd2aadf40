/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Resident memory: its parts, the paths behind them, and its history. */
#include "config.h"

#include "views/view.h"

enum { TITLE_WIDTH = 22 };

static const char *latest_title(const struct profile *profile)
{
    return profile->resident.has_ended ? "at the end" : "last measured";
}

static void put_part(struct view *view, uint64_t bytes, uint64_t total)
{
    put(view->terminal, STYLE_FIGURE, "%12s", BYTES(bytes));
    put(view->terminal, STYLE_DIM, " %5.1f%%", total ? 100.0 * (double)bytes / (double)total : 0);
}

static void show_parts(struct view *view)
{
    const struct profile *profile = view->profile;
    const struct resident *resident = &profile->resident;
    const struct census *peak = &resident->at_peak, *latest = &resident->latest;
    struct terminal *terminal = view->terminal;
    bool misses_peak = peak->total_bytes < resident->peak_bytes - resident->peak_bytes / 16;
    heading(terminal, "Resident memory: %s at the peak, %s %s", BYTES(resident->peak_bytes),
            BYTES(latest->total_bytes), resident->has_ended ? "at the end" : "when last measured");
    put(terminal, STYLE_DIM, "  %*s%19s%19s", TITLE_WIDTH, "",
        misses_peak ? "largest measured" : "at the peak", latest_title(profile));
    end_line(terminal);
    for (size_t part = 0; part < MEMPROF_PART_COUNT; part++) {
        put(terminal, STYLE_PLAIN, "  %-*s", TITLE_WIDTH, resident_parts[part].title);
        put_part(view, peak->parts[part], peak->total_bytes);
        put_part(view, latest->parts[part], latest->total_bytes);
        end_line(terminal);
    }
    put(terminal, STYLE_PLAIN, "  %-*s%12s%19s", TITLE_WIDTH, "in all", BYTES(peak->total_bytes),
        BYTES(latest->total_bytes));
    end_line(terminal);
    if (profile->run_count == 1) {
        put(terminal, STYLE_DIM, "  %-*s%12s%19s", TITLE_WIDTH, "measured after",
            DURATION(peak->time), DURATION(latest->time));
        end_line(terminal);
    }
    if (peak->absent_bytes > peak->total_bytes / 16)
        paragraph(terminal, STYLE_DIM,
                  "Another %s of live blocks were not resident at the peak: never touched, or in "
                  "swap.",
                  BYTES(peak->absent_bytes));
    if (profile->run_count > 1)
        paragraph(terminal, STYLE_DIM, "Pages that these processes shared count once for each.");
    if (g_str_equal(profile->state, "running"))
        paragraph(terminal, STYLE_DIM, "'memprof snapshot' measures it again.");
}

static const struct holding *holding_of(const struct census *census, uint32_t path)
{
    const struct holding *holding = census->holdings;
    while (holding->path != path)
        holding++;
    return holding;
}

static void put_pinning_blocks(struct view *view, uint32_t path, const void *census)
{
    uint64_t blocks = holding_of(census, path)->live_blocks;
    put(view->terminal, STYLE_PLAIN, "pinned by %s block%s", NUMBER(blocks), plural(blocks));
}

static void put_mappings(struct view *view, uint32_t path, const void *census)
{
    uint64_t count = holding_of(census, path)->live_blocks;
    put(view->terminal, STYLE_PLAIN, "in %s mapping%s", NUMBER(count), plural(count));
}

static GArray *rank_holdings(const struct profile *profile, const struct census *census,
                             bool of_mappings)
{
    GArray *ranking = ranking_new();
    for (uint32_t i = 0; i < census->holding_count; i++)
        if ((profile->paths[census->holdings[i].path].heap != 0) == of_mappings)
            ranking_add(ranking, census->holdings[i].path, census->holdings[i].live_bytes);
    return ranking;
}

/* The latest census, unless the part was far larger at the peak. */
static const struct census *census_for(const struct resident *resident, size_t part)
{
    return resident->at_peak.parts[part] / 2 > resident->latest.parts[part] ? &resident->at_peak
                                                                            : &resident->latest;
}

static const char *moment_of(const struct profile *profile, const struct census *census)
{
    return census == &profile->resident.at_peak ? "at the peak"
           : profile->resident.has_ended        ? "at the end"
                                                : "when last measured";
}

/* Only if free memory is at least one part in SHARE. */
static void show_pins(struct view *view, unsigned share)
{
    const struct census *census = census_for(&view->profile->resident, MEMPROF_PART_FREE);
    uint64_t free_bytes = census->parts[MEMPROF_PART_FREE];
    if (free_bytes < census->total_bytes / share)
        return;
    g_autoptr(GArray) ranking = rank_holdings(view->profile, census, false);
    uint64_t pinned = MIN(ranking_sum(ranking, UINT32_MAX), free_bytes);
    heading(view->terminal, "Free memory that live blocks pin %s: %s of %s",
            moment_of(view->profile, census), BYTES(pinned), BYTES(free_bytes));
    show_paths(view, ranking, UNIT_BYTES, put_pinning_blocks, census);
    if (pinned < free_bytes / 2 && !*view->profile->selection)
        paragraph(view->terminal, STYLE_DIM,
                  "The allocator keeps the rest for reuse, and could give it back.");
}

static void show_mappings(struct view *view)
{
    const struct census *census = census_for(&view->profile->resident, MEMPROF_PART_MAPPINGS);
    g_autoptr(GArray) ranking = rank_holdings(view->profile, census, true);
    if (ranking->len == 0)
        return;
    heading(view->terminal, "Resident in the program's mappings %s: %s",
            moment_of(view->profile, census), BYTES(census->parts[MEMPROF_PART_MAPPINGS]));
    show_paths(view, ranking, UNIT_BYTES, put_mappings, census);
}

static void show_history(struct view *view)
{
    enum { MOST_ROWS = 12 };
    const struct resident *resident = &view->profile->resident;
    show_chart(view, view->profile, "Resident memory over time", resident->timeline,
               resident->timeline_count);
    heading(view->terminal, "%9s%11s%11s%11s%11s%11s%11s", "after", "in all", "live", "overhead",
            "free", "mappings", "the rest");
    uint32_t rows = MIN(resident->census_count, MAX(view->top, MOST_ROWS));
    for (uint32_t row = 0; row < rows; row++) {
        const struct census *census =
            &resident->censuses[(uint64_t)row * (resident->census_count - 1) / (rows - 1)];
        uint64_t rest = census->total_bytes;
        put(view->terminal, STYLE_DIM, "%9s", DURATION(census->time));
        put(view->terminal, STYLE_FIGURE, "%11s", BYTES(census->total_bytes));
        for (size_t part = 0; part <= MEMPROF_PART_MAPPINGS; rest -= census->parts[part++])
            put(view->terminal, STYLE_PLAIN, "%11s", BYTES(census->parts[part]));
        put(view->terminal, STYLE_PLAIN, "%11s", BYTES(rest));
        end_line(view->terminal);
    }
}

void show_resident_briefly(struct view *view)
{
    enum { DOMINANT_SHARE = 3 };
    if (!resident_is_known(view->profile, NULL))
        return;
    show_parts(view);
    show_pins(view, DOMINANT_SHARE);
}

void view_resident(struct view *view)
{
    enum { NOTABLE_SHARE = 7 };
    if (!resident_is_known(view->profile, view->error))
        return;
    view->groups_paths = true;
    show_parts(view);
    show_pins(view, NOTABLE_SHARE);
    show_mappings(view);
    if (view->profile->resident.census_count > 1)
        show_history(view);
}
