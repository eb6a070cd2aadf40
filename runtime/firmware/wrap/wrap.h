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
    call.own = 0;                                                                                  \
    memprof_allocator_begin(&call)

/* newlib's malloc and free only pass their call on to _malloc_r and _free_r.
   Those know it at once by the stack: no interrupt or other task can come this
   close below a call in progress. */
#define IS_PASSED_ON() (memprof_state.newest_call - CALLERS_STACK_POINTER() <= 24)

/* What a wrapper gives the function that records its call, and what that makes of it.
   Where the wrapper jumps to it, both have the same return address, and the
   wrapper then needs no frame. */
#ifdef MEMPROF_ARCH_JUMPS_TO_TAILS
#define OWN_CALLER() 0
#define CALLER_FROM(given) ((void)(given), RETURN_ADDRESS())
#else
#define OWN_CALLER() RETURN_ADDRESS()
#define CALLER_FROM(given) (given)
#endif

#define WRAP_ALLOCATOR(name, parameters, arguments, what, old_block, bytes)                        \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        BEGIN_CALL(what, old_block, bytes);                                                        \
        return memprof_layout_after(__real_##name arguments, &call);                               \
    }

/* A product that overflows is a request that must fail. */
INLINE size_t product(size_t count, size_t size)
{
    uint64_t bytes = (uint64_t)count * size;
    return (uint32_t)(bytes >> 32) ? SIZE_MAX : (size_t)bytes;
}

struct _reent;

#endif
