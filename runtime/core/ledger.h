/* SPDX-License-Identifier: 0BSD */
/* Heap accounting, for the target's totals and for the host's replay of events.
   The caller keeps others out while these run.

   HEADROOM is how many bytes can be allocated before the heap passes its peak. It
   is the heap's own, unless threads have shared that out among themselves. */
#ifndef MEMPROF_LEDGER_H
#define MEMPROF_LEDGER_H

#include <memprof/capture.h>

/* A path's share of the peak is saved when the path next changes, so a new
   peak costs nothing for the paths that it does not touch. */
static inline void memprof_ledger_touch(const struct memprof_heap *heap,
                                        struct memprof_totals *totals)
{
    if (__builtin_expect(totals->peak_stamp != heap->peak_bytes, 0)) {
        totals->bytes_at_peak = totals->live_bytes;
        /* A kill between the two stores must not leave a stamped, stale share. */
        __asm__ volatile("" ::: "memory");
        totals->peak_stamp = heap->peak_bytes;
    }
}

static inline void memprof_ledger_allocate(struct memprof_heap *heap, memprof_count *headroom,
                                           struct memprof_totals *totals, memprof_count size)
{
    memprof_ledger_touch(heap, totals);
    totals->allocations++;
    totals->bytes_allocated += size;
    totals->live_bytes += size;
    if (__builtin_expect(size <= *headroom, 1)) {
        *headroom -= size;
    } else {
        heap->peak_bytes += size - *headroom;
        *headroom = 0;
    }
}

static inline void memprof_ledger_free(const struct memprof_heap *heap, memprof_count *headroom,
                                       struct memprof_totals *totals, memprof_count size)
{
    memprof_ledger_touch(heap, totals);
    totals->frees++;
    totals->live_bytes -= size;
    *headroom += size;
}

static inline memprof_count memprof_ledger_share_of_peak(const struct memprof_heap *heap,
                                                         const struct memprof_totals *totals)
{
    return totals->peak_stamp == heap->peak_bytes ? totals->bytes_at_peak : totals->live_bytes;
}

#endif
