/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The libFuzzer target of 'make fuzz'. For speed, an input is put to only one use. */
#include "config.h"

#include "export/export.h"
#include "export/frames.h"
#include "load/coverage.h"
#include "model/curve.h"
#include "symbols/elf-file.h"
#include "tests/exercise.h"
#include "tests/mutator.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);
const char *__asan_default_options(void);
__typeof__(elf_file_find) __wrap_elf_file_find;

/* An input frees all that it allocates, so a short quarantine is enough. */
const char *__asan_default_options(void)
{
    return "quarantine_size_mb=4:malloc_context_size=0:allocator_release_to_os_interval_ms=-1";
}

Elf *__wrap_elf_file_find(G_GNUC_UNUSED const struct module_identity *module,
                          G_GNUC_UNUSED const struct binary_search *search,
                          G_GNUC_UNUSED GError **error)
{
    return NULL;
}

static void export_something(const struct profile *profile, struct choice choice, FILE *stream)
{
    static exporter *const exporters[] = {export_callgrind, export_folded, export_gmon,
                                          export_html,      export_massif, export_mtuner,
                                          export_pprof,     export_trace};
    exporter *write = exporters[choice.output % G_N_ELEMENTS(exporters)];
    g_autoptr(FramedProfile) framed = framed_profile_new(profile);
    const struct export_job job = {framed,
                                   .heap = choice.settings % profile->heap_count,
                                   .metric = choice.settings % METRIC_COUNT,
                                   .until = UINT64_MAX,
                                   .size_limit = 4096 + 256U * choice.settings,
                                   .base = choice.settings % 2 ? framed : NULL};
    bool lacks_time = (write == export_html || write == export_trace) && !profile->has_clock;
    if (!lacks_time || count_operations_as_time(framed, NULL))
        write(stream, &job, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    enum { FIRST_EXPORT = 210, COVERAGE = 250, FIRST_PACKING };
    static FILE *stream;
    struct choice choice;
    if (size < sizeof choice)
        return 0;
    memcpy(&choice, input, sizeof choice);
    stream = stream ? stream : fopen("/dev/null", "we");
    const char *file = file_holding(input + sizeof choice, size - sizeof choice);
    if (choice.output == COVERAGE) {
        GArray *files = coverage_read(file, choice.settings % 3, NULL);
        g_clear_pointer(&files, g_array_unref);
        return 0;
    }
    if (choice.output >= FIRST_PACKING) {
        check_packing(file);
        return 0;
    }
    g_autoptr(Profile) profile = profile_load(file, some_options(choice.options), NULL);
    if (profile && choice.output >= FIRST_EXPORT)
        export_something(profile, choice, stream);
    else if (profile)
        show_something(profile, choice.output, choice.settings, stream);
    return 0;
}
