/* SPDX-License-Identifier: 0BSD */
/* Follows pointers among the live blocks of the system heap, as a conservative
   collector would. The heap must stand still: hold both locks. */
#ifndef MEMPROF_LEAK_MARK_H
#define MEMPROF_LEAK_MARK_H

#include "record/blocks.h"

enum memprof_reachability {
    MEMPROF_UNREACHED,
    MEMPROF_REACHED,
    MEMPROF_LOST,
    MEMPROF_INDIRECTLY_LOST
};

/* False if there is no memory for the search. */
bool memprof_mark_start(void);
void memprof_mark_end(void);
bool memprof_all_marked(void);

/* [START, END) holds no roots or, if IS_UNREADABLE, cannot even be read. Call
   before the first root, with a sum of at most MEMPROF_MOST_EXCLUSIONS. */
enum { MEMPROF_MOST_EXCLUSIONS = 1 << 16 };
void memprof_mark_exclude(uintptr_t start, uintptr_t end, bool is_unreadable);

/* Marks what the memory in [START, END) reaches, leaving out the blocks in it. */
void memprof_mark_from(uintptr_t start, uintptr_t end);
void memprof_mark_block(uintptr_t block);

/* Sorts the unreached blocks into the two kinds of loss, then visits each. */
void memprof_visit_lost(void (*visit)(const uint32_t *entry, enum memprof_reachability kind));

#endif
