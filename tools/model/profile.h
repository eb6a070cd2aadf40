/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The profile: all that a capture says, with names. Views and exporters know
   only this.

   Things refer to each other by index. Strings belong to the profile, are never
   null, are valid UTF-8, and are equal exactly when their pointers are. They may
   hold any character, control characters included. Times are nanoseconds from
   the start of the run. Paths can be a million frames deep: do not recurse. */
#ifndef MEMPROF_MODEL_PROFILE_H
#define MEMPROF_MODEL_PROFILE_H

#include "model/metrics.h"
#include "model/resident.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PROFILE_NONE UINT32_MAX
#define SYSTEM_HEAP "system"
/* Stands for the runtime's code. In a static link its files have this name: see file_symbol.h. */
#define RUNTIME_FUNCTION "(memprof)"
#define RUNTIME_EXPLANATION                                                                        \
    RUNTIME_FUNCTION " is the profiler's own work, such as recording allocations. The plain "      \
                     "program does not spend this time."

struct module {
    const char *path;
    const char *build_id; /* in hexadecimal, or empty */
    uint64_t bias, start, end;
};

/* A source function, with all its clones. Function 0 is "(unknown)". */
struct function {
    const char *name;       /* demangled, with parameters */
    const char *short_name; /* without parameters and template arguments */
    const char *symbol;     /* mangled */
    const char *file;       /* of its definition, or empty */
    uint32_t line;
    uint32_t module;        /* or PROFILE_NONE */
    uint64_t address, size; /* at link time; size is 0 if it has no code of its own */
    uint64_t calls;
    uint64_t self_time, total_time;
    struct timing *timing; /* see spans.h; null unless it was traced */
    bool probed;
    const char *code_symbol; /* at that address, such as "f.isra.0"; null if size is 0 */
    const char *label;       /* the short name, with what tells it from others in a list */
};

/* A line in a function. Location 0 is in function 0. */
struct location {
    const char *file;
    uint32_t line;
    uint32_t function;
    uint32_t inlined; /* 1 if the function was inlined into the frame outside it */
    uint64_t address; /* at link time, of one call made here; 0 if only the line is known */
    bool forwards;    /* the compiler says that its blocks are its caller's doing */
};

/* The tree of frames. Node 0 is the root, and no frame. A parent comes before
   its children, and no two children of a node have the same location. */
struct node {
    uint32_t parent;
    uint32_t location;
    uint32_t depth; /* frames from here to the root */
};

enum fault { FAULT_NONE, FAULT_FAILED_ALLOCATION, FAULT_UNKNOWN_FREE, FAULT_DOUBLE_FREE };
extern const char *const fault_names[];

/* The blocks that came from one node in one way. Path 0 has no frames. A path's metrics may all
   be zero: it is a fault's, which has a record in faults, or its blocks are charged to another. */
struct path {
    const char *tag;    /* nested tags as "outer/inner", or empty */
    const char *type;   /* or empty */
    uint32_t node;      /* the innermost frame */
    uint32_t heap;      /* 0 is the system heap */
    uint32_t allocator; /* the function that the innermost frame called, or 0 */
    uint32_t origin;    /* the location without probes that allocated, or 0 */
    uint32_t cut;       /* 1 if deeper frames were lost */
    uint32_t fault;     /* an enum fault */
    uint64_t metrics[METRIC_COUNT];
    bool suppressed; /* a known leak: its blocks are live, but not lost */
};

struct fault_record {
    uint32_t path;
    uint64_t count, bytes;
};

/* What one thread allocated and spent on one path. */
struct share {
    uint32_t path, thread;
    uint64_t allocations, bytes_allocated;
    uint64_t time;
};

/* What a forked process began with, and how much of that it freed. No metric counts these. */
struct inherited_blocks {
    uint64_t bytes, bytes_freed, frees;
};

/* A heap from this time to the next point's, or to the end. */
struct timeline_point {
    uint64_t time;
    uint64_t highest_bytes, last_bytes;
};

/* Class 0 is 0 bytes, and class n is from 2^(n-1) to 2^n - 1. */
enum { PROFILE_SIZE_CLASSES = 65 };

