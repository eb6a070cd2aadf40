/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

void __real__free_r(struct _reent *state, void *block);

static MEMPROF_NOINLINE void record(struct _reent *state, void *block, uintptr_t caller)
{
    BEGIN_CALL_FROM(caller, MEMPROF_OP_FREE, block, 0);
    __real__free_r(state, block);
    memprof_close_call(wrapped.handle.call);
}

void __wrap__free_r(struct _reent *state, void *block)
{
    if (IS_PASSED_ON())
        __real__free_r(state, block);
    else
        record(state, block, RETURN_ADDRESS());
}
