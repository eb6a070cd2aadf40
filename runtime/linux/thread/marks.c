/* SPDX-License-Identifier: 0BSD */
#include "thread/marks.h"

#include "capture/storage.h"
#include "containers/hash.h"
#include "thread/thread_state.h"

#if UINTPTR_MAX == UINT32_MAX

struct memprof_cells memprof_cells;

/* 0 if there is no room. Threads and handlers may add the same cell twice, which does no harm. */
static MEMPROF_NOINLINE uint32_t add_cell(_Atomic uint32_t *chain, uint32_t link, uint32_t marks)
{
    uint32_t number = memprof_cells.used < MEMPROF_MOST_CELLS ? ++memprof_cells.used : 0;
    if (number % MEMPROF_MOST_CELLS != number || number == 0) {
        memprof_lose(MEMPROF_LOST_PATHS);
        return 0;
    }
    struct memprof_cell *cell = &memprof_cells.cells[number];
    *cell = (struct memprof_cell){link, marks, *chain};
    while (!atomic_compare_exchange_weak(chain, &cell->next, number))
        continue;
    return number;
}

MEMPROF_EXPORT void MEMPROF_ABI(mark)(uintptr_t link, uintptr_t mark)
{
    uint32_t flag = link & MEMPROF_LINK_EXTERNAL, plain = memprof_without_marks(link) - flag;
    uint32_t marks = (uint16_t)mark | (mark & MEMPROF_MARK_RESTARTS ? 0 : memprof_link_marks(link));
    _Atomic uint32_t *chain =
        &memprof_cells.chains[(plain + marks * 0x10001) * (uint32_t)(MEMPROF_GOLDEN >> 32) >>
                              (32 - MEMPROF_CELL_CHAIN_BITS)];
    /* What is read next depends on the number, which orders it at no cost. */
    uint32_t number = atomic_load_explicit(chain, memory_order_relaxed);
    for (const struct memprof_cell *cell;
         number && ((cell = &memprof_cells.cells[number])->link != plain || cell->marks != marks);)
        number = cell->next;
    if (unlikely(!number))
        number = add_cell(chain, plain, marks);
    MEMPROF_ABI(thread).top =
        (number ? number * (MEMPROF_LINK_FLAGS + 1) | MEMPROF_LINK_CELL : plain) | flag;
}

#endif
