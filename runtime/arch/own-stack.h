/* SPDX-License-Identifier: 0BSD */
/* Bare metal: the size of the recorder's stack, and whether jobs can pause. A firmware's own lock
   may leave interrupts on, whose handlers would run on that stack, so it serves only if
   memprof_masks_everything(). */
#ifndef MEMPROF_ARCH_OWN_STACK_H
#define MEMPROF_ARCH_OWN_STACK_H

#include <memprof/port.h>

#if defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 'M'
#define MEMPROF_OWN_STACK_WORDS 100
#if defined __thumb2__ && !MEMPROF_MINIMAL
#define MEMPROF_PAUSES
/* own-stack.S keeps the argument registers too, which spares much code in the callers. */
#define MEMPROF_CALL_PAUSE(name)                                                                   \
    __extension__({ __asm__ volatile("bl " #name : : : "ip", "lr", "cc", "memory"); })
#define memprof_pause() MEMPROF_CALL_PAUSE(memprof_pause)
#define memprof_pause_soon() MEMPROF_CALL_PAUSE(memprof_pause_soon)
#endif
#define memprof_masks_everything()                                                                 \
    __extension__({                                                                                \
        unsigned mask;                                                                             \
        __asm__ volatile("mrs %0, primask" : "=r"(mask));                                          \
        mask;                                                                                      \
    })
#elif defined __riscv || defined __PPC__ || defined __XTENSA_CALL0_ABI__
#define MEMPROF_OWN_STACK_WORDS 128
__attribute__((weak)) uintptr_t memprof_mask_interrupts(void);
#define memprof_masks_everything() (memprof_port_lock == memprof_mask_interrupts)
#else
#define MEMPROF_OWN_STACK_WORDS 0
#define memprof_masks_everything() 0
#endif

#endif
