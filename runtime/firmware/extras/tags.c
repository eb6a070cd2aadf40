/* SPDX-License-Identifier: 0BSD */
/* Tags, and their part in the path of an allocation. */
#include "frames.h"

/* A link has only one recorder. */
#pragma weak memprof_extend_path
#pragma weak memprof_put_key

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

/* Counts a loss if some do not fit. */
MEMPROF_INLINE unsigned kept_tags(const struct memprof_context *context)
{
    if (context->tag_depth <= MEMPROF_DEEPEST_TAG)
        return context->tag_depth;
    memprof_lose(LOSS(PATHS, FULL_TAGS));
    return MEMPROF_DEEPEST_TAG;
}

unsigned memprof_tag_path(unsigned path, const struct memprof_context *context)
{
    for (unsigned i = 0, tags = kept_tags(context); i < tags; i++)
        path = memprof_extend_path(PATH_FROM(path, MEMPROF_KEY_TAG), 0, context->tags[i]);
    return path;
}

uint32_t memprof_hash_tags(uint32_t hash, const struct memprof_context *context)
{
    for (unsigned i = 0; i < context->tag_depth && i < MEMPROF_DEEPEST_TAG; i++) {
        memprof_pause_soon();
        hash = hash * 0x9e3779b1 + context->tags[i];
    }
    return hash;
}

void memprof_put_tags(const struct memprof_context *context)
{
    for (unsigned i = 0, tags = kept_tags(context); i < tags; i++)
        memprof_put_key(context->tags[i], MEMPROF_KEY_TAG);
}
