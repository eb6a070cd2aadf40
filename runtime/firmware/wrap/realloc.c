/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

NEEDS_ALL_OPERATIONS;

WRAP_ALLOCATOR(realloc, (void *block, size_t size), (block, size), MEMPROF_OP_REALLOCATE, block,
               size)
