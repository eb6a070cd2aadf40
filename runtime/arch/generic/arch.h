/* SPDX-License-Identifier: 0BSD */
/* What the Linux runtime needs to know of other processors. On one that is not
   listed a stack pointer reads as 0, and jumps are then not followed. */
#ifndef MEMPROF_ARCH_H
#define MEMPROF_ARCH_H

#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

#if defined __aarch64__
#define MEMPROF_JUMP_STACK_WORD 13
#define MEMPROF_CONTEXT_STACK(machine) ((machine).sp)
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).pc)
#elif defined __arm__
#define MEMPROF_JUMP_STACK_WORD 0
#define MEMPROF_CONTEXT_STACK(machine) ((machine).arm_sp)
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).arm_pc)
#elif defined __riscv
#define MEMPROF_JUMP_STACK_WORD 13
#define MEMPROF_CONTEXT_STACK(machine) ((machine).__gregs[REG_SP])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).__gregs[REG_PC])
#elif defined __i386__
#define MEMPROF_JUMP_STACK_WORD 4
#define MEMPROF_CONTEXT_STACK(machine) ((machine).gregs[REG_ESP])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).gregs[REG_EIP])
#elif defined __mips__
#define MEMPROF_JUMP_STACK_WORD 1
#define MEMPROF_CONTEXT_STACK(machine) ((machine).gregs[29])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).pc)
#elif defined __powerpc__
#define MEMPROF_JUMP_STACK_WORD 0
#ifdef __powerpc64__
#define MEMPROF_CONTEXT_STACK(machine) ((machine).gp_regs[1])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).gp_regs[32])
#else
#define MEMPROF_CONTEXT_STACK(machine) ((machine).uc_regs->gregs[1])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).uc_regs->gregs[32])
#endif
#else
#define MEMPROF_CONTEXT_STACK(machine) ((void)(machine), 0)
#define MEMPROF_CONTEXT_ADDRESS(machine) ((void)(machine), 0)
#endif

#define MEMPROF_QUICK
#define memprof_arch_count(count) ((void)++(count))

/* The body of a function of two arguments that calls CHOOSER with them, and
   then jumps to its result. GCC makes no such tail call in PowerPC's PIC. */
#if defined __powerpc__ && !defined __powerpc64__
#define MEMPROF_JUMP_TO_RESULT_OF(chooser)                                                         \
    __asm__ volatile("mflr 0; stwu 1,-16(1); stw 0,20(1); stw 3,8(1); stw 4,12(1);"                \
                     "bl " #chooser "@local; mtctr 3;"                                             \
                     "lwz 0,20(1); lwz 3,8(1); lwz 4,12(1); mtlr 0; addi 1,1,16; bctr");           \
    __builtin_unreachable()
#endif

/* Probes count on no more than a call keeps, except on AArch64: there a call keeps only half of
   these registers, which a compiler cannot be told of an asm statement. */
struct memprof_vector_state {
#ifdef __aarch64__
    uint64_t words[16];
#else
    char nothing;
#endif
};
#ifdef __aarch64__
#define MEMPROF_EACH_VECTOR(operation, state)                                                      \
    __asm__ volatile(operation " q8, q9, [%0]\n" operation " q10, q11, [%0, 32]\n" operation       \
                               " q12, q13, [%0, 64]\n" operation " q14, q15, [%0, 96]"             \
                     :                                                                             \
                     : "r"(state)                                                                  \
                     : "memory")
#else
#define MEMPROF_EACH_VECTOR(operation, state) ((void)(state))
#endif
#define memprof_arch_save_vectors(state) MEMPROF_EACH_VECTOR("stp", state)
#define memprof_arch_restore_vectors(state) MEMPROF_EACH_VECTOR("ldp", state)

/* On a processor that is not listed, it is taken to be set. */
static inline uintptr_t memprof_arch_thread_pointer(void)
{
    uintptr_t pointer = 1;
#if defined __aarch64__ || defined __arm__
    pointer = (uintptr_t)__builtin_thread_pointer();
#elif defined __riscv
    __asm__ volatile("mv %0, tp" : "=r"(pointer));
#elif defined __powerpc__ && !defined __powerpc64__
    __asm__ volatile("mr %0, 2" : "=r"(pointer));
#elif defined __i386__
    __asm__ volatile("movl %%gs, %0; andl $0xffff, %0; jz 1f; movl %%gs:0, %0; 1:" : "=r"(pointer));
#elif defined __mips__ && !defined __mips16
    /* Where the processor lacks the register, the kernel emulates only this form quickly. */
    __asm__ volatile(".set push; .set mips32r2; rdhwr $3, $29; .set pop; move %0, $3"
                     : "=r"(pointer)
                     :
                     : "$3");
#endif
    return pointer;
}

