/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "tests/exercise.h"

#include "load/pack.h"
#include "views/catalogue.h"
#include "views/changes.h"
#include "views/gates.h"
#include "views/json.h"

#include <sys/mman.h>
#include <unistd.h>

const char *file_holding(const void *bytes, size_t size)
{
    static int descriptor = -1;
    static char name[32];
    if (descriptor < 0) {
        descriptor = memfd_create("capture", MFD_CLOEXEC);
        g_snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
    }
    if (pwrite(descriptor, bytes, size, 0) != (ssize_t)size ||
        ftruncate(descriptor, (off_t)size) != 0)
        g_error("cannot write %s", name);
    return name;
}

char *json_of(const void *bytes, size_t size, bool *complete)
{
    const struct load_options options = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = profile_load(file_holding(bytes, size), &options, &error);
    g_assert_true(!profile != !error);
    *complete = profile && profile->complete;
    if (!profile)
        return NULL;
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    json_report(profile, true, stream);
    fclose(stream);
    g_assert_true(g_utf8_validate_len(text, length, NULL));
    return text;
}

static const struct load_options options[] = {
    {.from_events = false},
    {.from_events = true},
    {.filter = {.function = "*a*"}},
    {.filter = {.thread = "*a*"}, .accepts_allocations_only = true},
    {.filter = {.tag = "?*"}},
    {.filter = {.heap = "p*"}},
    {.filter = {.function = "*", .thread = "*", .min_size = 2, .max_size = 1000}},
    {.filter = {.from = "#1", .until = "10ms"}}};

const struct load_options *some_options(unsigned choice)
{
    return &options[choice % G_N_ELEMENTS(options)];
}

static void show_diff(struct view *view)
{
    g_autoptr(Matching) matching = matching_new(view->profile, view->profile);
    for (const struct diff_view *entry = diff_views; entry->name; entry++)
        diff_view_show(entry, *view, matching, NULL);
}

static void show_check(struct view *view)
{
    g_autoptr(GArray) limits = g_array_new(FALSE, FALSE, sizeof(struct limit));
    g_array_append_vals(limits,
                        (struct limit[]){{.metric = view->metric},
                                         {.subject = ON_STACK},
                                         {.subject = ON_RESIDENT_PEAK}},
                        3);
    struct gate gate = {*view, {NULL, view->profile}, limits};
    if (gate_can_judge(&gate, NULL))
        gate_passes(&gate);
}

static void show_json(struct view *view)
{
    json_report(view->profile, true, view->terminal->stream);
}

static view_function *const outside_catalogue[] = {show_json, show_problems, view_info, show_diff,
                                                   show_check};

static unsigned view_count(void)
{
    unsigned count = 0;
    while (view_catalogue[count].name)
        count++;
    return count + G_N_ELEMENTS(outside_catalogue);
}

void show_something(const struct profile *profile, uint8_t view, uint8_t settings, FILE *stream)
{
    struct terminal terminal = {.stream = stream, .width = 20U + settings};
    struct view shown = {&terminal,
                         profile,
                         .metric = settings % METRIC_COUNT,
                         .top = settings / 64,
                         .depth = settings / 16 % 4,
                         .threshold = 0.01,
                         .function = "*a*",
                         .snapshots = settings % 2 ? "#1,#2" : NULL,
                         .address = 8};
    size_t index = view % view_count();
    if (index < G_N_ELEMENTS(outside_catalogue))
        outside_catalogue[index](&shown);
    else
        view_show(&view_catalogue[index - G_N_ELEMENTS(outside_catalogue)], shown, NULL);
    view_clear(&shown);
}

void check_packing(const char *file)
{
    g_autofree char *packed = NULL;
    size_t size;
    FILE *stream = open_memstream(&packed, &size);
    bool done = pack_capture(file, &(struct pack_options){.in_place = false}, stream, NULL);
    fclose(stream);
    if (!done)
        return;
    GError *error = NULL;
    g_autoptr(Profile) before = profile_load(file, options, &error);
    g_assert_no_error(error);
    g_autoptr(Profile) after = profile_load(file_holding(packed, size), options, &error);
    g_assert_no_error(error);
    g_assert_true(after->complete == before->complete);
    g_assert_cmpuint(after->heap_count, ==, before->heap_count);
    for (uint32_t i = 0; i < before->heap_count; i++)
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            g_assert_cmpuint(after->heaps[i].metrics[metric], ==, before->heaps[i].metrics[metric]);
}

void exercise(const void *bytes, size_t size)
{
    const char *file = file_holding(bytes, size);
    FILE *stream = fopen("/dev/null", "we");
    for (unsigned i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autoptr(Profile) profile = profile_load(file, &options[i], NULL);
        for (unsigned view = 0; profile && view < view_count(); view++)
            show_something(profile, (uint8_t)view, (uint8_t)(METRIC_PEAK_BYTES + i), stream);
    }
    fclose(stream);
    check_packing(file);
}
