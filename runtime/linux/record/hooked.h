/* SPDX-License-Identifier: 0BSD */
/* The probes of functions that are known only by their address: see link/entry_hooks.c. */
#ifndef MEMPROF_RECORD_HOOKED_H
#define MEMPROF_RECORD_HOOKED_H

#include "sys/system.h"

#include <memprof/abi.h>

MEMPROF_EXPORT void MEMPROF_ABI(hooked_entry)(uintptr_t function, uintptr_t stack_pointer);
MEMPROF_EXPORT void MEMPROF_ABI(hooked_exit)(uintptr_t function, uintptr_t stack_pointer);

#endif
