/* SPDX-License-Identifier: 0BSD */
/* Each processor's general registers, as its unwind tables number them. A return address that has a
   higher number takes the last place. */
#ifndef MEMPROF_ARCH_UNWINDING_H
#define MEMPROF_ARCH_UNWINDING_H

#include <stdint.h>
#include <ucontext.h>

#if defined __x86_64__
enum { MEMPROF_REGISTER_COUNT = 17, MEMPROF_STACK_REGISTER = 7, MEMPROF_FRAME_REGISTER = 6 };
#define MEMPROF_SAVED_REGISTER(machine, number)                                                    \
    ((machine).gregs[(const uint8_t[]){REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,       \
                                       REG_RBP, REG_RSP, REG_R8, REG_R9, REG_R10, REG_R11,         \
                                       REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP}[number]])
/* Generated code has no tables, but most keeps the chain of frame pointers. */
#define MEMPROF_FRAME_POINTER_GIVES_CFA 1
#elif defined __i386__
enum { MEMPROF_REGISTER_COUNT = 9, MEMPROF_STACK_REGISTER = 4, MEMPROF_FRAME_REGISTER = 5 };
#define MEMPROF_SAVED_REGISTER(machine, number)                                                    \
    ((machine).gregs[(const uint8_t[]){REG_EAX, REG_ECX, REG_EDX, REG_EBX, REG_ESP, REG_EBP,       \
                                       REG_ESI, REG_EDI, REG_EIP}[number]])
#elif defined __aarch64__
enum { MEMPROF_REGISTER_COUNT = 32, MEMPROF_STACK_REGISTER = 31, MEMPROF_FRAME_REGISTER = 29 };
#define MEMPROF_SAVED_REGISTER(machine, number)                                                    \
    ((number) == MEMPROF_STACK_REGISTER ? (machine).sp : (machine).regs[number])
/* Above these bits a return address may be signed. */
#define MEMPROF_CODE_BITS (((uintptr_t)1 << 48) - 1)
#elif defined __arm__
enum { MEMPROF_REGISTER_COUNT = 16, MEMPROF_STACK_REGISTER = 13 };
#ifdef __thumb__
enum { MEMPROF_FRAME_REGISTER = 7 };
#else
enum { MEMPROF_FRAME_REGISTER = 11 };
#endif
#define MEMPROF_SAVED_REGISTER(machine, number)                                                    \
    ((const unsigned long *)(const void *)&(machine))[3 + (number)]
#define MEMPROF_CODE_BITS (~(uintptr_t)1)
#define MEMPROF_HAS_EXCEPTION_INDEX 1
#elif defined __riscv
enum { MEMPROF_REGISTER_COUNT = 32, MEMPROF_STACK_REGISTER = 2, MEMPROF_FRAME_REGISTER = 8 };
#define MEMPROF_SAVED_REGISTER(machine, number) ((machine).__gregs[number])
#elif defined __powerpc__
enum { MEMPROF_REGISTER_COUNT = 33, MEMPROF_STACK_REGISTER = 1, MEMPROF_FRAME_REGISTER = 31 };
enum { MEMPROF_SAVED_LINK = 36 };
#ifdef __powerpc64__
#define MEMPROF_SAVED_REGISTER(machine, number)                                                    \
    ((machine).gp_regs[(number) < 32 ? (number) : MEMPROF_SAVED_LINK])
#else
#define MEMPROF_SAVED_REGISTER(machine, number)                                                    \
    ((machine).uc_regs->gregs[(number) < 32 ? (number) : MEMPROF_SAVED_LINK])
#endif
#elif defined __mips__
enum { MEMPROF_REGISTER_COUNT = 32, MEMPROF_STACK_REGISTER = 29, MEMPROF_FRAME_REGISTER = 30 };
#define MEMPROF_SAVED_REGISTER(machine, number) ((machine).gregs[number])
#define MEMPROF_CODE_BITS (~(uintptr_t)1)
#else
enum { MEMPROF_REGISTER_COUNT = 2, MEMPROF_STACK_REGISTER = 0, MEMPROF_FRAME_REGISTER = 1 };
#define MEMPROF_SAVED_REGISTER(machine, number) ((void)(machine), 0)
#define MEMPROF_CAN_UNWIND 0
#endif

#ifndef MEMPROF_FRAME_POINTER_GIVES_CFA
#define MEMPROF_FRAME_POINTER_GIVES_CFA 0
#endif
#ifndef MEMPROF_CAN_UNWIND
#define MEMPROF_CAN_UNWIND 1
#endif
/* The bits of a return address that tell where it is. */
#ifndef MEMPROF_CODE_BITS
#define MEMPROF_CODE_BITS UINTPTR_MAX
#endif
/* ARM's .ARM.exidx, in the place of .eh_frame. */
#ifndef MEMPROF_HAS_EXCEPTION_INDEX
#define MEMPROF_HAS_EXCEPTION_INDEX 0
#endif

#endif
