/* SPDX-License-Identifier: 0BSD */
/* Follows pointers among the live blocks of the system heap, as a conservative
   collector would. The heap must stand still: hold both locks, with leak/pages.h open. */
#ifndef MEMPROF_LEAK_MARK_H
#define MEMPROF_LEAK_MARK_H

#include "heap/blocks.h"
#include "leak/pages.h"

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
bool memprof_is_in_block(uintptr_t address);

/* Memory that holds no roots; and memory that is not read even inside a block, as it is protected
   or is the dead part of a stack. */
extern struct memprof_ranges memprof_not_roots MEMPROF_HIDDEN, memprof_not_read MEMPROF_HIDDEN;
/* Leaves only the search's own memory in them. */
void memprof_mark_reset_exclusions(void);

/* Marks what the memory in RANGE reaches, leaving out the blocks in it. */
void memprof_mark_from(struct memprof_range range, enum memprof_memory_kind kind);
/* The same, for memory of the allocator's. */
void memprof_mark_from_moving_block(struct memprof_range block);
/* The block that WORD points into is marked at once, and what it reaches by the second function. */
void memprof_mark_later(uintptr_t word);
void memprof_mark_pending(void);

/* Sorts the unreached blocks into the two kinds of loss, then visits each. */
typedef void memprof_lost_visitor(const uint32_t *entry, enum memprof_reachability kind,
                                  void *data);
void memprof_visit_lost(memprof_lost_visitor *visit, void *data);

#endif
