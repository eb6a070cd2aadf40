/* SPDX-License-Identifier: 0BSD */
#include "flow/jumps.h"

#include "capture/storage.h"
#include "heap/pools.h"
#include "heap/quotas.h"
#include "thread/stack.h"
#include "trace/trace.h"

void memprof_unwind_to(uintptr_t stack_pointer)
{
    struct memprof_context *context = memprof_running_context;
    if (context == &memprof_no_context || !stack_pointer)
        return;
    if (unlikely(context->counters.level > 0))
        memprof_counters_unwind(context, stack_pointer);
    memprof_trace_unwind(stack_pointer);
    context->probes->top = memprof_live_slot(context, context->probes->top - 1, stack_pointer) + 1;
    if (!context->in_allocator && !context->allocator_calls && !context->noting_stack)
        return;
    if (!memprof_on_own_stack(context, stack_pointer))
        return;
    memprof_allocator_calls_unwind(context, stack_pointer);
    context->noting_stack = false;
    if (context->in_allocator >= stack_pointer)
        return;
    context->in_allocator = 0;
    context->interrupts_allocator = false;
    if (context->recording) {
        /* A signal handler has left an update halfway. */
        memprof_headroom_abandon(context);
        memprof_lose(MEMPROF_LOST_BLOCKS);
        context->recording = false;
    }
}
