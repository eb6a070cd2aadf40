/* SPDX-License-Identifier: 0BSD */
/* What the Linux runtime must know of the processor. Its port, arch/NAME/linux.h, defines:

   MEMPROF_REGISTER_COUNT              the general registers, as unwind tables number them; a
                                       return address with a higher number takes the last place
   MEMPROF_STACK_REGISTER, MEMPROF_FRAME_REGISTER
   MEMPROF_SAVED_REGISTER(machine, n)  that register in an mcontext_t
   MEMPROF_CONTEXT_ADDRESS(machine)    the next instruction's address there
   MEMPROF_CONTEXT_REGISTERS(machine)  the MEMPROF_CONTEXT_REGISTER_COUNT words there that may
                                       hold the program's pointers
   MEMPROF_GLIBC_JUMP_STACK_WORD, MEMPROF_MUSL_JUMP_STACK_WORD
                                       the stack pointer's place in a jmp_buf
   memprof_arch_thread_pointer()       0 before libc has set it, and 1 if there is no telling
   memprof_arch_set_thread_pointer(p)  neither of these may need thread-local storage
   memprof_call_target(at, got)        where the direct call or jump at AT leads, or 0; GOT is that
                                       of its library

   It may also define any macro that has a default below. */
#ifndef MEMPROF_ARCH_H
#define MEMPROF_ARCH_H

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { MEMPROF_LONGEST_CALL = 8 };

/* Some bytes of code, and where they belong. */
struct memprof_patch {
    uintptr_t at;
    size_t size; /* 0 if there can be no such code */
    uint32_t words[6];
};

/* The kernel puts a ucontext just above the FRAME that a handler began with. Null if this one is
   elsewhere, and so is none. */
static inline const ucontext_t *memprof_ucontext_above(uintptr_t frame, const void *ucontext)
{
    enum { MOST_DISTANCE = 512 };
    return (uintptr_t)ucontext - frame < MOST_DISTANCE ? ucontext : NULL;
}

#include "linux.h"

static inline uintptr_t memprof_arch_ucontext_stack_pointer(const ucontext_t *ucontext)
{
    return (uintptr_t)MEMPROF_SAVED_REGISTER(ucontext->uc_mcontext, MEMPROF_STACK_REGISTER);
}

static inline uintptr_t memprof_arch_ucontext_address(const ucontext_t *ucontext)
{
    return (uintptr_t)MEMPROF_CONTEXT_ADDRESS(ucontext->uc_mcontext);
}

/* Without a port there is no sampling and no unwinding, and jumps are not followed. */
#ifndef MEMPROF_ARCH_HAS_PORT
#define MEMPROF_ARCH_HAS_PORT 1
#endif

/* ---- Probes ---- */

/* The most that the probes and the allocators' interceptors write below the program's frames. */
#ifndef MEMPROF_ARCH_RUNTIME_BYTES
#define MEMPROF_ARCH_RUNTIME_BYTES 512
#endif

/* About how much of that libc's malloc takes, for a block that is in no cache. */
#ifndef MEMPROF_ARCH_MALLOC_BYTES
#define MEMPROF_ARCH_MALLOC_BYTES (34 * sizeof(long))
#endif

/* On the quick half of a slow path: see record/probes.h. */
#ifndef MEMPROF_QUICK
#define MEMPROF_QUICK
#endif

#ifndef memprof_arch_count
#define memprof_arch_count(count) ((void)++(count))
#endif

/* For a port whose probes keep vector registers that libc may change. */
#ifndef MEMPROF_ARCH_SAVES_VECTORS
struct memprof_vector_state {
    char nothing;
};
#define memprof_arch_save_vectors(state) ((void)(state))
#define memprof_arch_restore_vectors(state) ((void)(state))
#endif

/* Lets a function use them all the same. It must run through memprof_on_runtime_stack. */
#ifndef MEMPROF_USES_VECTORS
#define MEMPROF_USES_VECTORS
#endif

/* A thread-local variable's offset, while the thread pointer is null. */
#ifndef MEMPROF_ARCH_THREAD_OFFSET
#define MEMPROF_ARCH_THREAD_OFFSET(variable) ((uintptr_t)(&(variable)))
#endif

/* In a loop that waits for another thread. */
#ifndef memprof_arch_relax
#define memprof_arch_relax() ({ __asm__ volatile("" ::: "memory"); })
#endif

/* ---- Frames ---- */

/* Making a frame writes a link at its bottom. */
#ifndef MEMPROF_ARCH_HAS_BACK_CHAIN
#define MEMPROF_ARCH_HAS_BACK_CHAIN 0
#endif

