/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

int __real_posix_memalign(void **result, size_t alignment, size_t size);

int __wrap_posix_memalign(void **result, size_t alignment, size_t size)
{
    BEGIN_CALL(MEMPROF_OP_ALLOCATE, NULL, size);
    int error = __real_posix_memalign(result, alignment, size);
    memprof_end_call(error ? NULL : *result, wrapped.handle.call);
    return error;
}
