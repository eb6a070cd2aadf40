/* SPDX-License-Identifier: 0BSD */
/* The loaded program and libraries, and the probed functions in them. */
#ifndef MEMPROF_MODULES_H
#define MEMPROF_MODULES_H

#include "system.h"

#include <memprof/abi.h>
#include <memprof/capture.h>

/* Notes what was loaded and unloaded. This and the next two may take the
   loader's lock, which comes before ours. */
void memprof_modules_refresh(void);
/* A run-time address as a step of the given kind; key 0 if no module has it. */
struct memprof_step memprof_address_step(uintptr_t address, enum memprof_step_kind kind);
/* The same without a refresh, so it takes no lock. */
struct memprof_step memprof_known_address_step(uintptr_t address, enum memprof_step_kind kind);
/* Gives the function its cells, if there is room. */
void memprof_function_enrol(struct memprof_anchor *anchor);
/* The same for an anchor outside the function's module. MODULE is as in its record. */
void memprof_function_enrol_as(struct memprof_anchor *anchor, uint32_t module);

/* The offset after the last function's cells. Hold the lock. */
uint32_t memprof_cells_in_use(void);
/* Bracket a dlclose: the library's addresses may be another's before it returns. */
void memprof_modules_closing(void);
void memprof_modules_closed(void);

/* Counts unloads: after one, an address may mean something else. */
extern atomic_uint memprof_unloads MEMPROF_HIDDEN;

#endif
