/* SPDX-License-Identifier: 0BSD */
/* Stacks for the runtime's rare work, as a thread or a fiber may have little of its own to spare.
   Whatever takes the lock or calls libc on behalf of a probe or an allocation goes there first. */
#ifndef MEMPROF_SYS_RUNTIME_STACK_H
#define MEMPROF_SYS_RUNTIME_STACK_H

#include "sys/system.h"

typedef uintptr_t memprof_rare_work(uintptr_t first, uintptr_t second);

/* Does WORK under the guard, and returns its result. The vector registers are kept on targets
   whose probes rely on that. */
uintptr_t memprof_on_runtime_stack(memprof_rare_work *work, uintptr_t first, uintptr_t second);

/* The same for WORK that needs the lock throughout. */
typedef uintptr_t memprof_locked_work(uintptr_t argument);
uintptr_t memprof_lock_and_run(uintptr_t work, uintptr_t argument);
MEMPROF_INLINE uintptr_t memprof_under_lock(memprof_locked_work *work, uintptr_t argument)
{
    return memprof_on_runtime_stack(memprof_lock_and_run, (uintptr_t)work, argument);
}

/* The same as the first, for a holder of the guard that is on the program's stack yet. */
uintptr_t memprof_leave_program_stack(memprof_rare_work *work, uintptr_t first, uintptr_t second);
/* About where the thread was when it last left the program's stack. */
extern __thread uintptr_t memprof_stack_left_at MEMPROF_HIDDEN;
/* The same, for the last time that it had to map a stack first, which goes deeper. */
extern __thread uintptr_t memprof_stack_mapped_at MEMPROF_HIDDEN;

/* The sampler's alternate stack, where the program's handlers may run too. Work stays on it: the
   kernel would take it for unused meanwhile, and put a sample on top of the handler's frames. */
extern __thread stack_t memprof_hidden_stack MEMPROF_HIDDEN;

struct memprof_runtime_stack {
    struct memprof_runtime_stack *older;
    memprof_spin_lock user;
    _Alignas(64) char bytes[(64 << 10) - 64];
};
/* All of them, newest first. */
extern _Atomic(struct memprof_runtime_stack *) memprof_runtime_stacks MEMPROF_HIDDEN;

#endif
