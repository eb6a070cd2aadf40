/* SPDX-License-Identifier: 0BSD */
#include "rooms.h"

#include "heap.h"

/* glibc 2.32 and later. */
extern char __libc_single_threaded __attribute__((weak));

enum { CALM_UPDATES_TO_BORROW = 64, AMPLE_ROOM = 64 << 10, LOAN_SHARE = 16 };

static const char not_alone = 0;
const char *memprof_alone = &not_alone;
struct memprof_heap *memprof_system_heap;

static bool lends;
static struct {
    _Alignas(64) memprof_spin_lock lock;
    struct memprof_strand *borrowers;
    unsigned shortages;
} shared;

void memprof_rooms_start(bool lend)
{
    lends = lend;
    if (lend && &__libc_single_threaded)
        memprof_alone = &__libc_single_threaded;
}

void memprof_heap_lock(const struct memprof_strand *strand)
{
    memprof_spin_acquire(&shared.lock, strand);
}

void memprof_heap_unlock(void)
{
    memprof_spin_release(&shared.lock);
}

static void repay(struct memprof_strand *strand)
{
    memprof_system_heap->room += strand->room;
    strand->room = 0;
}

void memprof_rooms_recall(void)
{
    for (struct memprof_strand *strand = shared.borrowers; strand; strand = strand->next_borrower) {
        memprof_spin_acquire(&strand->room_lock, &shared);
        repay(strand);
        atomic_store_explicit(&strand->borrows, false, memory_order_relaxed);
        memprof_spin_release(&strand->room_lock);
    }
    shared.borrowers = NULL;
    shared.shortages++;
}

memprof_count memprof_live_bytes(void)
{
    memprof_count room = memprof_system_heap->room, peak = memprof_system_heap->peak_bytes;
    for (struct memprof_strand *strand = shared.borrowers; strand; strand = strand->next_borrower)
        room += *(const volatile memprof_count *)&strand->room;
    return room < peak ? peak - room : 0;
}

memprof_count *memprof_room_open_shared(struct memprof_strand *strand, memprof_count needed)
{
    memprof_heap_lock(strand);
    repay(strand);
    if (needed > memprof_system_heap->room)
        memprof_rooms_recall();
    return &memprof_system_heap->room;
}

static void start_borrowing(struct memprof_strand *strand)
{
    /* Loans must stay visible even if libc finds itself alone again. */
    if (memprof_alone != &not_alone)
        memprof_goes_directly = memprof_alone = &not_alone;
    strand->next_borrower = shared.borrowers;
    shared.borrowers = strand;
    atomic_store_explicit(&strand->borrows, true, memory_order_relaxed);
}

void memprof_room_close_shared(struct memprof_strand *strand)
{
    if (strand->shortages_seen != shared.shortages) {
        strand->shortages_seen = shared.shortages;
        strand->calm_updates = 0;
    } else if (!strand->borrows) {
        if (lends && ++strand->calm_updates >= CALM_UPDATES_TO_BORROW)
            start_borrowing(strand);
    } else if (memprof_system_heap->room >= AMPLE_ROOM) {
        strand->room = memprof_system_heap->room / LOAN_SHARE;
        memprof_system_heap->room -= strand->room;
    }
    memprof_heap_unlock();
}

void memprof_room_abandon(struct memprof_strand *strand)
{
    if (strand->room_lock == strand)
        memprof_spin_release(&strand->room_lock);
    if (shared.lock == strand)
        memprof_heap_unlock();
}