static inline void memprof_arch_set_thread_pointer(uintptr_t pointer)
{
#if defined __aarch64__
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
#elif defined __arm__
    enum { SET_TLS = 0xf0005 };
    register uintptr_t argument __asm__("r0") = pointer;
    __asm__ volatile("push {r7}; mov r7, %1; svc 0; pop {r7}"
                     : "+r"(argument)
                     : "r"(SET_TLS)
                     : "memory");
#elif defined __riscv
    __asm__ volatile("mv tp, %0" : : "r"(pointer) : "memory");
#elif defined __powerpc__ && !defined __powerpc64__
    __asm__ volatile("mr 2, %0" : : "r"(pointer) : "memory");
#elif defined __i386__
    /* The probes read the pointer from the start of the segment. */
    enum { ANY_ENTRY = -1, WHOLE_LIMIT = 0xfffff, USABLE_IN_PAGES = 0x51 };
    static uintptr_t segment[8];
    segment[0] = pointer;
    long descriptor[] = {ANY_ENTRY, (long)segment, WHOLE_LIMIT, USABLE_IN_PAGES};
    long result = SYS_set_thread_area;
    __asm__ volatile("int $0x80" : "+a"(result) : "b"(descriptor) : "memory");
    if (result == 0)
        __asm__ volatile("movw %w0, %%gs" : : "r"(descriptor[0] * 8 + 3) : "memory");
#elif defined __mips__ && !defined __mips16
    __asm__ volatile("move $4, %0; li $2, %1; syscall"
                     :
                     : "r"(pointer), "i"(SYS_set_thread_area)
                     : "$2", "$3", "$4", "$7", "$8", "$9", "$10", "$11", "$12", "$13", "$14", "$15",
                       "$24", "$25", "memory");
#else
    (void)pointer;
#endif
}

/* While the thread pointer is null. */
#ifdef __i386__ /* cannot read its pointer then */
#define MEMPROF_ARCH_THREAD_OFFSET(variable)                                                       \
    ({                                                                                             \
        uintptr_t offset;                                                                          \
        __asm__("call 1f; 1: popl %0; addl $_GLOBAL_OFFSET_TABLE_ + (. - 1b), %0;"                 \
                "movl " MEMPROF_QUOTE(variable) "@gotntpoff(%0), %0"                               \
                : "=r"(offset));                                                                   \
        offset;                                                                                    \
    })
#else
#define MEMPROF_ARCH_THREAD_OFFSET(variable) ((uintptr_t) & (variable))
#endif

#define MEMPROF_USES_VECTORS

static inline int memprof_arch_is_stepping(void)
{
    return 0;
}

static inline void memprof_arch_relax(void)
{
    __asm__ volatile("" ::: "memory");
}

static inline uintptr_t memprof_arch_ucontext_stack_pointer(const ucontext_t *ucontext)
{
    return (uintptr_t)MEMPROF_CONTEXT_STACK(ucontext->uc_mcontext);
}

#ifdef MEMPROF_JUMP_STACK_WORD
enum { MEMPROF_ARCH_CAN_SAMPLE = 1 };
#else
enum { MEMPROF_ARCH_CAN_SAMPLE = 0 };
#endif

/* The most that the probes and the allocators' interceptors write below the program's frames. */
enum { MEMPROF_ARCH_RUNTIME_BYTES = 512 };

/* Making a frame writes a link at its bottom. */
#ifdef __powerpc__
#define MEMPROF_ARCH_HAS_BACK_CHAIN
#endif

enum { MEMPROF_ARCH_ALWAYS_GIVES_UCONTEXT = 0 };

static inline uintptr_t memprof_arch_ucontext_address(const ucontext_t *ucontext)
{
    return (uintptr_t)MEMPROF_CONTEXT_ADDRESS(ucontext->uc_mcontext);
}

#endif
