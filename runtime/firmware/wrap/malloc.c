/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

WRAP_ALLOCATOR(malloc, (size_t size), (size), MEMPROF_OP_ALLOCATE, NULL, size)
