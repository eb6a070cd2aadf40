/* SPDX-License-Identifier: 0BSD */
/* Names, and the tags that are made of them. */
#include "names.h"

bool memprof_is_same(const char *one, const char *other)
{
    while (*one == *other++)
        if (!*one++)
            return true;
    return false;
}

unsigned memprof_intern(const char *name)
{
    if (!name || !*name)
        return 0;
    FOR_EACH_SLAB (slab) {
        const char *names = (const char *)(slab + 1);
        if (slab->kind == MEMPROF_NAMES && SLAB_STATE(slab) != SLAB_FREE)
            for (unsigned at = 0; at < slab->length; at++)
                if ((at == 0 || !names[at - 1]) && memprof_is_same(names + at, name))
                    return slab->offset + at;
    }
    return memprof_name(name);
}

void memprof_tag_push(const char *name)
{
    uintptr_t lock = memprof_begin_and_lock();
    struct memprof_context *context = memprof_switch_context();
    if (context && context->tag_depth++ < MEMPROF_DEEPEST_TAG)
        context->tags[context->tag_depth - 1] = (uint16_t)memprof_intern(name);
    memprof_unlock_and_send(lock);
}

void memprof_tag_pop(void)
{
    uintptr_t lock = memprof_begin_and_lock();
    struct memprof_context *context = memprof_switch_context();
    if (context && context->tag_depth)
        context->tag_depth--;
    memprof_unlock(lock);
}
