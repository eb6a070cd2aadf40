/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

WRAP_ALLOCATOR(calloc, (size_t count, size_t size), (count, size), MEMPROF_OP_ALLOCATE, NULL,
               product(count, size))
