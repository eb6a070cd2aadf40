/* SPDX-License-Identifier: 0BSD */
/* Bare metal: whether the running code is known to handle a fault, and so seldom returns. */
#ifndef MEMPROF_ARCH_FAULTS_H
#define MEMPROF_ARCH_FAULTS_H

#if defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 'M'
/* From HardFault to SecureFault. */
#define memprof_is_in_fault()                                                                      \
    __extension__({                                                                                \
        unsigned exception;                                                                        \
        __asm__ volatile("mrs %0, ipsr" : "=r"(exception));                                        \
        exception >= 3 && exception <= 7;                                                          \
    })
#else
#define memprof_is_in_fault() 0
#endif

#endif
