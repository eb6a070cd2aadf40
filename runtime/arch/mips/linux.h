/* SPDX-License-Identifier: 0BSD */
/* Linux on MIPS: see linux/arch.h. */
enum { MEMPROF_REGISTER_COUNT = 32, MEMPROF_STACK_REGISTER = 29, MEMPROF_FRAME_REGISTER = 30 };
#define MEMPROF_SAVED_REGISTER(machine, number) ((machine).gregs[number])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).pc)
/* Each has 64 bits there, whatever the size of a word. */
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).gregs)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 32 * sizeof(greg_t) / sizeof(long) };
enum { MEMPROF_GLIBC_JUMP_STACK_WORD = 1, MEMPROF_MUSL_JUMP_STACK_WORD = 1 };

#define MEMPROF_CODE_MASK (~(uintptr_t)1)
#define MEMPROF_HAS_IMPLICIT_GOT 1

#ifdef __mips16
#define memprof_arch_thread_pointer() 1
#define memprof_arch_set_thread_pointer(pointer) ((void)(pointer))
#else
/* Where the processor lacks the register, the kernel emulates only this form quickly. */
static inline uintptr_t memprof_arch_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile(".set push; .set mips32r2; rdhwr $3, $29; .set pop; move %0, $3"
                     : "=r"(pointer)
                     :
                     : "$3");
    return pointer;
}

static inline void memprof_arch_set_thread_pointer(uintptr_t pointer)
{
    __asm__ volatile("move $4, %0; li $2, %1; syscall"
                     :
                     : "r"(pointer), "i"(SYS_set_thread_area)
                     : "$2", "$3", "$4", "$7", "$8", "$9", "$10", "$11", "$12", "$13", "$14", "$15",
                       "$24", "$25", "memory");
}
#endif

#define MEMPROF_ARCH_HAS_OWN_ACTION
struct memprof_kernel_action {
    unsigned flags;
    void (*handler)(int, siginfo_t *, void *);
    unsigned long rest[5]; /* the mask, of 128 bits, and the restorer */
};

/* MIPS numbers these two codes the other way round, and QEMU passes its host's on. */
#define memprof_is_timer_code(code) ((code) == SI_TIMER || (code) == SI_ASYNCIO)

/* Without SA_SIGINFO, the last argument points to the registers. */
#define memprof_saved_context(frame, information, ucontext)                                        \
    memprof_ucontext_above((uintptr_t)(frame),                                                     \
                           (const char *)(ucontext) -                                              \
                               ((information) ? 0 : offsetof(ucontext_t, uc_mcontext)))

/* Even a direct call takes the address from the GOT. */
#define memprof_call_target(at, got) ((void)(got), 0)
