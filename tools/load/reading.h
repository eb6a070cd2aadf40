/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The work of adding one run to a profile, shared by the files that do it. */
#ifndef MEMPROF_LOAD_READING_H
#define MEMPROF_LOAD_READING_H

#include "capture/records.h"
#include "failure.h"
#include "load/builder.h"
#include "model/events.h"
#include "symbols/binary.h"

struct loaded_module {
    struct module_identity identity;
    uint32_t in_profile;
    uint32_t first; /* index of the first module that is the same file */
    bool has_functions;
    bool shares_name;      /* with another build in this run */
    struct binary *binary; /* null until needed */
};

/* A function that ran, and the start of its counters. */
struct counter_owner {
    uint32_t offset, module;
    const struct probed_function *function; /* or null */
    struct memprof_function record;
};

/* What a frame key stands for. */
struct key_frames {
    uint64_t key;
    uint32_t function; /* whose code it is in */
    uint32_t callee;   /* or 0 */
    const char *type;
    uint32_t site_flags;
    bool is_part, callee_counted;
    uint32_t location_count;
    uint32_t locations[]; /* outermost first */
};

/* What a run of frame keys stands for. There can be millions, so it is kept small. */
struct resolved_stack {
    const char *tag, *type;
    const char *callers_type;      /* the type before the last function was entered */
    const struct key_frames *site; /* the last frame key, if that is a SITE */
    uint32_t node;
    uint32_t base;     /* the node outside the last frame key's frames */
    uint32_t function; /* of the last frame key, until a RETURN key gives its line; or 0 */
    uint32_t heap, allocator, origin;
    uint32_t path;       /* PROFILE_NONE until asked for */
    uint16_t tail_marks; /* of the tail calls made under the site */
    uint8_t site_flags;
    uint8_t cut : 1, fault : 6;
    uint8_t is_in_c_library : 1; /* origin then numbers a frame that has yet to be added */
};

struct marker_origin {
    uint32_t marker; /* in the profile, or PROFILE_NONE */
    uint32_t path;   /* in the run */
};

struct reading {
    struct builder *builder;
    struct run *run;
    GError *error;                     /* the first */
    struct chunk_reader *trace_reader; /* only while the run is being added */
    bool binaries_missing;
    struct binary *no_binary;
    GArray *modules;        /* of loaded_module; never empty */
    GArray *probed_modules; /* the indices of those with functions that ran */
    GArray *counter_owners; /* by offset */
    GHashTable *namesakes;  /* a source function's name to its probed functions */
    GHashTable
        *local_files;       /* a local name to the file of its code; to null if there are several */
    GHashTable *names;      /* a symbol to its demangled name */
    GHashTable *frame_keys; /* of key_frames */
    GHashTable *unwound_numbers; /* a frame key to its place in the next, plus 1 */
    GArray *unwound;
    struct resolved_stack *resolved_stacks; /* by the index of a record in PATHS */
    size_t resolved_stack_count;            /* never 0 once they are read */
    GArray *heaps;                          /* from the run's indices to the profile's */
    GHashTable *regions;                    /* null if no heap has any */
    GArray *threads;                        /* likewise, from contexts */
    GArray *markers;                        /* of marker_origin */
    uint32_t first_marker;                  /* of this run, in the profile */
    GHashTable *failure_markers;            /* path to marker, of those that a replay has added */
    GHashTable *carries;                    /* of the counts that have wrapped */
    struct tail_calls *tail_calls;
    uint64_t key_locations;
    struct quota quota;
    bool recounted; /* its totals come from its events */
    struct moment from, until;
};

/* table-limits.c: refuses a table with too many records, before any is read. */
void check_table_limits(struct reading *reading);

/* modules.c */
void read_modules(struct reading *reading);
/* Never null, though it may be empty. */
struct binary *reading_binary(struct reading *reading, uint32_t module);
/* Or null. */
struct loaded_module *reading_module(const struct reading *reading, uint32_t module);

/* functions.c */
void read_functions(struct reading *reading);
void read_unused_functions(struct reading *reading);
void settle_unused_functions(struct builder *builder);
void label_functions(struct builder *builder);
/* The function that NAME means in the unit of FROM. FILE may help to tell. Any of the
   last three may be null. COUNTED is set if the function counts its own entries. */
uint32_t function_named(struct reading *reading, const char *name,
                        const struct probed_function *from, const char *file, bool *counted);
/* The site table's entries for a source function and its clones, or null. */
const GPtrArray *functions_with_name(const struct reading *reading, const char *name);
uint32_t function_called(struct reading *reading, const char *name,
                         const struct probed_function *from, bool *counted);
uint32_t function_at(struct reading *reading, uint32_t module, uint64_t address, bool *counted);

/* site-types.c: the site in SYMBOL at these frames, or null if several there disagree on a type. */
const struct site *site_at_lines(const struct reading *reading, const struct symbol *symbol,
                                 const struct source_frame *frames, uint32_t count);

