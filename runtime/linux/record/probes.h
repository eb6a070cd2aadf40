/* SPDX-License-Identifier: 0BSD */
/* The probes' slow paths come in two halves. A quick half calls no library and
   returns 0 if it cannot finish; the full one is the function of abi.h. An
   architecture may call the quick half first and save fewer registers for it. */
#ifndef MEMPROF_RECORD_PROBES_H
#define MEMPROF_RECORD_PROBES_H

#include "arch.h"

#include <memprof/abi.h>

MEMPROF_QUICK char *memprof_enter_quickly(struct memprof_function_descriptor *descriptor);
MEMPROF_QUICK uintptr_t memprof_reach_quickly(struct memprof_function_descriptor *descriptor,
                                              uintptr_t stack_pointer, uintptr_t frame_top);
MEMPROF_QUICK struct memprof_slot *
memprof_push_quickly(struct memprof_function_descriptor *descriptor, uintptr_t stack_pointer,
                     uintptr_t frame_top);
MEMPROF_QUICK uintptr_t memprof_indirect_quickly(char *site, uintptr_t target);
MEMPROF_QUICK uintptr_t memprof_callback_quickly(char *counters, const struct memprof_slot *own);

/* MEMPROF_ABI(enter), for the runtime's own use. */
char *memprof_function_counters(struct memprof_function_descriptor *descriptor);

#endif
