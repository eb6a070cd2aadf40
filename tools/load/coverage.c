/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "load/coverage.h"

#include "load/reading.h"

struct request {
    GArray *files;
    uint32_t wanted, runs;
};

static void clear_file(gpointer data)
{
    struct coverage_file *file = data;
    g_free(file->name);
    g_bytes_unref(file->bytes);
}

static bool read_files(struct reading *reading, void *data, GError **error)
{
    struct request *request = data;
    if (++request->runs != MAX(request->wanted, 1))
        return true;
    const size_t end_size = strlen(MEMPROF_COVERAGE_END);
    for (uint32_t i = 0;; i++) {
        struct cursor table = run_table(reading->run, MEMPROF_COVERAGE, i);
        if (cursor_left(&table) == 0)
            return true;
        const uint8_t *name_end = memchr(table.next, 0, cursor_left(&table));
        /* Lost bytes would read as lines that never ran. */
        if (run_is_damaged(reading->run) || reading->run->header.state == MEMPROF_RUNNING ||
            !name_end || (size_t)(table.end - name_end) <= end_size ||
            memcmp(table.end - end_size, MEMPROF_COVERAGE_END, end_size) != 0)
            return FAIL(error, "it is cut short or damaged, so its coverage would be wrong");
        struct coverage_file file = {
            g_strdup((const char *)table.next),
            g_bytes_new(name_end + 1, (size_t)(table.end - name_end) - 1 - end_size)};
        g_array_append_val(request->files, file);
    }
}

static bool check_request(const struct request *request, GError **error)
{
    if (request->wanted > request->runs || (request->wanted == 0 && request->runs > 1))
        return FAIL(error, "it holds %u run%s; choose one with --run", request->runs,
                    request->runs == 1 ? "" : "s");
    return request->files->len > 0 ||
           FAIL(error, "it holds no coverage; build the firmware with --coverage "
                       "-fprofile-info-section=gcov_info, and send the capture through a port");
}

GArray *coverage_read(const char *capture, uint32_t run, GError **error)
{
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct coverage_file));
    g_array_set_clear_func(files, clear_file);
    struct request request = {files, run, 0};
    const struct load_options options = {.names_optional = true};
    g_autoptr(Profile) profile = profile_load_runs(capture, &options, read_files, &request, error);
    if (!profile)
        return NULL;
    if (check_request(&request, error))
        return g_steal_pointer(&files);
    g_prefix_error(error, "%s: ", capture);
    return NULL;
}
