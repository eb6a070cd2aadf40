/* SPDX-License-Identifier: 0BSD */
/* The RAM of a firmware that does not choose its size. */
#define MEMPROF_ENABLE
#include <memprof/storage.h>
