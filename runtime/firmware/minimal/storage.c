/* SPDX-License-Identifier: 0BSD */
/* The buffers of a firmware that does not choose their sizes. */
#define MEMPROF_ENABLE
#include <memprof/minimal.h>
