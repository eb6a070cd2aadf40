/* SPDX-License-Identifier: 0BSD */
/* The linker's --wrap sends the C library's allocators here. Each wrapper that
   a program may do without has a file of its own, so that it pulls in nothing. */
#ifndef MEMPROF_WRAP_H
#define MEMPROF_WRAP_H

#include "../state.h"

#define BEGIN_CALL(what, old_block, bytes) BEGIN_CALL_FROM(RETURN_ADDRESS(), what, old_block, bytes)
#define BEGIN_CALL_FROM(return_address, what, old_block, bytes)                                    \
    union memprof_call_handle handle = {CALLERS_STACK_POINTER() | (what)};                         \
    begin_call(memprof_open_call(&handle, NULL), (what), (old_block), (bytes), (return_address))

MEMPROF_INLINE void begin_call(struct memprof_allocator_call *call, int operation, void *block,
                               size_t size, uintptr_t caller)
{
    if (!call)
        return;
    call->block = (uintptr_t)block;
    call->size = size;
    call->caller = caller;
    if (operation != MEMPROF_OP_ALLOCATE)
        memprof_begin_call(call);
}

/* newlib's malloc jumps to _malloc_r, and so on. Only such a jump can arrive with the very
   stack pointer of a wrapper's call, so it needs no bracket to find that it is nested. */
#define IS_PASSED_ON() (CALLERS_STACK_POINTER() == memprof_state.wrapper_stack_pointer)

#define WRAP_ALLOCATOR(name, parameters, arguments, what, old_block, bytes)                        \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        BEGIN_CALL(what, old_block, bytes);                                                        \
        void *result = __real_##name arguments;                                                    \
        return memprof_end_call(result, handle.call);                                              \
    }

/* A product that overflows is a request that must fail. */
MEMPROF_INLINE size_t product(size_t count, size_t size)
{
    uint64_t bytes = (uint64_t)count * size;
    return (uint32_t)(bytes >> 32) ? SIZE_MAX : (size_t)bytes;
}

struct _reent;

#endif
