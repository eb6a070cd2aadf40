/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Massif's format: the heap's size at a series of moments, some with a tree of who held it. */
#include "config.h"

#include "export/export.h"
#include "views/terminal.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_DEPTH = 200,        /* Massif's own limit */
    REGULAR_SNAPSHOTS = 50, /* from events */
    MARKER_SNAPSHOTS = 100, /* with trees, from events */
    FINE_THRESHOLD = 1000,  /* a branch is shown if it holds one part in this many */
    COARSE_THRESHOLD = 100,
    NANOSECONDS_PER_MILLISECOND = 1000000
};

/* Bytes held by one path, seen from the frame that the tree has reached. */
struct claim {
    uint32_t node, location;
    uint64_t bytes;
};

/* Claims that go on through one location. */
struct branch {
    struct claim *claims;
    size_t count;
    uint64_t bytes;
};

struct massif {
    const struct export_job *job;
    FILE *stream;
    uint32_t snapshot_count;
    uint64_t time;
    uint64_t *held; /* by path */
    char **labels;  /* by location, made when first needed */
    uint32_t parts; /* the threshold of the tree in hand */
    uint64_t total; /* its bytes */

    uint64_t live_bytes, next_regular;
    uint32_t markers_left;
    bool peak_written;
};

static const char *label_of(struct massif *massif, uint32_t index)
{
    if (massif->labels[index])
        return massif->labels[index];
    const struct location *location = &massif->job->profile->locations[index];
    const struct function *function = &massif->job->profile->functions[location->function];
    g_autoptr(GString) label = g_string_new("");
    g_string_printf(label, "0x%" PRIX64 ": %s",
                    location->address ? location->address : function->address, function->name);
    if (*location->file) {
        g_autofree char *file = g_path_get_basename(location->file);
        g_string_append_printf(label, " (%s:%" PRIu32 ")", file, location->line);
    }
    /* ms_print takes the rest of the line for a comment, and C++ lambdas have one. */
    g_string_replace(label, "#", "\uff03", 0);
    return massif->labels[index] = terminal_safe(label->str);
}

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    return (a->location > b->location) - (a->location < b->location);
}

static int compare_branches(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1)
                                : compare_claims(a->claims, b->claims);
}

