/* SPDX-License-Identifier: 0BSD */
/* Orders memory for another core, or for a debug probe. */
#ifndef MEMPROF_FENCE_H
#define MEMPROF_FENCE_H

/* ARM cores before ARMv6 keep order by themselves, and GCC would call a library. */
#if defined __arm__ && __ARM_ARCH < 6
#define memprof_fence() __asm__ volatile("" : : : "memory")
#else
#define memprof_fence() __sync_synchronize()
#endif

#endif
