/* SPDX-License-Identifier: 0BSD */
/* What a marker keeps of the totals. */
#ifndef MEMPROF_CORE_SNAPSHOT_H
#define MEMPROF_CORE_SNAPSHOT_H

#include "port.h"

MEMPROF_INLINE bool memprof_has_snapshot(enum memprof_marker_kind kind)
{
    return kind != MEMPROF_MARK;
}

/* One thread's share of a path may hold bytes and no blocks. */
MEMPROF_INLINE bool memprof_holds_blocks(const struct memprof_totals *totals)
{
    return totals->live_bytes != 0 || totals->allocations != totals->frees;
}

MEMPROF_INLINE struct memprof_holding memprof_holding_of(const struct memprof_totals *totals)
{
    return (struct memprof_holding){.path = totals->path,
                                    .caller = totals->caller,
                                    .live_bytes = totals->live_bytes,
                                    .live_blocks = totals->allocations - totals->frees};
}

/* Returns how many of the COUNT totals hold blocks, and copies up to ROOM of them. */
static inline size_t memprof_copy_holdings(struct memprof_holding *holdings, size_t room,
                                           const struct memprof_totals *totals, size_t count)
{
    size_t held = 0;
    for (; count > 0; count--, totals++)
        if (memprof_holds_blocks(totals) && held++ < room)
            *holdings++ = memprof_holding_of(totals);
    return held;
}

#endif
