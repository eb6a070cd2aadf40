/* SPDX-License-Identifier: 0BSD */
/* The tables of samples in a firmware that does not choose their sizes. */
#define MEMPROF_ENABLE
#include <memprof/sample-storage.h>
