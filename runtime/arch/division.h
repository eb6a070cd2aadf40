/* SPDX-License-Identifier: 0BSD */
/* Bare metal: whether the processor is known to divide. */
#ifndef MEMPROF_ARCH_DIVISION_H
#define MEMPROF_ARCH_DIVISION_H

#if !defined __ARM_FEATURE_IDIV && !defined __riscv_div
#define MEMPROF_CANNOT_DIVIDE
#endif

#endif
