/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What is known of the pointers to functions in a program. */
#ifndef MEMPROF_BOUND_POINTERS_RESOLVER_H
#define MEMPROF_BOUND_POINTERS_RESOLVER_H

#include "bound/program.h"

struct resolver {
    struct program *program;
    struct facts *facts;
    GHashTable *by_type; /* the set of routines whose address is taken as that type */
    GHashTable *shared, *shared_with_imports, *passed; /* sets of types */
    struct routine *constructors, *runtime, *anything;

    bool has_plain_pointers; /* in its data, which no relocation gives the value of */
    bool loads_libraries;    /* so there is code that the file does not show */
};

#define FOR_EACH_MEMBER(member, set)                                                               \
    GHashTableIter member##_iterator;                                                              \
    g_hash_table_iter_init(&member##_iterator, set);                                               \
    for (gpointer member; g_hash_table_iter_next(&member##_iterator, &(member), NULL);)

/* Types of our own: of the functions that data without facts points to, and of those that the
   program may put in a Cortex-M's vector table. */
#define TYPE_IN_FOREIGN_DATA "(in foreign data)"
#define TYPE_IN_VECTOR_TABLE "(in a vector table)"

/* Fills in the facts' sources. */
void find_retyped_pointers(struct program *program);
/* Fills in the tables of types. */
void find_taken_addresses(struct resolver *resolver);

#endif
