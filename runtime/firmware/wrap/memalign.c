/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

WRAP_ALLOCATOR(memalign, (size_t alignment, size_t size), (alignment, size), MEMPROF_OP_ALLOCATE,
               NULL, size)
