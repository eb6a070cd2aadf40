/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

NEEDS_ALL_OPERATIONS;

WRAP_ALLOCATOR(_realloc_r, (struct _reent * state, void *block, size_t size), (state, block, size),
               MEMPROF_OP_REALLOCATE, block, size)
