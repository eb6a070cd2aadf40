/* SPDX-License-Identifier: 0BSD */
/* The linker's --wrap sends the C library's allocators here. Each wrapper that
   a program may do without has a file of its own, so that it pulls in nothing. */
#ifndef MEMPROF_WRAP_H
#define MEMPROF_WRAP_H

#include "../state.h"

#define BEGIN_CALL(what, old_block, bytes) BEGIN_CALL_FROM(RETURN_ADDRESS(), what, old_block, bytes)
#define BEGIN_CALL_FROM(return_address, what, old_block, bytes)                                    \
    struct wrapped_call wrapped = {{CALLERS_STACK_POINTER() | (what)}, (return_address)};          \
    begin_call(&wrapped, (what), (old_block), (bytes))

/* A frame has room for two words anyway, so the second spares it a saved register. */
struct wrapped_call {
    union memprof_call_handle handle;
    uintptr_t caller;
};

MEMPROF_INLINE void begin_call(struct wrapped_call *wrapped, int operation, void *block,
                               size_t size)
{
    struct memprof_allocator_call *call = memprof_open_call(&wrapped->handle, NULL);
    if (!call)
        return;
    call->block = (uintptr_t)block;
    call->size = size;
    call->caller = wrapped->caller;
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
        return memprof_end_call(result, wrapped.handle.call);                                      \
    }

/* A product that overflows is a request that must fail. */
MEMPROF_INLINE size_t product(size_t count, size_t size)
{
    uint64_t bytes = (uint64_t)count * size;
    return (uint32_t)(bytes >> 32) ? SIZE_MAX : (size_t)bytes;
}

struct _reent;

#endif
