/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Measures the resident memory of a process from outside, without stopping it. */
#ifndef MEMPROF_WATCH_CENSUS_H
#define MEMPROF_WATCH_CENSUS_H

#include <glib.h>
#include <stdint.h>

/* Or 0 if the kernel does not say. */
uint64_t process_resident_bytes(uint32_t process);

/* The payload of a CENSUS chunk, or null. SOURCES is the address in the capture's header. The
   process has this machine's word size and byte order. */
GBytes *process_census(uint32_t process, uint64_t sources, uint64_t time, GError **error);

#endif
