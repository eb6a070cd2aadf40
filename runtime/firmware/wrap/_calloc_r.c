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
    return IS_PASSED_ON() ? __real__calloc_r(state, count, size)
                          : record(state, count, size, RETURN_ADDRESS());
}
