/* SPDX-License-Identifier: GPL-3.0-or-later */
/* gmon.out, for one binary: a histogram bin for each function's own time, and the arcs.
   Addresses are those of link time, in the target's width and byte order. */
#include "config.h"

#include "capture/bytes.h"
#include "export/export.h"
#include "failure.h"
#include "units.h"

#include <string.h>
#include <sys/gmon_out.h>

/* Bins and counts are narrow, but repeated records add up. These bound the repeats. */
enum { MAX_TICKS = 1 << 26, MAX_ARC_RECORDS = 1 << 16, NANOSECONDS_PER_SECOND = 1000000000 };

struct gmon {
    const struct profile *profile;
    GByteArray *bytes;
    const bool *visible; /* by function: whether gprof has a symbol for it */
    uint64_t tick;       /* in nanoseconds */
};

static void put_field(struct gmon *gmon, uint64_t number, unsigned size)
{
    put_number(gmon->bytes, number, size, gmon->profile->big_endian);
}

/* gprof discards clones such as f.isra.0, and would credit the function before them. Version 2.40
   keeps some that end in .constprop.0, but not all. */
static bool gprof_keeps(const char *symbol)
{
    return !strpbrk(symbol, ".$");
}

static bool *find_visible(const struct profile *profile, uint32_t module)
{
    bool *visible = g_new0(bool, profile->function_count);
    uint32_t discarded = 0;
    for (uint32_t i = 0; i < profile->function_count; i++) {
        const struct function *function = &profile->functions[i];
        if (function->module == module && function->size > 0) {
            visible[i] = gprof_keeps(function->code_symbol);
            discarded += !visible[i] && function->calls > 0;
        }
    }
    if (discarded > 0)
        export_note("%s functions are left out, as gprof discards clones; their time counts for "
                    "their callers",
                    NUMBER(discarded));
    return visible;
}

/* Past the function's first byte: to a gprof that is not Arm's own, a Thumb function starts there.
 */
static uint64_t address_in(const struct gmon *gmon, uint32_t index)
{
    const struct function *function = &gmon->profile->functions[index];
    return function->address + MIN(function->size - 1, 2);
}

static void put_bin(struct gmon *gmon, uint64_t address, uint64_t ticks)
{
    static const char dimension[16] = "seconds\0\0\0\0\0\0\0\0s";
    put_field(gmon, GMON_TAG_TIME_HIST, 1);
    put_field(gmon, address, gmon->profile->word_size);
    put_field(gmon, address + 2, gmon->profile->word_size);
    put_field(gmon, 1, 4);
    put_field(gmon, NANOSECONDS_PER_SECOND / gmon->tick, 4);
    g_byte_array_append(gmon->bytes, (const guint8 *)dimension, sizeof dimension);
    put_field(gmon, ticks, 2);
}

/* Code that gprof cannot name, inlined or in a library, counts for its nearest caller. */
static uint64_t *host_times(const struct gmon *gmon)
{
    const struct profile *profile = gmon->profile;
    g_autofree uint32_t *hosts = g_new0(uint32_t, profile->node_count);
    for (uint32_t i = 1; i < profile->node_count; i++) {
        const struct location *location = profile_node_location(profile, i);
        bool hidden = location->inlined || !gmon->visible[location->function];
        hosts[i] = hidden ? hosts[profile->nodes[i].parent] : location->function;
    }
    uint64_t *times = g_new0(uint64_t, profile->function_count);
    for (uint32_t i = 0; i < profile->path_count; i++)
        times[hosts[profile->paths[i].node]] += profile->paths[i].metrics[METRIC_TIME];
    return times;
}

static void put_times(struct gmon *gmon)
{
    g_autofree uint64_t *times = host_times(gmon);
    uint64_t total = 0;
    for (uint32_t i = 0; i < gmon->profile->function_count; i++)
        total += times[i];
    for (gmon->tick = 1000; total / gmon->tick > MAX_TICKS && gmon->tick < NANOSECONDS_PER_SECOND;)
        gmon->tick *= 10;

    /* gprof wants a histogram even if it is empty. */
    bool first = true;
    for (uint32_t i = 0; i < gmon->profile->function_count; i++) {
        uint64_t left = MIN((times[i] + gmon->tick / 2) / gmon->tick, MAX_TICKS);
        for (; gmon->visible[i] && (left > 0 || first); first = false) {
            uint64_t ticks = MIN(left, UINT16_MAX);
            put_bin(gmon, address_in(gmon, i) & ~UINT64_C(1), ticks);
            left -= ticks;
        }
    }
}

