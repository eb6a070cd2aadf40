/* SPDX-License-Identifier: 0BSD */
/* The register-saving trampolines of the probes' slow paths (see abi-x86-64.h).

   Each first tries a quick version, which saves the few registers that it uses. The runtime is
   built without vector registers, and saves them before it calls a library. */

#include <cet.h>
#include <memprof/abi-x86-64.h>
#include <memprof/abi.h>

#define VECTOR_COMPONENTS 0xe7 /* x87, SSE, AVX and AVX-512 */
#define XSAVE_HEADER 512

    .macro save registers:vararg
    .irp register, \registers
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    .endm

    .macro restore registers:vararg
    .irp register, \registers
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    .endm

    .macro load_arguments name
    mov %r11, %rdi
    .ifc \name, reach
    lea 40(%rsp), %rsi
    mov %r10, %rdx
    .else
    mov %r10, %rsi
    .endif
    .endm

/* DW_CFA_val_expression for the return address: the target of the backward jump that comes TAIL
   bytes after the real one. */
    .macro return_past_stub tail
    .cfi_escape 0x16, 16, 18
    /* 5 + TAIL + [cfa - 8] */
    .cfi_escape 0x38, 0x1c, 0x06, 0x23, 5 + \tail
    /* plus the 32 bits before that address */
    .cfi_escape 0x12, 0x38, 0x1c, 0x06, 0x09, 32, 0x25, 0x22
    /* minus 1 << 32 */
    .cfi_escape 0x31, 0x09, 32, 0x24, 0x1c
    .endm

/* The count's address is one load away. A look-up would hold up the program's own loads. */
    .macro count_if_remembered
    .set .Lway, 16
    .rept MEMPROF_REMEMBERED_TARGETS - 1
    cmp %r10, .Lway(%r11)
    jne 1f
    mov .Lway + 8(%r11), %r11
    incq (%r11)
    ret
1:  .set .Lway, .Lway + 16
    .endr
    .endm

    .macro trampoline name, kind, tail=-1
    .p2align 4
    .globl __memprof_\name\()_\kind\()_v2
    .type __memprof_\name\()_\kind\()_v2, @function
__memprof_\name\()_\kind\()_v2:
    .cfi_startproc
    .if \tail >= 0
    return_past_stub \tail
    .endif
    endbr64
    .ifc \name, indirect
    count_if_remembered
    .endif
    save rax, rdi, rsi, rdx
    load_arguments \name
    call memprof_\name\()_quickly
    test %rax, %rax
    jnz 1f
    load_arguments \name
    mov __memprof_\name\()_v2@GOTPCREL(%rip), %rax
    call keeping_all
1:  mov %rax, %r10
    restore rdx, rsi, rdi, rax
    ret
    .cfi_endproc
    .size __memprof_\name\()_\kind\()_v2, . - __memprof_\name\()_\kind\()_v2
    .endm

    .text
    trampoline enter, saving
    trampoline reach, saving
    trampoline push, saving
    trampoline enter, for_stub, MEMPROF_STUB_TAIL_enter
    trampoline reach, for_stub, MEMPROF_STUB_TAIL_reach
    trampoline deepen, for_stub, MEMPROF_STUB_TAIL_deepen
    trampoline indirect, for_stub, MEMPROF_STUB_TAIL_indirect
    trampoline callback, for_stub, MEMPROF_STUB_TAIL_callback

/* Calls rax with the arguments in rdi, rsi and rdx. */
    .type keeping_all, @function
keeping_all:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, rcx, r8, r9
    push %\register
    .endr
    and $-16, %rsp
    call *%rax
    lea -24(%rbp), %rsp
    .irp register, r9, r8, rcx
    pop %\register
    .endr
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size keeping_all, . - keeping_all

    .macro function name
    .globl \name
    .hidden \name
    .type \name, @function
\name:
    .cfi_startproc
    .endm

    .macro end_function name
    .cfi_endproc
    .size \name, . - \name
    .endm

    function memprof_arch_save_vectors
    cmpb $0, has_xsave(%rip)
    jge 1f
    mov %rbx, %r9
    mov $1, %eax
    cpuid
    mov %r9, %rbx
    bt $27, %ecx
    setc has_xsave(%rip)
1:  cmpb $0, has_xsave(%rip)
    je 2f
    xor %edx, %edx
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    mov %rdx, XSAVE_HEADER + 8 * \word(%rdi)
    .endr
    mov $VECTOR_COMPONENTS, %eax
    xsave64 (%rdi)
    ret
2:  fxsave64 (%rdi)
    ret
    end_function memprof_arch_save_vectors

    function memprof_arch_restore_vectors
    cmpb $0, has_xsave(%rip)
    je 1f
    mov $VECTOR_COMPONENTS, %eax
    xor %edx, %edx
    xrstor64 (%rdi)
    ret
1:  fxrstor64 (%rdi)
    ret
    end_function memprof_arch_restore_vectors

    .data
has_xsave: /* negative until asked */
    .byte -1

    .section .note.GNU-stack, "", @progbits
