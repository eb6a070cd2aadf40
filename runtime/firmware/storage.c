/* SPDX-License-Identifier: 0BSD */
/* The tables of a firmware that does not choose their sizes. */
#define MEMPROF_ENABLE
#include <memprof/storage.h>
