/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads <memprof/stack-facts.h>. Equal strings here have equal pointers. */
#ifndef MEMPROF_BOUND_FACTS_H
#define MEMPROF_BOUND_FACTS_H

#include "bound/image.h"

#include <memprof/stack-facts.h>

/* Where several descriptions fit one address, as after folding, this covers them all. */
struct function_facts {
    GPtrArray *types, *called_types;
    int64_t frame, red_zone;
    unsigned transfers, flags;
};

struct taken_address {
    uint64_t function;
    const char *import; /* instead, or null */
    const char *type, *holder;
    bool is_resolver;
};

struct shared_type {
    const char *symbol, *type;
    bool goes_one_way;
};

enum { MOST_FIELDS = 7 }; /* in a line */

struct facts {
    GStringChunk *strings;
    GHashTable *functions; /* by address */
    GArray *taken, *shared;
    GHashTable *sources;        /* from a type to the set of those that are cast to it */
    GHashTable *all_sources;    /* with those that may come back as it, as from a void * */
    GHashTable *holds;          /* from a type to a set of types */
    GHashTable *read_variables; /* a set of names */
    GHashTable *units;          /* a set of the base names of source files */
    GHashTable *variables;      /* the set of the addresses of those that the plugin compiled */
    GPtrArray *retypings;       /* the lines for retyping.c, each once, as arrays of fields */
};

/* An image without facts gives empty ones. */
struct facts *facts_read(const struct image *image, GError **error);
void facts_free(struct facts *facts);
const char *facts_string(struct facts *facts, const char *text);

void facts_relate(struct facts *facts, GHashTable *relation, const char *key, const char *member);
/* Adds to the set TYPES all that RELATION, such as sources or holds, leads to from them. */
void facts_close_over(GHashTable *relation, GHashTable *types);

#endif
