/* SPDX-License-Identifier: 0BSD */
/* Linux's side of core/port.h. */
#ifndef MEMPROF_LINUX_CORE_PORT_H
#define MEMPROF_LINUX_CORE_PORT_H

#include "containers/hash.h"

#include <memprof/capture.h>

#define MEMPROF_PACKS_EVENTS 1

/* Counts have 64 bits. */
MEMPROF_INLINE void memprof_count_wrapped(__attribute__((unused)) const memprof_count *count) {}

/* So that the leak check does not take it for a pointer. */
MEMPROF_INLINE uintptr_t memprof_hide_address(uintptr_t address)
{
    return -address;
}

#endif
