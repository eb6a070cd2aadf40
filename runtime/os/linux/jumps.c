/* SPDX-License-Identifier: 0BSD */
#include "jumps.h"

#include "allocator_probes.h"
#include "arch.h"
#include "fibers.h"
#include "hooks.h"
#include "rooms.h"
#include "stack.h"
#include "trace.h"

void memprof_unwind_to(uintptr_t stack_pointer)
{
    struct memprof_strand *strand = memprof_strand;
    if (strand == &memprof_no_strand || !stack_pointer)
        return;
    if (unlikely(strand->counters.level > 0))
        memprof_counters_unwind(strand, stack_pointer);
    memprof_trace_unwind(stack_pointer);
    strand->probes->top = memprof_live_slot(strand, strand->probes->top - 1, stack_pointer) + 1;
    if (!strand->in_allocator && !strand->allocator_calls && !strand->noting_stack)
        return;
    if (!memprof_on_own_stack(strand, stack_pointer))
        return;
    memprof_allocator_calls_unwind(strand, stack_pointer);
    strand->noting_stack = false;
    if (strand->in_allocator >= stack_pointer)
        return;
    strand->in_allocator = 0;
    strand->interrupts_allocator = false;
    if (strand->recording) {
        /* A signal handler has left an update halfway. */
        memprof_room_abandon(strand);
        memprof_lose(MEMPROF_LOST_BLOCKS);
        strand->recording = false;
    }
}

#define JUMP(name)                                                                                 \
    MEMPROF_HOOK(void, name, (struct __jmp_buf_tag * target, int value))                           \
    {                                                                                              \
        memprof_resume_at(memprof_arch_jump_stack_pointer(target));                                \
        real_##name(target, value);                                                                \
    }

JUMP(longjmp)
JUMP(_longjmp)
JUMP(siglongjmp)
JUMP(__longjmp_chk)
