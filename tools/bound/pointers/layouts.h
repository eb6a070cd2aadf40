/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The layouts of <memprof/stack-facts.h>, and what follows when two of them share memory. */
#ifndef MEMPROF_BOUND_POINTERS_LAYOUTS_H
#define MEMPROF_BOUND_POINTERS_LAYOUTS_H

#include "bound/facts.h"

struct layout_field {
    int64_t start, end;
    struct layout *target;
};

struct layout {
    const char *type;
    int64_t size;
    GArray *fields;
    GPtrArray *holders;     /* the layouts that point to it */
    GPtrArray *definitions; /* of an opaque structure: the complete ones with its tag */
    GHashTable *partners;   /* those that it has been laid over, with a bit for each overlap */
    unsigned uses;          /* a bit for each layout_use */
    bool is_function, leads_to_function;
};

enum overlap {
    OVERLAP_SEEN,     /* the source shows it */
    OVERLAP_POSSIBLE, /* in a union, or by way of a void * */
    OVERLAP_OF_COPY   /* possible only if all of one's pointers have their match in the other */
};

enum layout_use {
    LAYOUT_LOST,       /* its address becomes a void *, or the like */
    LAYOUT_FOUND,      /* it is what such a value becomes */
    LAYOUT_FIXED,      /* it may lie outside the program */
    LAYOUT_MAYBE_FIXED /* likewise, if a void * that was made from a number leads to it */
};

struct layouts {
    struct facts *facts;
    GHashTable *by_name;
    GPtrArray *all;
    struct layout *nothing, *data; /* what a void * points to, and one that some code sets */
    GArray *pending;               /* overlays that have yet to be made */
    GPtrArray *untyped[LAYOUT_FOUND + 1];
};

/* From the lines "layout" and "points" among facts->retypings. */
struct layouts *layouts_new(struct facts *facts);
void layouts_free(struct layouts *layouts);
typedef struct layouts Layouts; /* for g_autoptr */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layouts, layouts_free)

/* NAME is a string of the facts. */
struct layout *layout_named(struct layouts *layouts, const char *name);

/* These add to facts->sources and facts->all_sources, some of it only in layouts_settle. */
void layouts_cast(struct layouts *layouts, const char *from, const char *to, enum overlap overlap);
void layouts_overlay(struct layouts *layouts, struct layout *one, struct layout *other,
                     enum overlap overlap);
void layouts_use(struct layouts *layouts, struct layout *layout, enum layout_use use);
void layouts_settle(struct layouts *layouts);

#define LAYOUT(array, index) ((struct layout *)g_ptr_array_index(array, index))
#define FIELD(layout, index) (&g_array_index((layout)->fields, struct layout_field, index))

#endif
