/* SPDX-License-Identifier: 0BSD */
/* Names, and the tags that are made of them. */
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

static void *change_tags(void *name, uintptr_t is_push)
{
    struct memprof_context *context = memprof_running_context();
    if (context && !is_push && context->tag_depth)
        context->tag_depth--;
    else if (context && is_push && context->tag_depth++ < MEMPROF_DEEPEST_TAG)
        context->tags[context->tag_depth - 1] = (uint16_t)memprof_intern(name);
    return NULL;
}

REPLACEABLE(memprof_tag_push);
void memprof_tag_push_alone(const char *name)
{
    memprof_run_and_send((void *)name, true, change_tags);
}

REPLACEABLE(memprof_tag_pop);
void memprof_tag_pop_alone(void)
{
    memprof_run(NULL, false, change_tags);
}
