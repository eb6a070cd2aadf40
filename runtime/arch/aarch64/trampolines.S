/* SPDX-License-Identifier: 0BSD */
/* The slow paths of abi.h, for calls that must leave the argument registers and the return address
   alone: see plugin/target/rare-calls.cc. */

/* Arguments are in x9 to x11, and the result in x9. The caller has moved its x30 to x17. */
    .text
    .irp name, enter, deepen, reach, callback
    .p2align 2
    .globl __memprof_\name\()_saving_v2
    .type __memprof_\name\()_saving_v2, %function
__memprof_\name\()_saving_v2:
    .cfi_startproc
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
    bl __memprof_\name\()_v2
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
    .cfi_endproc
    .size __memprof_\name\()_saving_v2, . - __memprof_\name\()_saving_v2
    .endr

/* BTI and pointer authentication: one object without them takes them from the whole program. */
    .section .note.gnu.property, "a"
    .p2align 3
    .word 4, 16, 5
    .asciz "GNU"
    .word 0xc0000000, 4, 3, 0

    .section .note.GNU-stack, "", %progbits
