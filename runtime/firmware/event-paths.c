/* SPDX-License-Identifier: 0BSD */
/* The paths of events. The table is only a cache here: when RAM is short, it starts again. */
#include "paths.h"

static bool is_forgotten;

void memprof_forget_paths(void)
{
    is_forgotten = true;
}

void memprof_announce_path(unsigned index)
{
    const struct memprof_short_path *path = memprof_path_at(index);
    unsigned parent = (uint16_t)path->parent_and_kind;
    if (path->caller) {
        memprof_define_path(index, parent, MEMPROF_KEY_RETURN, path->caller);
        parent = index;
    }
    memprof_define_path(index, parent, path->parent_and_kind >> MEMPROF_KEY_KIND_SHIFT, path->key);
}

void memprof_drop_paths(void)
{
    is_forgotten = false;
    memprof_state.tables[TABLE_PATHS].slab = NULL;
    FOR_EACH_SLAB (slab) {
        if (slab->kind == MEMPROF_SHORT_PATHS && SLAB_STATE(slab) != SLAB_FREE) {
            SLAB_STATE(slab) = SLAB_FREE;
            memprof_state.free_slabs++;
        }
    }
    for (unsigned i = 0; i <= memprof_layout.bucket_mask; i++)
        memprof_state.path_buckets[i] = 0;
    FOR_EACH_CONTEXT (context)
        for (struct memprof_frame *frame = &context->first; frame; frame = frame->next)
            frame->path = 0;
}

unsigned memprof_event_path(const struct memprof_allocator_call *call, bool has_failed)
{
    for (bool is_fresh = is_forgotten;; is_fresh = true) {
        /* The cache leaves slabs for others to fill before a send, but one path may have them. */
        if (unlikely(is_fresh)) {
            memprof_drop_paths();
            memprof_state.tables[TABLE_PATHS].reserve = 1;
        }
        unsigned path = memprof_extend_path(PATH_FROM(memprof_call_path(call), MEMPROF_KEY_HEAP),
                                            (uint32_t)call->caller, call->heap);
        if (unlikely(has_failed))
            path = memprof_extend_path(PATH_FROM(path, MEMPROF_KEY_FAILED), 0, 0);
        if (unlikely(is_fresh))
            memprof_state.tables[TABLE_PATHS].reserve = 2 * memprof_state.few_slabs;
        if (likely(path != MEMPROF_NO_PATH))
            return path;
        if (is_fresh) {
            /* The heap and the fault still count. Index 1 needs no record. */
            memprof_want_path(call);
            memprof_define_path(path, 0, MEMPROF_KEY_ORIGIN, (uint32_t)call->caller);
            memprof_define_path(path, path, MEMPROF_KEY_HEAP, call->heap);
            memprof_define_path(path, path, has_failed ? MEMPROF_KEY_FAILED : MEMPROF_KEY_CUT, 0);
            return path;
        }
    }
}

/* Only a path's first failure gets a marker. Indexes are reused, so a hash tells the path. */
void memprof_note_failure(const struct memprof_context *context, unsigned path)
{
    static struct failure {
        struct failure *next;
        uintptr_t hash;
    } * failures;
    uint32_t hash = 0;
    for (unsigned at = path; at > MEMPROF_NO_PATH;) {
        const struct memprof_short_path *node = memprof_path_at(at);
        hash = ((hash + node->caller) * 0x9e3779b1 + node->key) * 0x9e3779b1;
        at = (uint16_t)node->parent_and_kind;
    }
    struct failure *failure = failures;
    for (; failure; failure = failure->next)
        if (failure->hash == hash)
            return;
    memprof_mark_failure(context, path);
    if ((failure = memprof_take(TABLE_PRIVATE, sizeof *failure)) != NULL) {
        *failure = (struct failure){failures, hash};
        failures = failure;
    }
}
