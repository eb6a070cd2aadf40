/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Grows a profile. Equal things get one index, so runs and threads add up. */
#ifndef MEMPROF_LOAD_BUILDER_H
#define MEMPROF_LOAD_BUILDER_H

#include "capture/source.h"
#include "load/load.h"

/* Past its limit a list gives index 0, and the load is refused at the end. */
struct list {
    GArray *items;
    GHashTable *index;
    GArray *keys; /* null if each item starts with its key */
};

enum list_name {
    LIST_PROBLEMS,
    LIST_NOTES,
    LIST_MODULES,
    LIST_FUNCTIONS,
    LIST_UNUSED_FUNCTIONS,
    LIST_LOCATIONS,
    LIST_NODES,
    LIST_PATHS,
    LIST_FAULTS,
    LIST_SHARES,
    LIST_HEAPS,
    LIST_THREADS,
    LIST_CALL_SITES,
    LIST_ARCS,
    LIST_MARKERS,
    LIST_COUNT
};

struct builder {
    struct profile profile;
    const struct load_options *options;
    char *file_name;
    struct capture_file file;
    struct list lists[LIST_COUNT];
    GHashTable *strings;
    GPtrArray *kept;                         /* small arrays */
    GArray *peak_holdings, *latest_holdings; /* of the censuses of all runs */
    size_t text_bytes, small_records;
    char *refusal; /* the first limit that was passed */
    bool lost_last_run;
    bool sealed;             /* nothing more is added; what is new gets index 0 */
    struct reading *reading; /* of the only run, kept for its events */
    bool *wanted_paths;      /* by the filter; null if all are */
    uint32_t *charged_paths; /* by path as it was read: where its blocks are now; or null */
};

#define ITEM(builder, list, type, index) (&g_array_index((builder)->lists[list].items, type, index))
#define COUNT(builder, list) ((builder)->lists[list].items->len)

struct builder *builder_new(const char *file_name, const struct load_options *options);
void builder_free(struct builder *builder);

/* Points the profile at the lists. */
void builder_seal(struct builder *builder);

/* Returns false, and remembers the refusal, if COUNT is over the limit. */
bool builder_within(struct builder *builder, uint64_t count, uint64_t limit, const char *what);

const char *builder_string(struct builder *builder, const char *text);
/* Likewise, and frees TEXT. */
const char *builder_take_string(struct builder *builder, char *text);

/* An array that lives as long as the profile; null if it is empty or refused. */
void *builder_keep(struct builder *builder, const GArray *records);

uint32_t builder_append(struct builder *builder, enum list_name name, const void *item);
/* A key has no padding, and is whole 32-bit words. Returns PROFILE_NONE if it is absent. */
uint32_t builder_find(struct builder *builder, enum list_name name, const void *key, size_t size);
/* Appends ITEM unless the key is known. */
uint32_t builder_intern(struct builder *builder, enum list_name name, const void *key, size_t size,
                        const void *item);

uint32_t builder_location(struct builder *builder, struct location location);
uint32_t builder_node(struct builder *builder, uint32_t parent, uint32_t location);
uint32_t builder_path(struct builder *builder, const struct path *path);
uint32_t builder_heap(struct builder *builder, const char *name);
uint32_t builder_share(struct builder *builder, uint32_t path, uint32_t thread);
void builder_add_fault(struct builder *builder, struct fault_record fault);
void builder_add_calls(struct builder *builder, struct call_site site);

/* Adds a sentence to LIST_PROBLEMS or LIST_NOTES, once. */
G_GNUC_PRINTF(3, 4)
void builder_say(struct builder *builder, enum list_name name, const char *format, ...);

#endif
