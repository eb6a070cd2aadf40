/* SPDX-License-Identifier: 0BSD */
/* The loaded program and libraries, and the probed functions in them. */
#ifndef MEMPROF_RECORD_MODULES_H
#define MEMPROF_RECORD_MODULES_H

#include "sys/system.h"

#include <memprof/abi.h>
#include <memprof/capture.h>

extern struct memprof_table memprof_modules_table MEMPROF_HIDDEN;

/* Notes what was loaded and unloaded. This and the next two may take the
   loader's lock, which comes before ours. */
void memprof_modules_refresh(void);
void memprof_modules_after_fork(void);
/* A run-time address as a frame key of the given kind; key 0 if no module has it. */
struct memprof_frame_key memprof_address_key(uintptr_t address, enum memprof_key_kind kind);
/* The same without a refresh, so it takes no lock. */
struct memprof_frame_key memprof_known_address_key(uintptr_t address, enum memprof_key_kind kind);
/* Gives the bias and the segments of the module that has ADDRESS. Hold the lock; this takes no
   other. */
bool memprof_find_module(uintptr_t address, struct dl_phdr_info *module);
/* Gives the function its counters, if there is room. */
void memprof_function_register(struct memprof_function_descriptor *descriptor);
/* The same for a descriptor outside the function's module. MODULE is as in its record. */
void memprof_function_register_as(struct memprof_function_descriptor *descriptor, uint32_t module);

/* Bracket a dlclose: the library's addresses may be another's before it returns. */
void memprof_modules_closing(void);
void memprof_modules_closed(void);

/* Counts unloads: after one, an address may mean something else. */
extern atomic_uint memprof_unloads MEMPROF_HIDDEN;

#endif
