/* SPDX-License-Identifier: 0BSD */
#include "thread/stack_records.h"

#include "thread/stack.h"

__thread struct memprof_stack_record *memprof_own_stack;
static struct memprof_hash stacks;

void memprof_stack_record_begin(struct memprof_context *context)
{
    uintptr_t key = memprof_own_stack_address();
    struct memprof_stack_record *stack = memprof_hash_find(&stacks, key, 0);
    if (!stack) {
        if (!(stack = memprof_arena_take(&memprof_common_arena, sizeof *stack)))
            return;
        stack->link.first = key;
        if (!memprof_hash_insert(&stacks, &memprof_common_arena, &stack->link))
            return;
    }
    *stack = (struct memprof_stack_record){.link = stack->link,
                                           .context = context,
                                           .thread = context->thread,
                                           .is_main = context->index == 1,
                                           .descriptor = (uintptr_t)pthread_self(),
                                           .floor = memprof_thread_stack.floor};
    memprof_own_stack = stack;
}

struct memprof_stack_record *memprof_next_stack_record(const struct memprof_stack_record *stack)
{
    return memprof_hash_next(&stacks, stack ? &stack->link : NULL);
}
