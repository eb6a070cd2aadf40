/* SPDX-License-Identifier: 0BSD */
/* The firmware's side of core/port.h. */
#ifndef MEMPROF_FIRMWARE_CORE_PORT_H
#define MEMPROF_FIRMWARE_CORE_PORT_H

#include "core/compiler.h"

#include <memprof/layout.h>

#include "arch/division.h"
#include "arch/own-stack.h"

#define MEMPROF_PACKS_EVENTS 0
#if !MEMPROF_MINIMAL
#define MEMPROF_SUMS_QUICKLY
#endif

/* totals.c */
MEMPROF_COLD void memprof_count_wrapped(const memprof_count *count);

MEMPROF_INLINE uintptr_t memprof_hide_address(uintptr_t address)
{
    return address;
}

#endif