/* gprof drops an arc from a function that it cannot name, and its calls with it. So a callback
   from qsort is shown as a call from the function that calls qsort most. */
static uint32_t *visible_callers(const struct gmon *gmon)
{
    enum { LONGEST_CHAIN = 8 };
    const struct profile *profile = gmon->profile;
    g_autofree uint64_t *most = g_new0(uint64_t, profile->function_count);
    uint32_t *callers = g_new(uint32_t, profile->function_count);
    for (uint32_t i = 0; i < profile->function_count; i++)
        callers[i] = i;
    for (unsigned round = 0; round < LONGEST_CHAIN; round++) {
        for (uint32_t i = 0; i < profile->arc_count; i++) {
            const struct arc *arc = &profile->arcs[i];
            if (gmon->visible[callers[arc->caller]] && !gmon->visible[arc->callee] &&
                arc->calls > most[arc->callee]) {
                most[arc->callee] = arc->calls;
                callers[arc->callee] = callers[arc->caller];
            }
        }
    }
    return callers;
}

static bool put_arcs(struct gmon *gmon, GError **error)
{
    const struct profile *profile = gmon->profile;
    g_autofree uint32_t *callers = visible_callers(gmon);
    uint64_t repeats = 0;
    for (const struct arc *arc = profile->arcs; arc < profile->arcs + profile->arc_count; arc++) {
        if (!gmon->visible[callers[arc->caller]] || !gmon->visible[arc->callee])
            continue;
        repeats += arc->calls / UINT32_MAX;
        if (repeats > MAX_ARC_RECORDS)
            return FAIL(error, "there are too many calls for gmon.out");
        for (uint64_t left = arc->calls; left > 0; left -= MIN(left, UINT32_MAX)) {
            put_field(gmon, GMON_TAG_CG_ARC, 1);
            put_field(gmon, address_in(gmon, callers[arc->caller]), profile->word_size);
            put_field(gmon, address_in(gmon, arc->callee), profile->word_size);
            put_field(gmon, MIN(left, UINT32_MAX), 4);
        }
    }
    return true;
}

static uint32_t find_module(const struct profile *profile, const char *glob)
{
    for (uint32_t i = 0; i < profile->module_count; i++) {
        g_autofree char *name = g_path_get_basename(profile->modules[i].path);
        if (g_pattern_match_simple(glob, name) ||
            g_pattern_match_simple(glob, profile->modules[i].path))
            return i;
    }
    return PROFILE_NONE;
}

bool export_gmon(FILE *stream, const struct export_job *job, GError **error)
{
    const struct profile *profile = job->profile;
    if (profile->lacks_sites && !calls_are_known(profile, error))
        return false;
    if (!profile->has_calls && !profile->has_time)
        return FAIL(error, "gmon.out holds call counts and time, and this capture has neither; "
                           "build with the plugin's default mode");
    uint32_t module = job->module ? find_module(profile, job->module) : 0;
    if (module == PROFILE_NONE)
        return FAIL(error, "no module matches '%s'", job->module);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autofree bool *visible = find_visible(profile, module);
    struct gmon gmon = {profile, bytes, visible, 0};

    g_byte_array_append(bytes, (const guint8 *)GMON_MAGIC, 4);
    put_field(&gmon, GMON_VERSION, 4);
    while (bytes->len < sizeof(struct gmon_hdr))
        put_field(&gmon, 0, 1);
    put_times(&gmon);
    if (bytes->len == sizeof(struct gmon_hdr))
        return FAIL(error, "no function of %s ran, or it has no symbols; --module chooses another",
                    profile->modules[module].path);
    if (!put_arcs(&gmon, error))
        return false;
    fwrite(bytes->data, 1, bytes->len, stream);
    return true;
}
