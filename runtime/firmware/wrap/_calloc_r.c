/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

WRAP_ALLOCATOR(_calloc_r, (struct _reent * state, size_t count, size_t size), (state, count, size),
               MEMPROF_OP_ALLOCATE, NULL, product(count, size))
