/* SPDX-License-Identifier: 0BSD */
/* Counts the calls that a site's own counter cannot: indirect calls, and calls
   back from code without probes. */
#ifndef MEMPROF_RECORD_ARCS_H
#define MEMPROF_RECORD_ARCS_H

#include "sys/system.h"

/* The code in [START, END) is gone. Hold the lock. */
void memprof_arcs_forget(uintptr_t start, uintptr_t end);

/* See capture/storage.h. */
void memprof_arcs_grow_ahead(void);

#endif
