/* SPDX-License-Identifier: 0BSD */
/* Linux on 32-bit ARM: see linux/arch.h. */
enum { MEMPROF_REGISTER_COUNT = 16, MEMPROF_STACK_REGISTER = 13 };
#ifdef __thumb__
enum { MEMPROF_FRAME_REGISTER = 7 };
#else
enum { MEMPROF_FRAME_REGISTER = 11 };
#endif
#define MEMPROF_SAVED_REGISTER(machine, number)                                                    \
    ((const unsigned long *)(const void *)&(machine))[3 + (number)]
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).arm_pc)
#define MEMPROF_CONTEXT_REGISTERS(machine) (&(machine).arm_r0)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 15 };
enum { MEMPROF_GLIBC_JUMP_STACK_WORD = 0, MEMPROF_MUSL_JUMP_STACK_WORD = 8 };

#define MEMPROF_CODE_MASK (~(uintptr_t)1)
#define MEMPROF_HAS_EXCEPTION_INDEX 1

/* The assembler takes no weak personality, and all objects need libgcc's. */
#define MEMPROF_UNWINDER_IS_OPTIONAL

#define memprof_arch_thread_pointer() ((uintptr_t)__builtin_thread_pointer())

static inline void memprof_arch_set_thread_pointer(uintptr_t pointer)
{
    enum { SET_TLS = 0xf0005 };
    register uintptr_t argument __asm__("r0") = pointer;
    __asm__ volatile("push {r7}; mov r7, %1; svc 0; pop {r7}"
                     : "+r"(argument)
                     : "r"(SET_TLS)
                     : "memory");
}

/* Without SA_SIGINFO, the context starts the frame. */
#define memprof_saved_context memprof_saved_context
static inline const void *memprof_saved_context(const char *frame, const void *information,
                                                const void *ucontext)
{
    return information == frame && ucontext == frame + sizeof(siginfo_t) ? ucontext : frame;
}

enum { MEMPROF_THUMB_FLAG = 0x20 };
#define memprof_arch_restart_call(machine, number, first)                                          \
    do {                                                                                           \
        if ((long)(machine).arm_r0 == -EINTR) {                                                    \
            (machine).arm_r0 = first;                                                              \
            (machine).arm_pc -= (machine).arm_cpsr & MEMPROF_THUMB_FLAG ? 2 : 4;                   \
        }                                                                                          \
    } while (0)

/* An odd address stands for Thumb code, in AT as in the result. */
static inline uintptr_t memprof_call_target(uintptr_t at, uintptr_t got __attribute__((unused)))
{
    if (at % 2 == 0) {
        uint32_t bits = at % 4 == 0 ? *(const uint32_t *)at : 0;
        uintptr_t exchange = bits >> 28 == 15 ? (bits >> 23 & 2) + 1 : 0;
        return (bits >> 25 & 7) == 5 ? at + 8 + (uintptr_t)((int32_t)(bits << 8) >> 6) + exchange
                                     : 0;
    }
    uint32_t high = *(const uint16_t *)(at - 1), low = *(const uint16_t *)(at + 1);
    if (high >> 11 != 0x1e || low >> 15 == 0 || !(low & 0x5000))
        return 0;
    uint32_t sign = high >> 10 & 1, bits = sign << 24 | (~(low >> 13 ^ sign) & 1) << 23 |
                                           (~(low >> 11 ^ sign) & 1) << 22 | (high & 0x3ff) << 12 |
                                           (low & 0x7ff) << 1;
    uintptr_t target = at + 4 + (uintptr_t)((int32_t)(bits << 7) >> 7);
    return low & 0x1000 ? target : target & ~(uintptr_t)3;
}

#ifdef __ARMEL__
#define MEMPROF_ARCH_PATCHES_CALLS
/* Only within one instruction set. */
static inline struct memprof_patch memprof_retarget_call(uintptr_t at, uintptr_t got,
                                                         uintptr_t target)
{
    if ((at ^ target) % 2 != 0 || (at ^ memprof_call_target(at, got)) % 2 != 0)
        return (struct memprof_patch){.at = at};
    if (at % 2 == 0) {
        const uintptr_t field = (1 << 24) - 1, distance = target - at - 8;
        return (struct memprof_patch){at,
                                      (distance + (2 << 24)) / 4 <= field ? 4 : 0,
                                      {(*(const uint32_t *)at & ~field) | (distance / 4 & field)}};
    }
    uint32_t distance = target - at - 4, sign = distance >> 31;
    uint32_t high = 0xf000 | sign << 10 | (distance >> 12 & 0x3ff);
    uint32_t low = (*(const uint16_t *)(at + 1) & 0xd000U) | (~(distance >> 23 ^ sign) & 1) << 13 |
                   (~(distance >> 22 ^ sign) & 1) << 11 | (distance >> 1 & 0x7ff);
    return (struct memprof_patch){
        at - 1, distance + (1 << 24) < 2 << 24 ? 4 : 0, {low << 16 | high}};
}

/* ldr pc, from the next word */
static inline struct memprof_patch memprof_far_jump(uintptr_t at, uintptr_t target)
{
    return (struct memprof_patch){at & ~1U, 8, {at % 2 ? 0xf000f8df : 0xe51ff004, target}};
}
#endif
