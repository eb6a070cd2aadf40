/* SPDX-License-Identifier: 0BSD */
/* Stores each name once. */
#include "state.h"

bool memprof_is_same(const char *one, const char *other)
{
    for (; *one == *other++; memprof_pause_soon())
        if (!*one++)
            return true;
    return false;
}

unsigned memprof_intern(const char *name)
{
    if (!name || !*name)
        return 0;
    memprof_pause();
    FOR_EACH_SLAB (slab) {
        const char *names = (const char *)(slab + 1);
        memprof_pause_soon();
        if (slab->kind != MEMPROF_NAMES)
            continue;
        for (unsigned at = 0; at < slab->length; at++, memprof_pause_soon())
            if ((at == 0 || !names[at - 1]) && memprof_is_same(names + at, name))
                return slab->offset + at;
    }
    return memprof_name(name);
}
