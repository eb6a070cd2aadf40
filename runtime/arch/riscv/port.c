/* SPDX-License-Identifier: 0BSD */
/* RISC-V, in machine mode. The instructions are spelled out because
   the names of CSR instructions need an extension that multilibs leave out. */
#include <memprof/port.h>

#include <stdbool.h>

enum { MSTATUS = 0x300, MISA = 0x301, MCAUSE = 0x342, MHARTID = 0xf14 };
enum { MSTATUS_MIE = 8, MSTATUS_FROM_MACHINE_MODE = 0x1800, MISA_USER_MODE = 1 << 20 };
enum { LARGEST_LIBRARY_FRAMES = 512 };

/* The instruction takes the register's number as a signed one. */
#define READ_CSR(number)                                                                           \
    __extension__({                                                                                \
        uintptr_t value;                                                                           \
        __asm__ volatile(".insn i 0x73, 2, %0, x0, %1"                                             \
                         : "=r"(value)                                                             \
                         : "i"(((number) ^ 0x800) - 0x800));                                       \
        value;                                                                                     \
    })

/* A firmware that has a lock of its own may run in another mode, where these registers trap. */
static bool is_in_machine_mode;

__attribute__((weak)) unsigned memprof_port_interrupt(void)
{
    return 0;
}

uintptr_t memprof_mask_interrupts(void)
{
    uintptr_t status;
    /* csrrc status, mstatus, MIE */
    __asm__ volatile(".insn i 0x73, 3, %0, %1, 0x300" : "=r"(status) : "r"(MSTATUS_MIE) : "memory");
    is_in_machine_mode = true;
    return status & MSTATUS_MIE;
}

/* The runtime tells by the other name whether the firmware has a lock of its own. */
uintptr_t memprof_port_lock(void) __attribute__((weak, alias("memprof_mask_interrupts")));

__attribute__((weak)) void memprof_port_unlock(uintptr_t state)
{
    /* csrs mstatus, state */
    __asm__ volatile(".insn i 0x73, 2, x0, %0, 0x300" : : "r"(state) : "memory");
}

__attribute__((weak)) unsigned memprof_port_core(void)
{
    return is_in_machine_mode ? (unsigned)READ_CSR(MHARTID) : 0;
}

/* An mret sets the previous mode to the lowest that the hart has. */
bool memprof_arch_may_be_in_trap(void)
{
    return is_in_machine_mode &&
           (READ_CSR(MSTATUS) & (MSTATUS_FROM_MACHINE_MODE | MSTATUS_MIE)) ==
               MSTATUS_FROM_MACHINE_MODE &&
           READ_CSR(MCAUSE);
}

/* If that is machine mode, only a change of stack tells a trap from a callback in a critical
   section. */
bool memprof_arch_is_trap(uintptr_t stack_gap)
{
    return READ_CSR(MISA) & MISA_USER_MODE || stack_gap > LARGEST_LIBRARY_FRAMES;
}

#if __riscv_xlen == 64
#define STORE "sd"
#define LOAD "ld"
#else
#define STORE "sw"
#define LOAD "lw"
#endif
/* As firmware/jobs.c describes it. */
__asm__(".pushsection .text.memprof_call_on_stack, \"ax\"\n"
        ".globl memprof_call_on_stack\n"
        ".type memprof_call_on_stack, @function\n"
        ".align 2\n"
        "memprof_call_on_stack:\n" STORE " ra, -16(a2)\n" STORE " sp, -8(a2)\n"
        "addi sp, a2, -16\n"
        "jalr a1\n" LOAD " ra, 0(sp)\n" LOAD " sp, 8(sp)\n"
        "ret\n"
        ".popsection");
