/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

WRAP_ALLOCATOR(_memalign_r, (struct _reent * state, size_t alignment, size_t size),
               (state, alignment, size), MEMPROF_OP_ALLOCATE, NULL, size)
