/* SPDX-License-Identifier: 0BSD */
/* What an allocation, a free and a fault add to the totals.

   HEADROOM is how many bytes can be allocated before the heap passes its peak. It
   is the heap's own, unless threads have shared that out among themselves. */
#ifndef MEMPROF_CORE_LEDGER_H
#define MEMPROF_CORE_LEDGER_H

#include "port.h"

MEMPROF_INLINE void memprof_add_to(memprof_count *count, memprof_count amount)
{
    if (unlikely((*count += amount) < amount))
        memprof_count_wrapped(count);
}

/* A path's share of the peak is saved when the path next changes, so a new
   peak costs nothing for the paths that it does not touch. */
MEMPROF_INLINE void memprof_ledger_touch(const struct memprof_heap *heap,
                                         struct memprof_totals *totals)
{
    if (unlikely(totals->peak_stamp != heap->peak_bytes)) {
        totals->bytes_at_peak = totals->live_bytes;
        /* A kill between the two stores must not leave a stamped, stale share. */
        memprof_keep_order();
        totals->peak_stamp = heap->peak_bytes;
    }
}

MEMPROF_INLINE memprof_count memprof_ledger_share_of_peak(const struct memprof_heap *heap,
                                                          const struct memprof_totals *totals)
{
    return totals->peak_stamp == heap->peak_bytes ? totals->bytes_at_peak : totals->live_bytes;
}

/* Returns whether the peak rose. The latest such moment is the time of the peak. */
MEMPROF_INLINE bool memprof_ledger_allocate(struct memprof_heap *heap, memprof_count *headroom,
                                            struct memprof_totals *totals, memprof_count size)
{
    memprof_ledger_touch(heap, totals);
    memprof_add_to(&totals->allocations, 1);
    memprof_add_to(&totals->bytes_allocated, size);
    totals->live_bytes += size;
    if (likely(size <= *headroom)) {
        *headroom -= size;
        return false;
    }
    heap->peak_bytes += size - *headroom;
    *headroom = 0;
    return true;
}

MEMPROF_INLINE void memprof_ledger_free(const struct memprof_heap *heap, memprof_count *headroom,
                                        struct memprof_totals *totals, memprof_count size)
{
    memprof_ledger_touch(heap, totals);
    totals->frees++;
    totals->live_bytes -= size;
    *headroom += size;
}

/* A fault holds no block, so it counts as freed at once. */
MEMPROF_INLINE void memprof_ledger_fault(struct memprof_totals *totals, memprof_count size)
{
    memprof_add_to(&totals->allocations, 1);
    memprof_add_to(&totals->bytes_allocated, size);
    totals->frees++;
}

/* The number of bits in SIZE. No heap has a block of 2^63 bytes. */
MEMPROF_INLINE size_t memprof_size_class(memprof_count size)
{
    if (sizeof size == sizeof(unsigned))
        return size ? 8 * sizeof size - (size_t)__builtin_clz((unsigned)size) : 0;
    return 63 ^ (size_t)__builtin_clzll(2 * (uint64_t)size + 1);
}

/* Where one context's use of one heap is counted. */
struct memprof_account {
    uint32_t heap_index; /* 0 for the system heap */
    struct memprof_heap *heap;
    memprof_count *headroom;
    struct memprof_latest_blocks *latest;
    memprof_count *sizes; /* a declared heap may have none */
};

/* Returns whether the peak rose. */
MEMPROF_INLINE bool memprof_account_allocation(struct memprof_account account,
                                               struct memprof_totals *totals, uintptr_t address,
                                               memprof_count size)
{
    if (account.heap_index == 0 || account.sizes)
        memprof_add_to(&account.sizes[memprof_size_class(size)], 1);
    if (account.heap_index == 0) {
        account.latest->system = memprof_hide_address(address);
    } else {
        account.latest->declared = memprof_hide_address(address);
        account.latest->heap = account.heap_index;
    }
    return memprof_ledger_allocate(account.heap, account.headroom, totals, size);
}

/* A block is temporary if the context that made it frees it before it allocates again. Declared
   heaps are counted apart from the system heap, on which they are often built. */
MEMPROF_INLINE void memprof_account_free(struct memprof_account account,
                                         struct memprof_totals *totals, uintptr_t address,
                                         memprof_count size)
{
    uintptr_t *latest = account.heap_index ? &account.latest->declared : &account.latest->system;
    if (*latest == memprof_hide_address(address) &&
        (account.heap_index == 0 || account.heap_index == account.latest->heap)) {
        memprof_add_to(&totals->temporaries, 1);
        *latest = 0;
    }
    memprof_ledger_free(account.heap, account.headroom, totals, size);
}

#endif
