/* SPDX-License-Identifier: 0BSD */
/* Follows control flow that skips the exit probes. A probed function heals the
   top where a jump lands; one without probes cannot. */
#ifndef MEMPROF_FLOW_JUMPS_H
#define MEMPROF_FLOW_JUMPS_H

#include <stdint.h>

/* The running context goes on at STACK_POINTER, and all that was deeper is over. */
void memprof_unwind_to(uintptr_t stack_pointer);

#endif
