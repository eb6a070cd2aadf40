/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Fills 32 MiB in a third of a second of its own time, with no call of an allocator, and then
   gives the pages back by a call that memprof does not see. */
#include "check.h"

#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { PIECES = 32, PIECE = 1 << 20 };

static _Alignas(4096) char table[PIECES][PIECE];

int main(void)
{
    for (int i = 0; i < PIECES; i++) {
        KEEP(memset(table[i], 1, PIECE));
        while (clock() < (i + 1) * CLOCKS_PER_SEC / 100)
            continue;
    }
    return madvise(table, sizeof table, MADV_DONTNEED);
}
