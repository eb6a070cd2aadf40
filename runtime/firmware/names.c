/* SPDX-License-Identifier: 0BSD */
/* Names, and the tags that are made of them. */
#include "names.h"

unsigned memprof_intern(const char *name)
{
    const char *names = memprof_layout.names;
    if (!name)
        name = "";
    for (unsigned at = 1; at <= memprof_state.names; at++) {
        unsigned same = 0;
        while (!names[at - 1] && names[at + same] == name[same])
            if (!name[same++])
                return at;
    }
    return memprof_name(name);
}

void memprof_tag_push(const char *name)
{
    uintptr_t lock = memprof_begin_and_lock();
    struct memprof_context *context = memprof_switch_context();
    if (context && context->tag_depth++ < MEMPROF_DEEPEST_TAG)
        context->tags[context->tag_depth - 1] = (uint16_t)memprof_intern(name);
    memprof_port_unlock(lock);
}

void memprof_tag_pop(void)
{
    uintptr_t lock = memprof_begin_and_lock();
    struct memprof_context *context = memprof_switch_context();
    if (context && context->tag_depth)
        context->tag_depth--;
    memprof_port_unlock(lock);
}