/* Heap 0 is "system". Heaps are never added up: one may be carved from another. */
struct heap {
    const char *name;
    uint64_t peak_time;
    struct inherited_blocks inherited;
    uint64_t metrics[METRIC_COUNT];
    /* These two are empty if the totals do not have them; curve.h then asks the events. */
    uint64_t sizes[PROFILE_SIZE_CLASSES]; /* of its allocations */
    struct timeline_point *timeline;
    uint32_t timeline_count;
    bool tells_free_bytes;
    uint64_t free_bytes, least_free_bytes; /* the lowest of its arenas, and of merged runs */
};

void heap_forget_history(struct heap *heap);

struct stack_frame {
    uint32_t location;
    bool is_unprobed; /* it stands for a run of frames without probes */
    uint64_t bytes;   /* 0 for an inlined frame */
};

struct thread {
    const char *name;
    const char *kind; /* "thread", "fiber", "task" or "interrupt" */
    uint32_t system_id;
    uint32_t lives; /* how many short-lived threads this stands for */
    bool ended;
    uint32_t last_node;   /* where it was when the capture ends */
    uint32_t last_callee; /* what that frame called last, which may be running yet; or 0 */
    uint64_t allocations, bytes_allocated; /* from the system heap; if that is unused, from all */
    uint64_t time;
    uint64_t stack_size_bytes;     /* 0 if it is not known */
    uint64_t stack_reserved_bytes; /* taken before its function runs, and not in the peak */
    uint64_t stack_peak_bytes;
    struct stack_frame *stack_peak_frames; /* innermost first */
    uint32_t stack_peak_frame_count;
};

/* Calls from one line. The caller is the function whose code makes the call; the
   location may be in a function that was inlined into it. */
struct call_site {
    uint32_t caller, callee, location;
    uint64_t calls;
    uint64_t library_time; /* sampled in the callee, if that has no probes */
};

/* All calls from one function to another. */
struct arc {
    uint32_t caller, callee;
    uint64_t calls;
};

struct holding {
    uint32_t path;
    uint64_t live_bytes, live_blocks;
};

enum marker_kind { MARKER_MARK, MARKER_SNAPSHOT, MARKER_FAILURE };
extern const char *const marker_kind_names[];

struct marker {
    const char *name;
    enum marker_kind kind;
    uint32_t node, thread;
    uint64_t time;
    uint64_t live_bytes;      /* of the system heap */
    struct holding *holdings; /* of a snapshot or a failure; one for each path that held any */
    uint32_t holding_count;
    uint64_t allocations; /* so far, in all heaps; 0 if that is not known */
    bool is_external;     /* 'memprof snapshot' took it, so it has no place among the events */
};

/* A probed function that was never entered. */
struct unused_function {
    const char *name, *file;
    uint32_t line;
};

static inline uint64_t size_class_min(unsigned size_class)
{
    return size_class ? UINT64_C(1) << (size_class - 1) : 0;
}

static inline uint64_t size_class_max(unsigned size_class)
{
    return size_class ? UINT64_MAX >> (64 - size_class) : 0;
}

static inline unsigned size_class_of(uint64_t size)
{
    return size ? 64 - (unsigned)__builtin_clzll(size) : 0;
}

struct profile {
    const char *command, *target, *toolchain;
    const char *selection; /* the options that chose its blocks; empty if all count */
    const char *state;     /* "exited", "flushed", "replaced", "running" or "unfinished" */
    uint32_t process, parent_process;
    uint32_t run_count; /* over 1 if merged: then there is no timeline, and no events */
    unsigned word_size;
    bool big_endian, is_firmware;
    bool complete;
    bool has_inheritance; /* some run is a forked child's */
    bool has_events, has_clock, has_calls, has_time, leaks_checked;
    bool allocations_only; /* a thread filter without events leaves no other metric known */
    bool knows_unused;     /* unused_functions is empty only if everything ran */
    bool lost_calls;       /* so a function with none may have run */
    bool lacks_sites;      /* a probed binary, or its site table, was not found */
    bool has_spans;        /* calls were traced */
    bool has_wall_time;    /* its times include waiting */
    uint64_t duration;
    uint64_t start_date; /* seconds since 1970, or 0 */
    struct resident resident;

