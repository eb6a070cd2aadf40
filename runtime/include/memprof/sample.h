/* SPDX-License-Identifier: 0BSD */
/* Sampled time on bare metal. It vanishes as <memprof.h> does. */
#ifndef MEMPROF_SAMPLE_H
#define MEMPROF_SAMPLE_H

#if defined __MEMPROF__ || defined MEMPROF_ENABLE

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Call this from a timer interrupt that comes HERTZ times a second. ADDRESS is
   that of the interrupted instruction; LINK is the link register there, or 0. */
void memprof_sample_at(uint32_t hertz, uintptr_t address, uintptr_t link);

/* The timer's next period: at random from half of MEAN to one and a half times MEAN, in any
   unit. Samples then cannot keep step with periodic work. Call it in the same handler. */
uint32_t memprof_sample_period(uint32_t mean);

#ifdef __cplusplus
}
#endif

/* memprof_sample(hertz) finds the address itself. On Cortex-M it belongs in the
   very function that the vector table names. */
#if defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 'M'
#define memprof_sample(hertz)                                                                      \
    do {                                                                                           \
        const uintptr_t *memprof_saved_ = (const uintptr_t *)__builtin_dwarf_cfa();                \
        if ((uintptr_t)__builtin_return_address(0) & 4)                                            \
            __asm__ volatile("mrs %0, psp" : "=r"(memprof_saved_));                                \
        memprof_sample_at(hertz, memprof_saved_[6], memprof_saved_[5]);                            \
    } while (0)
#elif defined __riscv || defined __PPC__ || defined __XTENSA__
#ifdef __riscv
#define MEMPROF_READ_INTERRUPTED_ ".insn i 0x73, 2, %0, x0, 0x341" /* csrr mepc */
#elif defined __XTENSA__
#define MEMPROF_READ_INTERRUPTED_ "rsr %0, epc1" /* for an interrupt of level 1 */
#else
#define MEMPROF_READ_INTERRUPTED_ "mfsrr0 %0"
#endif
#define memprof_sample(hertz)                                                                      \
    do {                                                                                           \
        uintptr_t memprof_address_;                                                                \
        __asm__ volatile(MEMPROF_READ_INTERRUPTED_ : "=r"(memprof_address_));                      \
        memprof_sample_at(hertz, memprof_address_, 0);                                             \
    } while (0)
#endif

#else

#define memprof_sample_at(hertz, address, link) ((void)sizeof((hertz) + (address) + (link)))
#define memprof_sample(hertz) ((void)sizeof(hertz))
#define memprof_sample_period(mean) (mean)

#endif

#endif