/* Moves each claim out by a frame, and groups those that have one. Largest first. */
static GArray *split_branch(const struct node *nodes, struct branch branch)
{
    for (struct claim *claim = branch.claims; claim < branch.claims + branch.count; claim++) {
        claim->location = claim->node ? nodes[claim->node].location : PROFILE_NONE;
        claim->node = nodes[claim->node].parent;
    }
    if (branch.count > 1)
        qsort(branch.claims, branch.count, sizeof *branch.claims, compare_claims);
    GArray *branches = g_array_new(FALSE, FALSE, sizeof branch);
    for (size_t i = 0; i < branch.count && branch.claims[i].location != PROFILE_NONE;) {
        struct branch next = {&branch.claims[i], 0, 0};
        for (; i < branch.count && branch.claims[i].location == next.claims->location; i++) {
            next.count++;
            next.bytes += branch.claims[i].bytes;
        }
        g_array_append_val(branches, next);
    }
    g_array_sort(branches, compare_branches);
    return branches;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep
static void write_branch(struct massif *massif, struct branch branch, const char *label, int depth)
{
    if (depth == MAX_DEPTH)
        branch.count = 0;
    g_autoptr(GArray) callers = split_branch(massif->job->profile->nodes, branch);
    const struct branch *caller = (void *)callers->data;
    uint32_t shown = 0;
    while (shown < callers->len && caller[shown].bytes > (massif->total - 1) / massif->parts)
        shown++;
    uint32_t hidden = callers->len - shown;
    fprintf(massif->stream, "%*sn%" PRIu32 ": %" PRIu64 " %s\n", depth, "", shown + (hidden > 0),
            branch.bytes, label);
    for (uint32_t i = 0; i < shown; i++)
        write_branch(massif, caller[i], label_of(massif, caller[i].claims->location), depth + 1);
    uint64_t hidden_bytes = 0;
    for (uint32_t i = shown; i < callers->len; i++)
        hidden_bytes += caller[i].bytes;
    if (hidden > 0)
        fprintf(massif->stream,
                "%*sn0: %" PRIu64 " in %" PRIu32 " %s below massif's threshold (%.2f%%)\n",
                depth + 1, "", hidden_bytes, hidden, hidden == 1 ? "place," : "places, all",
                100.0 / massif->parts);
}

static void write_snapshot(struct massif *massif, uint64_t bytes, const char *tree)
{
    fprintf(massif->stream,
            "#-----------\nsnapshot=%" PRIu32 "\n#-----------\ntime=%" PRIu64
            "\nmem_heap_B=%" PRIu64 "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
            massif->snapshot_count++, massif->time, bytes, tree);
}

/* Of what `held` says. */
static void write_tree(struct massif *massif, const char *kind, uint32_t parts)
{
    const struct profile *profile = massif->job->profile;
    g_autofree struct claim *claims = g_new(struct claim, profile->path_count);
    struct branch root = {claims, 0, 0};
    for (uint32_t i = 0; i < profile->path_count; i++) {
        if (massif->held[i] > 0 && profile->paths[i].heap == massif->job->heap) {
            claims[root.count++] = (struct claim){profile->paths[i].node, 0, massif->held[i]};
            root.bytes += massif->held[i];
        }
    }
    massif->parts = parts;
    massif->total = root.bytes;
    write_snapshot(massif, root.bytes, kind);
    write_branch(massif, root, "(heap allocation functions) malloc/new/new[], --alloc-fns, etc.",
                 0);
}

static void write_metric_tree(struct massif *massif, enum metric metric)
{
    const struct profile *profile = massif->job->profile;
    uint64_t *running = massif->held;
    g_autofree uint64_t *held = massif->held = g_new(uint64_t, profile->path_count);
    for (uint32_t i = 0; i < profile->path_count; i++)
        held[i] = profile->paths[i].metrics[metric];
    massif->peak_written |= metric == METRIC_PEAK_BYTES;
    write_tree(massif, metric == METRIC_PEAK_BYTES ? "peak" : "detailed", FINE_THRESHOLD);
    massif->held = running;
}

static bool follow_event(const struct event *event, void *data)
{
    struct massif *massif = data;
    const struct profile *profile = massif->job->profile;
    if (event->kind == EVENT_MARKER && massif->markers_left > 0) {
        massif->markers_left--;
        write_tree(massif, "detailed", COARSE_THRESHOLD);
    }
    if (!changes_heap(event) || profile->paths[event->block.path].heap != massif->job->heap)
        return true;
    uint64_t change = heap_change(event);
    massif->held[event->block.path] += change;
    massif->live_bytes += change;
    massif->time += event->block.size;

    const uint64_t *totals = profile->heaps[massif->job->heap].metrics;
    if (!massif->peak_written && massif->live_bytes >= totals[METRIC_PEAK_BYTES])
        write_metric_tree(massif, METRIC_PEAK_BYTES);
    if (massif->time >= massif->next_regular) {
        write_tree(massif, "detailed", COARSE_THRESHOLD);
        massif->next_regular =
            massif->time + 1 +
            MAX(totals[METRIC_BYTES_ALLOCATED], massif->time / 2) / (REGULAR_SNAPSHOTS / 2);
    }
    return true;
}

static void set_time(struct massif *massif, uint64_t nanoseconds)
{
    massif->time = MAX(massif->time, nanoseconds / NANOSECONDS_PER_MILLISECOND);
}

static void write_marker(struct massif *massif, const struct marker *marker)
{
    for (uint32_t i = 0; i < marker->holding_count; i++)
        massif->held[marker->holdings[i].path] = marker->holdings[i].live_bytes;
    set_time(massif, marker->time);
    write_tree(massif, "detailed", COARSE_THRESHOLD);
    for (uint32_t i = 0; i < marker->holding_count; i++)
        massif->held[marker->holdings[i].path] = 0;
}

/* Merges the coarse timeline, the snapshots and the peak, in order of time. */
static void write_from_totals(struct massif *massif)
{
    const struct profile *profile = massif->job->profile;
    const struct heap *heap = &profile->heaps[massif->job->heap];
    uint32_t point = 0, marker = 0;
    while (point < heap->timeline_count || marker < profile->marker_count) {
        bool point_is_next = point < heap->timeline_count &&
                             (marker == profile->marker_count ||
                              heap->timeline[point].time <= profile->markers[marker].time);
        uint64_t time = point_is_next ? heap->timeline[point].time : profile->markers[marker].time;
        if (!massif->peak_written && time > heap->peak_time) {
            set_time(massif, heap->peak_time);
            write_metric_tree(massif, METRIC_PEAK_BYTES);
        }
        if (point_is_next) {
            set_time(massif, time);
            write_snapshot(massif, heap->timeline[point++].highest_bytes, "empty");
        } else if (profile->markers[marker++].holding_count > 0) {
            write_marker(massif, &profile->markers[marker - 1]);
        }
    }
    if (!massif->peak_written) {
        set_time(massif, heap->peak_time);
        write_metric_tree(massif, METRIC_PEAK_BYTES);
    }
    set_time(massif, profile->duration);
}

bool export_massif(FILE *stream, const struct export_job *job, GError **error)
{
    const struct profile *profile = job->profile;
    fputs("desc: " PACKAGE_STRING ", heap ", stream);
    write_line_safe(stream, profile->heaps[job->heap].name);
    fputc('\n', stream);
    write_problems(stream, profile, "desc: Incomplete: ");
    fputs("cmd: ", stream);
    write_line_safe(stream, profile->command);
    fprintf(stream, "\ntime_unit: %s\n", profile->has_events ? "B" : "ms");

    g_autofree uint64_t *held = g_new0(uint64_t, profile->path_count);
    g_autofree char **labels = g_new0(char *, profile->location_count);
    struct massif massif = {job, stream, .held = held, .labels = labels,
                            .markers_left = MARKER_SNAPSHOTS};
    write_snapshot(&massif, 0, "empty");
    bool done = !profile->has_events || profile_replay(profile, follow_event, &massif, error);
    if (!profile->has_events)
        write_from_totals(&massif);
    else if (!massif.peak_written)
        write_metric_tree(&massif, METRIC_PEAK_BYTES);
    write_metric_tree(&massif, METRIC_LIVE_BYTES);
    for (uint32_t i = 0; i < profile->location_count; i++)
        g_free(labels[i]);
    return done;
}
