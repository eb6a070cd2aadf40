/* SPDX-License-Identifier: 0BSD */
/* Checks a port on its board. */
#ifndef MEMPROF_CONFORMANCE_H
#define MEMPROF_CONFORMANCE_H

/* Call this from a periodic interrupt. */
void memprof_check_port_tick(void);

/* Call this from main once that interrupt runs. Returns null, or what is wrong.
   It ends with a flush: the transport is sound if the report is complete. */
const char *memprof_check_port(void);

#endif
