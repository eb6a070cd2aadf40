/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

void __real_free(void *block);

void __wrap_free(void *block)
{
    BEGIN_CALL(MEMPROF_OP_FREE, block, 0);
    __real_free(block);
    memprof_close_call(wrapped.handle.call);
}
