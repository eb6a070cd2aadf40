/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The host's side of runtime/core/port.h, for the replay of events. */
#ifndef MEMPROF_TOOLS_CORE_PORT_H
#define MEMPROF_TOOLS_CORE_PORT_H

#include <memprof/capture.h>

#define MEMPROF_PACKS_EVENTS 0

/* Counts have 64 bits. */
static inline void memprof_count_wrapped(__attribute__((unused)) const memprof_count *count) {}

static inline uintptr_t memprof_hide_address(uintptr_t address)
{
    return address;
}

#endif
