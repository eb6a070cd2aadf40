/* SPDX-License-Identifier: 0BSD */
/* The slow paths of abi.h, for calls that must leave the argument registers and the return address
   alone: see plugin/target/rare-calls.cc. */

#if __riscv_xlen == 64
    .macro each_argument operation
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    \operation a\number, 16 + 8 * \number(sp)
    .endr
    .endm

/* Arguments are in t2 to t4, and the result in t2. The return address is in t0. */
    .text
    .irp name, enter, deepen, reach, callback
    .p2align 2
    .globl __memprof_\name\()_saving_v2
    .type __memprof_\name\()_saving_v2, %function
__memprof_\name\()_saving_v2:
    .cfi_startproc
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
    call __memprof_\name\()_v2@plt
    mv t2, a0
    each_argument ld
    ld t0, 0(sp)
    ld ra, 8(sp)
    addi sp, sp, 80
    .cfi_def_cfa_offset 0
    .cfi_restore t0
    .cfi_restore ra
    jr t0
    .cfi_endproc
    .size __memprof_\name\()_saving_v2, . - __memprof_\name\()_saving_v2
    .endr
#endif

    .section .note.GNU-stack, "", %progbits