/* frame-keys.c */
/* Lands inside the call on every architecture: no call is shorter, and it is
   enough to clear the Thumb bit too. */
enum { RETURN_TO_CALL = 2 };
const struct key_frames *key_frames(struct reading *reading, struct memprof_frame_key frame_key);
/* The function of a frame key's address, without the cost of DWARF. */
uint32_t key_function(struct reading *reading, struct memprof_frame_key frame_key, bool *counted);
/* Whether a FUNCTION frame key stands for a libcall, on bare metal. */
bool key_is_libcall(struct reading *reading, struct memprof_frame_key frame_key);
uint64_t key_address(struct memprof_frame_key frame_key);
struct resolved_stack resolved_stack_start(struct reading *reading);
void resolved_stack_extend(struct reading *reading, struct resolved_stack *stack,
                           struct memprof_frame_key frame_key);
uint32_t resolved_stack_path(struct reading *reading, struct resolved_stack *stack);
void read_paths(struct reading *reading);
/* An absent index gives the empty path. */
struct resolved_stack *reading_resolved_stack(const struct reading *reading, uint64_t index);

/* header.c */
void read_header(struct reading *reading);
/* Whether the run's process was still writing to this very file when it was opened. */
bool reading_is_running(const struct reading *reading);
const char *reading_name(struct reading *reading, uint32_t name);
uint64_t reading_time(const struct reading *reading, uint64_t ticks);

/* threads.c */
void read_threads(struct reading *reading);
uint32_t reading_thread(const struct reading *reading, uint64_t context);

/* calls.c */
void read_calls(struct reading *reading);
struct call_site site_of(const struct key_frames *frames, uint32_t callee, uint64_t calls);

/* samples.c; after the calls */
void read_samples(struct reading *reading);

/* trace.c; from the trace, the samples or both */
void read_times(struct reading *reading);

/* totals.c */
void read_heaps(struct reading *reading);
uint32_t reading_heap(struct reading *reading, uint32_t index);
void read_markers(struct reading *reading);
/* The marker of the first failure on PATH, or PROFILE_NONE. The first replay adds it at INDEX, and
   later ones find it. */
uint32_t failure_marker(struct reading *reading, uint32_t path, uint32_t index, uint32_t thread,
                        uint64_t time);
void read_totals(struct reading *reading);
void read_leaks(struct reading *reading);
/* TOTALS has its share of the peak in bytes_at_peak, whatever its stamp. */
void add_totals(struct builder *builder, uint32_t path, const struct memprof_totals *totals,
                uint64_t live_blocks);
void add_peak(struct builder *builder, uint32_t index, uint64_t bytes, uint64_t time);
void set_timeline(struct builder *builder, uint32_t index, const struct memprof_timeline *timeline,
                  double bucket_time);
/* Appends to POINTS. */
void read_timeline(struct reading *reading, uint32_t kind, GArray *points);
/* Both leave one holding for each path that holds anything. */
GArray *read_holdings(struct reading *reading, struct cursor table);
void sum_holdings(GArray *holdings);
void sum_heaps(struct builder *builder, bool peaks_too);

/* resident.c */
void read_resident(struct reading *reading);
/* After the last run. */
void settle_resident(struct builder *builder);

/* replay.c */
bool replay(struct reading *reading, struct chunk_reader *reader, event_visitor *visit, void *data,
            GError **error);

/* recount.c */
void recount(struct reading *reading, struct chunk_reader *reader);

/* Makes a sealed profile's timelines and sizes agree with its filter. It needs events. */
bool recount_history(struct builder *builder, GError **error);

/* filter.c */
bool filter_needs_events(const struct filter *filter);

void read_window(struct reading *reading);
/* The options that choose blocks, as they would be typed. Free it with g_free. */
char *describe_selection(const struct load_options *options);
bool apply_filter(struct builder *builder, GError **error);

/* charge.c */
void charge_user_code(struct builder *builder);

/* suppressions.c */
bool apply_suppressions(struct builder *builder, GError **error);

/* load.c. Calls AFTER_RUN, if it is not null, once each run has been added. */
typedef bool run_visitor(struct reading *reading, void *data, GError **error);
struct profile *profile_load_runs(const char *file, const struct load_options *options,
                                  run_visitor *after_run, void *data, GError **error);

#define READING_FAIL(reading, ...)                                                                 \
    ((reading)->error ? (void)0 : (void)FAIL(&(reading)->error, __VA_ARGS__))

/* Shares can add up to less than nothing if some were lost, or changed while being read. */
static inline uint64_t unless_negative(uint64_t sum)
{
    return (int64_t)sum < 0 ? 0 : sum;
}

static inline bool reading_failed(const struct reading *reading)
{
    return reading->error || reading->builder->refusal;
}

/* Whether a loop over a table's records should go on. */
static inline bool more_records(const struct reading *reading, const struct cursor *table)
{
    return cursor_left(table) > 0 && !reading_failed(reading);
}

#endif
