/* SPDX-License-Identifier: 0BSD */
/* The paths of events. The table is only a cache here: when it is full, it starts again. */
#include "paths.h"

static bool is_forgotten;

void memprof_forget_paths(void)
{
    is_forgotten = true;
}

void memprof_announce_path(unsigned index)
{
    const struct memprof_short_path *path = &memprof_layout.paths[index];
    unsigned parent = (uint16_t)path->parent_and_kind;
    if (path->caller) {
        memprof_define_path(index, parent, MEMPROF_KEY_RETURN, path->caller);
        parent = index;
    }
    memprof_define_path(index, parent, path->parent_and_kind >> MEMPROF_KEY_KIND_SHIFT, path->key);
}

static void empty_table(void)
{
    is_forgotten = false;
    memprof_state.paths = 0;
    for (unsigned i = 0; i <= memprof_layout.path_mask; i++)
        memprof_layout.path_buckets[i] = 0;
    for (unsigned i = 0; i < memprof_state.contexts; i++)
        for (struct memprof_frame *frame = &memprof_layout.contexts[i].first; frame;
             frame = frame->next)
            frame->path = 0;
}

unsigned memprof_event_path(const struct memprof_allocator_call *call, bool has_failed)
{
    for (bool is_fresh = is_forgotten;; is_fresh = true) {
        if (unlikely(is_fresh))
            empty_table();
        unsigned path = memprof_extend_path(PATH_FROM(memprof_call_path(call), MEMPROF_KEY_HEAP),
                                            (uint32_t)call->caller, call->heap);
        if (unlikely(has_failed))
            path = memprof_extend_path(PATH_FROM(path, MEMPROF_KEY_FAILED), 0, 0);
        if (likely(path != MEMPROF_NO_PATH))
            return path;
        if (is_fresh) {
            memprof_lose(LOSS(PATHS, FULL_STEPS));
            return path;
        }
    }
}

/* Only a path's first failure gets a marker. Indexes are reused, so a hash tells the path. */
void memprof_note_failure(const struct memprof_context *context, unsigned path)
{
    uint32_t hash = 0;
    for (unsigned at = path; at > MEMPROF_NO_PATH;) {
        const struct memprof_short_path *node = &memprof_layout.paths[at];
        hash = ((hash + node->caller) * 0x9e3779b1 + node->key) * 0x9e3779b1;
        at = (uint16_t)node->parent_and_kind;
    }
    hash |= 1; /* other markers have 0 */
    unsigned marker = 0;
    for (; marker < memprof_state.markers; marker++)
        if (memprof_layout.failure_hashes[marker] == hash)
            return;
    if (marker < memprof_layout.max_markers)
        memprof_layout.failure_hashes[marker] = hash;
    if (memprof_layout.mark_failure)
        memprof_layout.mark_failure(context, path);
}
