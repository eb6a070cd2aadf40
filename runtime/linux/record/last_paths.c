/* SPDX-License-Identifier: 0BSD */
#include "record/last_paths.h"

#include "record/paths.h"

void memprof_save_last_paths(void)
{
    /* Runs nothing: it only holds the nodes, as other threads are still at work on theirs. */
    static struct memprof_context keeper;
    memprof_hash_clear(&keeper.nodes);
    FOR_EACH_CONTEXT (context) {
        if (context->record->ended || (context != memprof_running_context && context->thread &&
                                       memprof_context_is_over(context)))
            continue;
        memprof_walk_begin(&keeper.path_walk, context, memprof_top_of(context), 0);
        memprof_walk_list(&keeper.path_walk, context, &keeper.frames, NULL);
        struct memprof_cct_node *node =
            memprof_after_tail_calls(&keeper, &keeper.root, keeper.frames.outermost_marks);
        for (size_t i = keeper.frames.count; i-- > 0;)
            node = memprof_extend_by_frame(&keeper, node, &keeper.frames.frames[i]);
        context->record->last_path = node->path;
    }
}