/* Generated code has no tables, but most keeps the chain of frame pointers. */
#ifndef MEMPROF_FRAME_POINTER_GIVES_CFA
#define MEMPROF_FRAME_POINTER_GIVES_CFA 0
#endif

/* The bits of a return address that tell where it is. */
#ifndef MEMPROF_CODE_MASK
#define MEMPROF_CODE_MASK UINTPTR_MAX
#endif

/* ARM's .ARM.exidx, in the place of .eh_frame. */
#ifndef MEMPROF_HAS_EXCEPTION_INDEX
#define MEMPROF_HAS_EXCEPTION_INDEX 0
#endif

/* For a file with clean-ups, which need the unwinder only in programs that have one. */
#ifndef MEMPROF_UNWINDER_IS_OPTIONAL
#define MEMPROF_UNWINDER_IS_OPTIONAL __asm__(".weak __gcc_personality_v0, _Unwind_Resume");
#endif

/* The body of a function of two arguments that calls CHOOSER with them, and then jumps to its
   result. */
#ifndef MEMPROF_JUMP_TO_RESULT_OF
#define MEMPROF_JUMP_TO_RESULT_OF(chooser, one, other) return (chooser)(one, other)(one, other)
#endif

/* ---- Signals ---- */

/* The kernel's struct sigaction, which is not the C library's. */
#ifndef MEMPROF_ARCH_HAS_OWN_ACTION
struct memprof_kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    unsigned long rest[5]; /* the restorer and the mask */
};
#endif

#ifndef memprof_is_timer_code
#define memprof_is_timer_code(code) ((code) == SI_TIMER)
#endif

/* One that the kernel does not send, and that programs leave alone. */
#ifdef SIGSTKFLT
enum { MEMPROF_SPARE_SIGNAL = SIGSTKFLT };
#else
enum { MEMPROF_SPARE_SIGNAL = SIGEMT };
#endif

/* A signal handler gets one even without SA_SIGINFO. */
#ifndef MEMPROF_ARCH_ALWAYS_GIVES_UCONTEXT
#define MEMPROF_ARCH_ALWAYS_GIVES_UCONTEXT 0
#endif

/* What a signal has interrupted, with or without SA_SIGINFO, from the stack pointer that the
   handler began with and its last two arguments. Only the general registers are sure to be there.
   Null if they are not known. */
#ifndef memprof_saved_context
#define memprof_saved_context(frame, information, ucontext)                                        \
    memprof_ucontext_above((uintptr_t)(frame), ucontext)
#endif

/* The last statement of a handler. */
#ifndef MEMPROF_END_OF_HANDLER
#define MEMPROF_END_OF_HANDLER() ((void)0)
#endif

/* The bytes below the interrupted code's stack pointer that may be in use. */
#ifndef memprof_arch_red_zone
#define memprof_arch_red_zone(ucontext) 0
#endif

/* The mcontext_t is just after a system call with this NUMBER and FIRST argument. If that failed
   with EINTR, this has it made again. */
#ifndef memprof_arch_restart_call
#define memprof_arch_restart_call(machine, number, first) ((void)0)
#endif

/* The number of the system call that has just failed with EINTR, if the kernel restarts it where no
   handler runs; or -1. The second makes that -1 for the rest of this interruption. Elsewhere than
   on x86, the result has taken the place of the first argument. */
#ifndef memprof_arch_interrupted_wait
#define memprof_arch_interrupted_wait(ucontext) ((void)(ucontext), -1L)
#define memprof_arch_claim_interruption(ucontext) ((void)(ucontext))
#endif

/* Sets whether the thread traps after each instruction, which would kill it while signals are
   blocked. Returns whether it did. */
#ifndef memprof_arch_set_stepping
#define memprof_arch_set_stepping(steps) ({ false; })
#endif

/* ---- Binding ---- */

/* The loader fills the GOT with no relocations: its last entries stand for the last of the dynamic
   symbols, in their order. Three of MIPS's dynamic tags describe that. */
#ifndef MEMPROF_HAS_IMPLICIT_GOT
#define MEMPROF_HAS_IMPLICIT_GOT 0
#endif

/* The first has the call or jump at FROM lead to TARGET. The second is a jump from FROM, which is
   aligned, to any TARGET. */
#ifndef MEMPROF_ARCH_PATCHES_CALLS
#define memprof_far_jump(from, target) ((void)(target), (struct memprof_patch){.at = (from)})
#define memprof_retarget_call(from, got, target) ((void)(got), memprof_far_jump(from, target))
#endif

#endif
