/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Leaves 16 KiB of RAM room for the default tables of samples. */
#define MEMPROF_RAM 8192
#include <memprof/storage.h>
