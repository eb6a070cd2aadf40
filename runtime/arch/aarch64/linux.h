/* SPDX-License-Identifier: 0BSD */
/* Linux on AArch64: see linux/arch.h. */
enum { MEMPROF_REGISTER_COUNT = 32, MEMPROF_STACK_REGISTER = 31, MEMPROF_FRAME_REGISTER = 29 };
#define MEMPROF_SAVED_REGISTER(machine, number)                                                    \
    ((number) == MEMPROF_STACK_REGISTER ? (machine).sp : (machine).regs[number])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).pc)
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).regs)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 32 };
enum { MEMPROF_GLIBC_JUMP_STACK_WORD = 13, MEMPROF_MUSL_JUMP_STACK_WORD = 13 };

/* Above these bits a return address may be signed. */
#define MEMPROF_CODE_MASK (((uintptr_t)1 << 48) - 1)

/* A call keeps only half of these registers, which a compiler cannot be told of an asm statement.
 */
#define MEMPROF_ARCH_SAVES_VECTORS
struct memprof_vector_state {
    uint64_t words[16];
};
#define MEMPROF_EACH_VECTOR(operation, state)                                                      \
    __asm__ volatile(operation " q8, q9, [%0]\n" operation " q10, q11, [%0, 32]\n" operation       \
                               " q12, q13, [%0, 64]\n" operation " q14, q15, [%0, 96]"             \
                     :                                                                             \
                     : "r"(state)                                                                  \
                     : "memory")
#define memprof_arch_save_vectors(state) MEMPROF_EACH_VECTOR("stp", state)
#define memprof_arch_restore_vectors(state) MEMPROF_EACH_VECTOR("ldp", state)

#define memprof_arch_thread_pointer() ((uintptr_t)__builtin_thread_pointer())
#define memprof_arch_set_thread_pointer(pointer)                                                   \
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory")

#define memprof_saved_context(frame, information, ucontext)                                        \
    ((const void *)((const siginfo_t *)(frame) + 1))

#define memprof_arch_restart_call(machine, number, first)                                          \
    do {                                                                                           \
        if ((long)(machine).regs[0] == -EINTR) {                                                   \
            (machine).regs[0] = first;                                                             \
            (machine).pc -= 4;                                                                     \
        }                                                                                          \
    } while (0)

static inline uintptr_t memprof_call_target(uintptr_t at, uintptr_t got __attribute__((unused)))
{
    uint32_t bits = at % 4 == 0 ? *(const uint32_t *)at : 0;
    return (bits >> 26 & 31) == 5 ? at + (uintptr_t)((int32_t)(bits << 6) >> 4) : 0;
}

#ifdef __AARCH64EL__
#define MEMPROF_ARCH_PATCHES_CALLS
static inline struct memprof_patch
memprof_retarget_call(uintptr_t at, uintptr_t got __attribute__((unused)), uintptr_t target)
{
    const uintptr_t field = (1 << 26) - 1, distance = target - at;
    return (struct memprof_patch){
        at,
        target % 4 == 0 && (distance + (2 << 26)) / 4 <= field ? 4 : 0,
        {(uint32_t)((*(const uint32_t *)at & ~field) | (distance / 4 & field))}};
}

/* ldr x16, .+8; br x16 */
static inline struct memprof_patch memprof_far_jump(uintptr_t at, uintptr_t target)
{
    return (struct memprof_patch){
        at, 16, {0x58000050, 0xd61f0200, (uint32_t)target, (uint32_t)(target >> 32)}};
}
#endif
