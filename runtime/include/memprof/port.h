/* SPDX-License-Identifier: 0BSD */
/* What a board gives the bare-metal runtime. The library has the first two for
   Cortex-M, classic ARM, RISC-V, PowerPC and Xtensa; a definition in the firmware
   replaces the library's. The others are optional. */
#ifndef MEMPROF_PORT_H
#define MEMPROF_PORT_H

#include <stddef.h>
#include <stdint.h>

#define MEMPROF_UNPROBED __attribute__((no_instrument_function))

#ifdef __cplusplus
extern "C" {
#endif

/* 1. Who is running: the number of the interrupt being served, below 0x8000, or
   0 for the task last given to memprof_task_switch. Where the hardware cannot
   tell, return 0 and see memprof_interrupt_enter. Must call no probed code. */
MEMPROF_UNPROBED unsigned memprof_port_interrupt(void);

/* 2. A critical section that nests: unlock puts back the state that lock
   returned. Must call no probed code. */
MEMPROF_UNPROBED uintptr_t memprof_port_lock(void);
MEMPROF_UNPROBED void memprof_port_unlock(uintptr_t state);

/* 3. A clock that counts up and wraps at 2^32. Shift a narrower counter left
   to fill the word, and its rate with it. Called inside the critical section. */
MEMPROF_UNPROBED uint32_t memprof_port_clock(void);

/* 4. Its ticks in a second. */
MEMPROF_UNPROBED uint64_t memprof_port_clock_rate(void);

/* 5. Takes the next bytes of the capture, and returns when it is done with
   them. Only an exit, or a flush in a fault handler, re-enters it, with interrupts
   masked. With events it may be called from a probe or an allocator. Without it the
   capture stays in RAM. */
MEMPROF_UNPROBED void memprof_port_emit(const void *bytes, size_t length);

/* 6. With -fplugin-arg-memprof-cores=N: which core is running, from 0 to 7. The library has it for
   RISC-V. Called inside the critical section, which need only mask this core's interrupts. */
MEMPROF_UNPROBED unsigned memprof_port_core(void);

/* For -lmemprof-rtt: how often a full ring is polled before bytes are dropped. */
extern uint32_t memprof_rtt_patience;

#ifdef __cplusplus
}
#endif

#endif
