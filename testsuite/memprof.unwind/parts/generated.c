/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Calls go through a copy of a function, in memory that belongs to no file. */
#include "check.h"
#include "library.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef TEMPLATE
void template(callback *work, size_t size)
{
    work(size);
    KEEP(0);
}
#else
void template(callback *work, size_t size);

static NOINLINE void probed(size_t size)
{
    KEEP(malloc(size));
}

int main(void)
{
    enum { SIZE = 128 };
    char *code =
        mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, (const void *)template, SIZE);
    __builtin___clear_cache(code, code + SIZE);
    for (int turn = 0; turn < 10; turn++) {
        ((__typeof__(template) *)code)(under_alloca, 1);
        ((__typeof__(template) *)code)(probed, 2);
    }
    return 0;
}
#endif
