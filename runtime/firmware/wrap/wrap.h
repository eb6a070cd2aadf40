/* SPDX-License-Identifier: 0BSD */
/* The linker's --wrap sends the C library's allocators here. Each wrapper that
   a program may do without has a file of its own, so that it pulls in nothing. */
#ifndef MEMPROF_WRAP_H
#define MEMPROF_WRAP_H

#include "../state.h"

#define BEGIN_CALL(what, old_block, bytes) BEGIN_CALL_FROM(RETURN_ADDRESS(), what, old_block, bytes)
#define BEGIN_CALL_FROM(return_address, what, old_block, bytes)                                    \
    struct memprof_allocator_call call;                                                            \
    call.block = (uintptr_t)(old_block);                                                           \
    call.size = (bytes);                                                                           \
    call.caller = (return_address);                                                                \
    call.stack_pointer = CALLERS_STACK_POINTER();                                                  \
    call.operation = (what);                                                                       \
    call.heap = 0;                                                                                 \
    call.is_ignored = call.has_frame = false;                                                      \
    memprof_allocator_begin(&call)

/* newlib's malloc and free jump to _malloc_r and _free_r. Only such a jump can arrive with the very
   stack pointer of a wrapper's call, so it needs no bracket to find that it is nested. */
#define IS_PASSED_ON() (CALLERS_STACK_POINTER() == memprof_state.wrapper_stack_pointer)

#define WRAP_ALLOCATOR(name, parameters, arguments, what, old_block, bytes)                        \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        BEGIN_CALL(what, old_block, bytes);                                                        \
        return memprof_recorder_end(__real_##name arguments, &call);                               \
    }

/* A product that overflows is a request that must fail. */
MEMPROF_INLINE size_t product(size_t count, size_t size)
{
    uint64_t bytes = (uint64_t)count * size;
    return (uint32_t)(bytes >> 32) ? SIZE_MAX : (size_t)bytes;
}

struct _reent;

#endif
