/* SPDX-License-Identifier: GPL-3.0-or-later */
// Blocks with no header between them are told apart, at every size and alignment, and an arena
// from malloc keeps its size when they are cut from its start.
// { dg-do run }
#include "check.h"

#include <cstdint>
#include <cstdlib>
#include <new>

enum { SIZES = 300, ALIGNMENTS = 4, STEP = 8, ARENA = 1 << 20 };

static char *next;

void *operator new(std::size_t size)
{
    char *block = next;
    next += size ? (size + STEP - 1) / STEP * STEP : std::size_t{STEP};
    return block;
}

void operator delete(void *) noexcept {}

NOINLINE static void *neighbour()
{
    void *block = operator new(1);
    KEEP(block);
    return block;
}

NOINLINE static void pack()
{
    for (std::size_t size = 0; size < SIZES; size++) {
        for (std::size_t offset = 0; offset < ALIGNMENTS * STEP; offset += STEP) {
            next += (offset - reinterpret_cast<std::uintptr_t>(next)) % (ALIGNMENTS * STEP);
            void *block = operator new(size);
            KEEP(block);
            void *const others[] = {neighbour(), neighbour(), neighbour()};
            operator delete(others[0]);
            operator delete(block);
            operator delete(others[1]);
        }
    }
}

NOINLINE static void cut_up(std::size_t header)
{
    char *arena = static_cast<char *>(std::malloc(ARENA));
    next = arena + header;
    operator delete(neighbour());
    std::free(arena);
}

int main()
{
    static char arena[ARENA];
    next = arena;
    pack();
    for (std::size_t header = STEP; header < 16 * STEP; header += STEP)
        cut_up(header);
}

// { dg-final { path-is {pack main} allocations 1200 frees 1200 bytes_allocated 179400 live_bytes 0 } }
// { dg-final { path-is {neighbour pack main} allocations 3600 frees 2400 live_bytes 1200 } }
// { dg-final { path-is {cut_up main} allocations 15 frees 15 live_bytes 0 } }
// { dg-final { path-is {neighbour cut_up main} allocations 15 frees 15 } }
// { dg-final { jq-is .faults {[]} } }
