/* SPDX-License-Identifier: 0BSD */
/* The slow paths of abi.h, for calls that must leave the argument registers and the return address
   alone: see plugin/rare-calls.cc. Other processors have none. */

#if defined __aarch64__ && defined __LP64__

/* Arguments are in x9 to x11, and the result in x9. The caller has moved its x30 to x17. */
    .macro body function
    .cfi_return_column 16
    .cfi_register 16, 30
    .cfi_register 30, 17
    hint 34 /* bti c */
    stp x30, x17, [sp, -96]!
    .cfi_def_cfa_offset 96
    .cfi_offset 16, -96
    .cfi_offset 30, -88
    stp x0, x1, [sp, 16]
    stp x2, x3, [sp, 32]
    stp x4, x5, [sp, 48]
    stp x6, x7, [sp, 64]
    str x8, [sp, 80]
    mov x0, x9
    mov x1, x10
    mov x2, x11
    bl \function
    mov x9, x0
    ldp x0, x1, [sp, 16]
    ldp x2, x3, [sp, 32]
    ldp x4, x5, [sp, 48]
    ldp x6, x7, [sp, 64]
    ldr x8, [sp, 80]
    ldp x30, x17, [sp], 96
    .cfi_def_cfa_offset 0
    .cfi_register 16, 30
    .cfi_register 30, 17
    ret
    .endm
#define HAS_TRAMPOLINES

/* BTI and pointer authentication: one object without them takes them from the whole program. */
    .section .note.gnu.property, "a"
    .p2align 3
    .word 4, 16, 5
    .asciz "GNU"
    .word 0xc0000000, 4, 3, 0

#elif defined __riscv && __riscv_xlen == 64

    .macro each_argument operation
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    \operation a\number, 16 + 8 * \number(sp)
    .endr
    .endm

/* Arguments are in t2 to t4, and the result in t2. The return address is in t0. */
    .macro body function
    .cfi_return_column t0
    addi sp, sp, -80
    .cfi_def_cfa_offset 80
    sd t0, 0(sp)
    sd ra, 8(sp)
    .cfi_offset t0, -80
    .cfi_offset ra, -72
    each_argument sd
    mv a0, t2
    mv a1, t3
    mv a2, t4
    call \function@plt
    mv t2, a0
    each_argument ld
    ld t0, 0(sp)
    ld ra, 8(sp)
    addi sp, sp, 80
    .cfi_def_cfa_offset 0
    .cfi_restore t0
    .cfi_restore ra
    jr t0
    .endm
#define HAS_TRAMPOLINES

#endif

#ifdef HAS_TRAMPOLINES
    .text
    .irp name, enter, deepen, reach, callback
    .p2align 2
    .globl __memprof_\name\()_saving_v2
    .type __memprof_\name\()_saving_v2, %function
__memprof_\name\()_saving_v2:
    .cfi_startproc
    body __memprof_\name\()_v2
    .cfi_endproc
    .size __memprof_\name\()_saving_v2, . - __memprof_\name\()_saving_v2
    .endr
#endif

    .section .note.GNU-stack, "", %progbits
