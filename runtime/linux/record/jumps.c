/* SPDX-License-Identifier: 0BSD */
#include "record/jumps.h"

#include "capture/storage.h"
#include "intercept/interceptor.h"
#include "record/pools.h"
#include "record/quotas.h"
#include "record/trace.h"
#include "sys/jump_buffer.h"
#include "thread/fibers.h"
#include "thread/stack.h"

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

static void follow_jump(const struct __jmp_buf_tag *target)
{
    uintptr_t stack_pointer = memprof_jump_stack_pointer(target);
    if (stack_pointer)
        memprof_resume_at(stack_pointer);
    else
        memprof_lose(MEMPROF_LOST_PATHS);
}

#define JUMP(name)                                                                                 \
    MEMPROF_INTERCEPTOR(void, name, (struct __jmp_buf_tag * target, int value))                    \
    {                                                                                              \
        follow_jump(target);                                                                       \
        real_##name(target, value);                                                                \
    }

JUMP(longjmp)
JUMP(_longjmp)
JUMP(siglongjmp)
JUMP(__longjmp_chk)
