/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Leaves 16 KiB of RAM room for the default tables of samples. */
#define MEMPROF_MAX_BLOCKS 32
#define MEMPROF_MAX_PATHS 16
#include <memprof/storage.h>
