/* SPDX-License-Identifier: 0BSD */
/* The marks that tail calls leave in a link. One of 64 bits has room for them. One of 32 bits is
   replaced by the number of a cell that holds both, and never changes. */
#ifndef MEMPROF_THREAD_MARKS_H
#define MEMPROF_THREAD_MARKS_H

#include "sys/system.h"

#include <memprof/abi.h>
#include <memprof/sites.h>

/* Beside MEMPROF_LINK_EXTERNAL: the link is to one of the context's hooked frames. */
enum { MEMPROF_LINK_HOOKED = 2, MEMPROF_LINK_FLAGS = 3 };

#if UINTPTR_MAX > UINT32_MAX

enum { MEMPROF_MARKS_SHIFT = 64 - MEMPROF_MARK_BITS };

#define memprof_is_cell(link) false

MEMPROF_INLINE uintptr_t memprof_without_marks(uintptr_t link)
{
    return link & ~(UINTPTR_MAX << MEMPROF_MARKS_SHIFT);
}

MEMPROF_INLINE uint16_t memprof_link_marks(uintptr_t link)
{
    return (uint16_t)(link >> MEMPROF_MARKS_SHIFT);
}

#else

enum { MEMPROF_MOST_CELLS = 1 << 19, MEMPROF_CELL_CHAIN_BITS = 14 };
/* No context has so many hooked frames. */
#define MEMPROF_LINK_CELL (UINT32_C(1) << 31 | MEMPROF_LINK_HOOKED)

extern struct memprof_cells {
    _Atomic uint32_t used, chains[1 << MEMPROF_CELL_CHAIN_BITS];
    struct memprof_cell {
        uint32_t link, marks, next;
    } cells[MEMPROF_MOST_CELLS];
} memprof_cells MEMPROF_HIDDEN;

/* The probe of a tail call. */
void MEMPROF_ABI(mark)(uintptr_t link, uintptr_t mark);

MEMPROF_INLINE bool memprof_is_cell(uintptr_t link)
{
    return unlikely(link & MEMPROF_LINK_HOOKED) && (intptr_t)link < 0;
}

MEMPROF_INLINE const struct memprof_cell *memprof_cell_of(uintptr_t link)
{
    return &memprof_cells.cells[link / (MEMPROF_LINK_FLAGS + 1) % MEMPROF_MOST_CELLS];
}

MEMPROF_INLINE uintptr_t memprof_without_marks(uintptr_t link)
{
    return memprof_is_cell(link) ? memprof_cell_of(link)->link | (link & MEMPROF_LINK_EXTERNAL)
                                 : link;
}

MEMPROF_INLINE uint16_t memprof_link_marks(uintptr_t link)
{
    return memprof_is_cell(link) ? (uint16_t)memprof_cell_of(link)->marks : 0;
}

#endif

MEMPROF_INLINE uintptr_t memprof_link_address(uintptr_t link)
{
    return memprof_without_marks(link) & ~(uintptr_t)MEMPROF_LINK_FLAGS;
}

#endif
