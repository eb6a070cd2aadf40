/* SPDX-License-Identifier: GPL-3.0-or-later */
/* pprof's format: a gzipped protocol buffer. Messages that follow each other merge into one,
   so each part is written as soon as it is known, and memory does not follow the output. */
#include "config.h"

#include "export/export.h"
#include "export/frames.h"
#include "failure.h"
#include "tools/export/pprof.pb-c.h"
#include "views/terminal.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

struct pprof {
    ProtobufCBuffer buffer;
    gzFile file;
    const struct export_job *job;
    struct numbering *strings, *files, *functions;
    bool *location_written;
};

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
    gzfwrite(bytes, 1, size, ((struct pprof *)buffer)->file);
}

static void write_part(struct pprof *pprof, const Pprof__Profile *part)
{
    pprof__profile__pack_to_buffer(part, &pprof->buffer);
}

#define WRITE_ONE(pprof, field, item)                                                              \
    do {                                                                                           \
        __typeof__(item) only = item;                                                              \
        Pprof__Profile part = PPROF__PROFILE__INIT;                                                \
        part.n_##field = 1;                                                                        \
        part.field = &only;                                                                        \
        write_part(pprof, &part);                                                                  \
    } while (0)

/* pprof prints names to the terminal as they are. */
static int64_t string_index(struct pprof *pprof, const char *string)
{
    bool is_new;
    uint32_t index = number_of_string(pprof->strings, *string ? string : NULL, &is_new);
    if (is_new) {
        g_autofree char *safe = terminal_safe(string);
        WRITE_ONE(pprof, string_table, (char *)safe);
    }
    return index;
}

static int64_t sample_type_name(struct pprof *pprof, enum metric metric)
{
    const struct metric_description *row = &metric_descriptions[metric];
    return string_index(pprof, row->go_name ? row->go_name : row->name);
}

static void write_header(struct pprof *pprof)
{
    const struct profile *profile = pprof->job->profile;
    string_index(pprof, "");
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (!metric_is_known(profile, metric, NULL))
            continue;
        Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
        type.type = sample_type_name(pprof, metric);
        type.unit = string_index(pprof, unit_names[metric_descriptions[metric].unit]);
        WRITE_ONE(pprof, sample_type, &type);
    }
    for (uint32_t i = 0; i < profile->problem_count; i++)
        WRITE_ONE(pprof, comment, string_index(pprof, profile->problems[i]));
    Pprof__Profile header = PPROF__PROFILE__INIT;
    header.time_nanos = (int64_t)(profile->start_date * 1000000000);
    header.duration_nanos = (int64_t)profile->duration;
    header.default_sample_type = sample_type_name(pprof, METRIC_BYTES_ALLOCATED);
    write_part(pprof, &header);
}

static void write_mapping(struct pprof *pprof, uint32_t index)
{
    const struct module *module = &pprof->job->profile->modules[index];
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = index + 1;
    mapping.memory_start = module->start;
    mapping.memory_limit = module->end;
    mapping.filename = string_index(pprof, module->path);
    mapping.build_id = string_index(pprof, module->build_id);
    mapping.has_functions = mapping.has_filenames = true;
    mapping.has_line_numbers = mapping.has_inline_frames = true;
    WRITE_ONE(pprof, mapping, &mapping);
}

/* A line has no file of its own, so a function with lines in two files is written twice. */
static uint64_t function_id(struct pprof *pprof, const struct location *location)
{
    const struct function *source = &pprof->job->profile->functions[location->function];
    bool is_new;
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = 1 + number_of_pair(pprof->functions, location->function,
                                     number_of_string(pprof->files, location->file, NULL), &is_new);
    if (is_new) {
        function.name = string_index(pprof, source->short_name);
        function.system_name = string_index(pprof, source->symbol);
        function.filename = string_index(pprof, location->file);
        function.start_line = location->file == source->file ? source->line : 0;
        WRITE_ONE(pprof, function, &function);
    }
    return function.id;
}

static uint64_t location_id(struct pprof *pprof, uint32_t index)
{
    if (!pprof->location_written[index]) {
        const struct location *source = &pprof->job->profile->locations[index];
        uint32_t module = pprof->job->profile->functions[source->function].module;
        Pprof__Line line = PPROF__LINE__INIT, *lines = &line;
        line.function_id = function_id(pprof, source);
        line.line = source->line;
        Pprof__Location location = PPROF__LOCATION__INIT;
        location.id = index + 1;
        location.mapping_id = module == PROFILE_NONE ? 1 : module + 1;
        location.n_line = 1;
        location.line = &lines;
        WRITE_ONE(pprof, location, &location);
        pprof->location_written[index] = true;
    }
    return index + 1;
}

static void write_sample(struct pprof *pprof, const struct path *path)
{
    const struct profile *profile = pprof->job->profile;
    int64_t values[METRIC_COUNT], any = 0;
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.value = values;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_is_known(profile, metric, NULL))
            any |= values[sample.n_value++] = (int64_t)export_value(pprof->job, path, metric);
    if (!any)
        return;

    struct stack stack;
    uint64_t locations[MAX_STACK_FRAMES];
    stack_of_node(profile, path->node, &stack);
    for (uint32_t i = 0; i < stack.count; i++)
        locations[i] = location_id(pprof, stack.locations[i]);
    sample.n_location_id = stack.count;
    sample.location_id = locations;

    static const char *const keys[] = {"tag", "type", "allocator"};
    const char *texts[] = {path->tag, path->type,
                           path->allocator ? profile->functions[path->allocator].short_name : ""};
    Pprof__Label labels[G_N_ELEMENTS(keys)], *used[G_N_ELEMENTS(keys)];
    sample.label = used;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (!*texts[i])
            continue;
        pprof__label__init(&labels[i]);
        labels[i].key = string_index(pprof, keys[i]);
        labels[i].str = string_index(pprof, texts[i]);
        used[sample.n_label++] = &labels[i];
    }
    WRITE_ONE(pprof, sample, &sample);
}

bool export_pprof(FILE *stream, const struct export_job *job, GError **error)
{
    const struct profile *profile = job->profile;
    g_autoptr(Numbering) strings = numbering_new(), files = numbering_new(),
                         functions = numbering_new();
    g_autofree bool *written = g_new0(bool, profile->location_count);
    struct pprof pprof = {
        {append}, gzdopen(dup(fileno(stream)), "wb3"), job, strings, files, functions, written};
    if (pprof.file) {
        write_header(&pprof);
        for (uint32_t i = 0; i < profile->module_count; i++)
            write_mapping(&pprof, i);
        for (uint32_t i = 0; i < profile->path_count; i++)
            write_sample(&pprof, &profile->paths[i]);
    }
    int status;
    gzerror(pprof.file, &status);
    return (gzclose(pprof.file) == Z_OK && status == Z_OK) ||
           FAIL(error, "cannot write the profile: %s", g_strerror(errno));
}
