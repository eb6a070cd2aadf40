/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "watch/census.h"

#include "failure.h"
#include "linux/resident/census.h"
#include "watch/target.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

struct outside {
    struct census census;
    int memory, pagemap;
    const GArray *mappings;
};

static const struct outside *outside_of(const struct census *census)
{
    return (const struct outside *)census;
}

static void census_read(const struct census *census, void *to, uintptr_t from, size_t size)
{
    ssize_t done = pread(outside_of(census)->memory, to, size, (off_t)from);
    done = MAX(done, 0);
    memset((char *)to + done, 0, size - (size_t)done);
}

static long census_scan(const struct census *census, struct page_scan *scan)
{
    return ioctl(outside_of(census)->pagemap, SCAN_PAGES, scan);
}

static bool list_runs_of(struct census *census, const struct process_mapping *mapping)
{
    enum { PRESENT_BIT = 63, FILE_BIT = 61 };
    uint64_t entries[1024];
    for (uintptr_t at = mapping->start; at < mapping->end;) {
        size_t count = MIN((mapping->end - at) / census->page_size, G_N_ELEMENTS(entries));
        if (pread(outside_of(census)->pagemap, entries, count * sizeof *entries,
                  (off_t)(at / census->page_size * sizeof *entries)) !=
            (ssize_t)(count * sizeof *entries))
            return true;
        for (size_t i = 0; i < count; i++, at += census->page_size)
            if (entries[i] >> PRESENT_BIT &&
                !census_add_run(census, at, at + census->page_size, entries[i] >> FILE_BIT & 1))
                return false;
    }
    return true;
}

static bool census_list_runs_slowly(struct census *census)
{
    const GArray *mappings = outside_of(census)->mappings;
    for (uint32_t i = 0; i < mappings->len; i++) {
        const struct process_mapping *mapping = &g_array_index(mappings, struct process_mapping, i);
        if (mapping->rights[1] == 'w' &&
            (mapping->end - mapping->start) / census->page_size <= CENSUS_MOST_LISTED_PAGES &&
            !list_runs_of(census, mapping))
            return false;
    }
    return census->run_count > 0;
}

static struct census_status status_of(uint32_t process)
{
    g_autofree char *text = process_file(process, "status");
    return census_parse_status(text ? text : "");
}

uint64_t process_resident_bytes(uint32_t process)
{
    return status_of(process).total;
}

static GBytes *take_census(struct census *census, uint64_t sources, uint64_t time, GError **error)
{
    census_read(census, &census->sources, sources, sizeof census->sources);
    if (census->sources.layout != CENSUS_LAYOUT) {
        (void)FAIL(error, "its runtime is of another version than this memprof");
        return NULL;
    }
    const GArray *mappings = outside_of(census)->mappings;
    for (uint32_t i = 0; i < mappings->len; i++) {
        const struct process_mapping *mapping = &g_array_index(mappings, struct process_mapping, i);
        if (g_str_equal(mapping->name, "[heap]")) {
            census->break_start = census->break_start ? census->break_start : mapping->start;
            census->break_end = mapping->end;
        }
    }
    g_autofree void *memory = g_try_malloc0(census_prepare(census));
    const struct memprof_chunk *chunk = memory ? census_take(census, memory) : NULL;
    if (!chunk) {
        (void)FAIL(error, "its pages could not be listed");
        return NULL;
    }
    census->result->time = time;
    return g_bytes_new(chunk + 1, chunk->length);
}

static int open_process_file(uint32_t process, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%" PRIu32 "/%s", process, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

GBytes *process_census(uint32_t process, uint64_t sources, uint64_t time, GError **error)
{
    g_autoptr(GArray) mappings = process_mappings(process);
    struct outside outside = {{.status = status_of(process),
                               .page_size = (uintptr_t)getpagesize(),
                               .least_share = CENSUS_FINE_SHARE},
                              .pagemap = open_process_file(process, "pagemap"),
                              .mappings = mappings};
    outside.memory = open_process_file(process, "mem");
    GBytes *payload = NULL;
    if (outside.memory < 0 || !mappings)
        (void)FAIL(error, "reading its memory needs the right to debug it, which root has (%s)",
                   g_strerror(errno));
    else
        payload = take_census(&outside.census, sources, time, error);
    if (outside.memory >= 0)
        close(outside.memory);
    if (outside.pagemap >= 0)
        close(outside.pagemap);
    return payload;
}
