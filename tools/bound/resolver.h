/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What is known of the pointers to functions in a program. */
#ifndef MEMPROF_BOUND_RESOLVER_H
#define MEMPROF_BOUND_RESOLVER_H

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

/* Fills in the tables of types. */
void find_taken_addresses(struct resolver *resolver);

#endif
