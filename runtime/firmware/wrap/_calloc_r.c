/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

void *__real__calloc_r(struct _reent *state, size_t count, size_t size);

static MEMPROF_NOINLINE void *record(struct _reent *state, size_t count, size_t size,
                                     uintptr_t caller)
{
    BEGIN_CALL_FROM(caller, MEMPROF_OP_ALLOCATE, NULL, product(count, size));
    void *result = __real__calloc_r(state, count, size);
    return memprof_end_call(result, wrapped.handle.call);
}

void *__wrap__calloc_r(struct _reent *state, size_t count, size_t size)
{
    if (!IS_PASSED_ON())
        return record(state, count, size, RETURN_ADDRESS());
    /* Its call of _malloc_r is then known in the same way. No interrupt's frame is so small. */
    memprof_state.wrapper_stack_pointer -= memprof_state.calloc_frame_bytes % 32;
    return __real__calloc_r(state, count, size);
}
