/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Assembly that calls and that moves the stack, of which the compiler knows nothing.
   lint: GCC only */
#include "paint.h"

#if defined __x86_64__
#define BORROW_512 "sub $512, %%rsp; movq $0, (%%rsp)\n"
#define CALL_LEAF "call leaf\n"
#define CALL_POINTER "call *%0\n"
#define GIVE_BACK "add $512, %%rsp"
#define SWITCH "mov %%rsp, %%rbx; mov %0, %%rsp; call leaf; mov %%rbx, %%rsp"
#define CLOBBERS "rax", "rbx", "rcx", "rdx"
#define ROUTINE "sub $264, %rsp; call leaf; add $264, %rsp; ret"
#elif defined __i386__
#define BORROW_512 "sub $512, %%esp; movl $0, (%%esp)\n"
#define CALL_LEAF "call leaf\n"
#define CALL_POINTER "call *%0\n"
#define GIVE_BACK "add $512, %%esp"
#define SWITCH "mov %%esp, %%esi; mov %0, %%esp; call leaf; mov %%esi, %%esp"
#define CLOBBERS "eax", "ecx", "edx", "esi"
#define ROUTINE "sub $268, %esp; call leaf; add $268, %esp; ret"
#elif defined __mips__
#define BORROW_512 "addiu $sp, $sp, -512; sw $0, 0($sp)\n"
#define CALL_LEAF "bal leaf\n"
#define CALL_POINTER "jalr %0\n"
#define GIVE_BACK "addiu $sp, $sp, 512"
#define SWITCH "move $16, $sp; move $sp, %0; bal leaf; move $sp, $16"
#define CLOBBERS "$2", "$3", "$16", "$31"
/* The delay slot of a likely branch runs only if the branch is taken. */
#define ROUTINE                                                                                    \
    ".set push; .set noreorder; move $15, $31; addiu $sp, $sp, -256; bnel $15, $31, 1f;"           \
    "addiu $sp, $sp, 256; bal leaf; nop; addiu $sp, $sp, 256; move $31, $15; 1: jr $31; nop; "     \
    ".set pop"
#elif defined __XTENSA__
#define BORROW_512 "addmi a1, a1, -512; s32i a2, a1, 0\n"
#define CALL_LEAF "call0 leaf\n"
#define CALL_POINTER "callx0 %0\n"
#define GIVE_BACK "addmi a1, a1, 512"
#define SWITCH "mov a12, a1; mov a1, %0; call0 leaf; mov a1, a12"
#define CLOBBERS "a0", "a2", "a3", "a8", "a9", "a12"
#define ROUTINE "addmi a1, a1, -256; mov a7, a0; call0 leaf; addmi a1, a1, 256; mov a0, a7; ret"
#elif defined __aarch64__
#define BORROW_512 "sub sp, sp, 512; str xzr, [sp]\n"
#define CALL_LEAF "bl leaf\n"
#define CALL_POINTER "blr %0\n"
#define GIVE_BACK "add sp, sp, 512"
#define SWITCH "mov x19, sp; mov sp, %0; bl leaf; mov sp, x19"
#define CLOBBERS "x0", "x1", "x2", "x3", "x19", "x30"
#define ROUTINE "stp x29, x30, [sp, -256]!; bl leaf; ldp x29, x30, [sp], 256; ret"
#elif defined __arm__
#define BORROW_512 "sub sp, #256; sub sp, #256; str r0, [sp]\n"
#define CALL_LEAF "bl leaf\n"
#define CALL_POINTER "blx %0\n"
#define GIVE_BACK "add sp, #256; add sp, #256"
#define SWITCH "mov r4, sp; mov sp, %0; bl leaf; mov sp, r4"
#define CLOBBERS "r0", "r1", "r2", "r3", "r4", "lr"
#define ROUTINE "push {r4, lr}; sub sp, #248; bl leaf; add sp, #248; pop {r4, pc}"
#elif defined __riscv
#define BORROW_512 "addi sp, sp, -512; sw zero, 0(sp)\n"
#define CALL_LEAF "call leaf\n"
#define CALL_POINTER "jalr %0\n"
#define GIVE_BACK "addi sp, sp, 512"
#define SWITCH "mv s1, sp; mv sp, %0; call leaf; mv sp, s1"
#define CLOBBERS "a3", "a4", "a5", "s1", "ra"
#define ROUTINE "addi sp, sp, -256; mv t6, ra; call leaf; addi sp, sp, 256; mv ra, t6; ret"
#elif defined __PPC__
#define BORROW_512 "stwu 1, -512(1)\n"
#define CALL_LEAF "bl leaf\n"
#define CALL_POINTER "mtctr %0; bctrl\n"
#define GIVE_BACK "addi 1, 1, 512"
#define SWITCH "mr 14, 1; mr 1, %0; bl leaf; mr 1, 14"
#define CLOBBERS "r8", "r9", "r10", "r14", "lr", "ctr"
#define ROUTINE "stwu 1, -256(1); mflr 7; bl leaf; mtlr 7; addi 1, 1, 256; blr"
#endif

__attribute__((used, visibility("hidden"))) APART void leaf(void)
{
    volatile char frame[400];
    frame[0] = 1;
}

/* It has no size and no unwinding tables. */
__asm__(".pushsection .text; .balign 4; .globl routine; .hidden routine; .type routine, %function\n"
        "routine:" ROUTINE "\n.popsection");
void routine(void);

#if defined __x86_64__ || defined __i386__ || defined __arm__ || defined __riscv
#define HAS_NAKED_FUNCTIONS
__attribute__((naked, noipa)) void naked(void)
{
    __asm__(ROUTINE);
}
#endif

APART void calls_routine(void)
{
    routine();
}

APART void asm_moves_stack(void)
{
    __asm__ volatile(BORROW_512 GIVE_BACK ::: "memory");
}

APART void asm_calls(void)
{
    __asm__ volatile(BORROW_512 CALL_LEAF GIVE_BACK ::: CLOBBERS, "memory");
}

void *volatile target;

APART void asm_calls_pointer(void)
{
    __asm__ volatile(BORROW_512 CALL_POINTER GIVE_BACK ::"r"(target) : CLOBBERS, "memory");
}

APART void asm_switches(void)
{
    __asm__ volatile(SWITCH ::"r"(target) : CLOBBERS, "memory");
}

int main(void)
{
#ifdef HAS_NAKED_FUNCTIONS
    MEASURE(naked);
#endif
    MEASURE(calls_routine);
    MEASURE(asm_moves_stack);
    MEASURE(asm_calls);
    if (target) {
        asm_calls_pointer();
        asm_switches();
    }
    return 0;
}