    const char **problems; /* sentences: why it is not complete, and the fix */
    const char **notes;    /* sentences: what else a reader should know */
    struct module *modules;
    struct function *functions;
    struct unused_function *unused_functions;
    struct location *locations;
    struct node *nodes;
    struct path *paths;
    struct fault_record *faults;
    struct share *shares;
    struct heap *heaps;
    struct thread *threads; /* never empty */
    struct call_site *call_sites;
    struct arc *arcs;
    struct marker *markers;
    uint32_t problem_count, note_count, module_count, function_count, unused_function_count,
        location_count, node_count, path_count, fault_count, share_count, heap_count, thread_count,
        call_site_count, arc_count, marker_count;

    struct builder *builder; /* private */
};

void profile_free(struct profile *profile);
typedef struct profile Profile; /* for g_autoptr */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

static inline const struct location *profile_node_location(const struct profile *profile,
                                                           uint32_t node)
{
    return &profile->locations[profile->nodes[node].location];
}

static inline const struct function *profile_node_function(const struct profile *profile,
                                                           uint32_t node)
{
    return &profile->functions[profile_node_location(profile, node)->function];
}

/* The end of a message, which says how this kind of program records events. */
const char *needs_events(const struct profile *profile);

/* Fails, saying why, if the capture does not measure it. */
bool metric_is_known(const struct profile *profile, enum metric metric, GError **error);

/* Likewise for call counts. */
bool calls_are_known(const struct profile *profile, GError **error);

/* And for resident memory. */
bool resident_is_known(const struct profile *profile, GError **error);

/* By any of its names. */
bool function_matches(const struct function *function, const char *glob);

/* The thread with the highest stack peak. */
const struct thread *deepest_thread(const struct profile *profile);

/* Whether it did not end in good order, so that it matters where its threads were last seen. */
bool profile_stops_short(const struct profile *profile);

/* The system heap, unless all allocations are in declared heaps: then the first of those. */
uint32_t profile_main_heap(const struct profile *profile);

/* Or PROFILE_NONE. */
uint32_t profile_heap_named(const struct profile *profile, const char *name);

/* By its name or its id. A null GLOB matches all. */
bool thread_matches(const struct thread *thread, const char *glob);

/* The first or LAST marker of that name, or the Nth of all for "#N"; or PROFILE_NONE. */
uint32_t find_marker(const struct marker *markers, uint32_t count, const char *name, bool last);

struct moment {
    uint64_t time;
    uint32_t marker; /* decides instead, unless PROFILE_NONE */
};

/* TEXT names a marker or a time. Null is the start of the run or, with LAST, its end. */
bool parse_moment(const struct marker *markers, uint32_t count, const char *text, bool last,
                  struct moment *moment, GError **error);

static inline bool path_is_used(const struct path *path)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        if (path->metrics[metric])
            return true;
    return false;
}

/* The innermost frame, or else the place without probes that allocated. */
static inline uint32_t path_location(const struct profile *profile, const struct path *path)
{
    return path->node ? profile->nodes[path->node].location : path->origin;
}

/* A metric for each node: of the heap's paths that end there or, if INCLUSIVE,
   pass through. Free it with g_free. */
uint64_t *profile_node_sums(const struct profile *profile, uint32_t heap, enum metric metric,
                            bool inclusive);

/* What each thread allocated from the heap, or for PROFILE_NONE from all that are declared. Free it
   with g_free. */
struct share *profile_thread_sums(const struct profile *profile, uint32_t heap);

/* Two arrays by node, in which 0 means none. Free them with g_free. */
void profile_link_children(const struct profile *profile, uint32_t **first_child,
                           uint32_t **next_sibling);

/* Marks each node that has no ancestor with the same key. KEYS is by location. */
bool *profile_outermost_nodes(const struct profile *profile, const uint32_t *keys,
                              uint32_t key_count);

/* A metric for each function. A path counts once however often it recurs. */
uint64_t *profile_function_sums(const struct profile *profile, uint32_t heap, enum metric metric,
                                bool inclusive);

#endif
