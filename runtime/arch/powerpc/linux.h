/* SPDX-License-Identifier: 0BSD */
/* Linux on PowerPC: see linux/arch.h. */
enum { MEMPROF_REGISTER_COUNT = 33, MEMPROF_STACK_REGISTER = 1, MEMPROF_FRAME_REGISTER = 31 };
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 32, MEMPROF_SAVED_ADDRESS = 32, MEMPROF_SAVED_LINK = 36 };
#define MEMPROF_SAVED_REGISTER(machine, number)                                                    \
    (MEMPROF_CONTEXT_REGISTERS(machine)[(number) < 32 ? (number) : MEMPROF_SAVED_LINK])
#define MEMPROF_CONTEXT_ADDRESS(machine) (MEMPROF_CONTEXT_REGISTERS(machine)[MEMPROF_SAVED_ADDRESS])

#define MEMPROF_ARCH_HAS_BACK_CHAIN 1
#define MEMPROF_ARCH_MALLOC_BYTES 240

static inline uintptr_t memprof_call_target(uintptr_t at, uintptr_t got __attribute__((unused)))
{
    uint32_t bits = at % 4 == 0 ? *(const uint32_t *)at : 0;
    return bits >> 26 == 18 ? at + (uintptr_t)((int32_t)(bits << 6) >> 6 & -4) : 0;
}

#ifdef __powerpc64__

#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).gp_regs)
enum { MEMPROF_GLIBC_JUMP_STACK_WORD = 0, MEMPROF_MUSL_JUMP_STACK_WORD = 0 };
#define memprof_arch_thread_pointer() 1
#define memprof_arch_set_thread_pointer(pointer) ((void)(pointer))
#define memprof_arch_red_zone(ucontext) 288

#else

#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).uc_regs->gregs)
enum { MEMPROF_GLIBC_JUMP_STACK_WORD = 0, MEMPROF_MUSL_JUMP_STACK_WORD = 1 };

static inline uintptr_t memprof_arch_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mr %0, 2" : "=r"(pointer));
    return pointer;
}

#define memprof_arch_set_thread_pointer(pointer)                                                   \
    __asm__ volatile("mr 2, %0" : : "r"(pointer) : "memory")

#define MEMPROF_ARCH_PATCHES_CALLS
static inline struct memprof_patch
memprof_retarget_call(uintptr_t at, uintptr_t got __attribute__((unused)), uintptr_t target)
{
    const uintptr_t field = 0x3fffffc, distance = target - at;
    return (struct memprof_patch){at,
                                  distance + (1 << 25) <= field ? 4 : 0,
                                  {(*(const uint32_t *)at & ~field) | (distance & field)}};
}

/* lis r12; ori r12; mtctr r12; bctr */
static inline struct memprof_patch memprof_far_jump(uintptr_t at, uintptr_t target)
{
    return (struct memprof_patch){
        at,
        16,
        {0x3d800000 | target >> 16, 0x618c0000 | (target & 0xffff), 0x7d8903a6, 0x4e800420}};
}

/* GCC makes no such tail call in position-independent code. */
#define MEMPROF_JUMP_TO_RESULT_OF(chooser, one, other)                                             \
    __asm__ volatile("mflr 0; stwu 1,-16(1); stw 0,20(1); stw 3,8(1); stw 4,12(1);"                \
                     "bl " #chooser "@local; mtctr 3;"                                             \
                     "lwz 0,20(1); lwz 3,8(1); lwz 4,12(1); mtlr 0; addi 1,1,16; bctr");           \
    (void)(one), (void)(other), __builtin_unreachable()

/* Without SA_SIGINFO, the second argument is a struct sigcontext. */
#define memprof_saved_context memprof_saved_context
static inline const void *memprof_saved_context(const char *frame, const void *information,
                                                const void *ucontext)
{
    enum { BEFORE_SIGCONTEXT = 64 };
    if (information != frame + BEFORE_SIGCONTEXT)
        return memprof_ucontext_above((uintptr_t)frame, ucontext);
    return (const char *)&((const struct sigcontext *)information)->regs -
           offsetof(ucontext_t, uc_mcontext.uc_regs);
}

#endif
