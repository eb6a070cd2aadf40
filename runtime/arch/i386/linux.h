/* SPDX-License-Identifier: 0BSD */
/* Linux on 32-bit x86: see linux/arch.h. */
#include "calls.h"

enum { MEMPROF_REGISTER_COUNT = 9, MEMPROF_STACK_REGISTER = 4, MEMPROF_FRAME_REGISTER = 5 };
#define MEMPROF_SAVED_REGISTER(machine, number)                                                    \
    ((machine).gregs[(const uint8_t[]){REG_EAX, REG_ECX, REG_EDX, REG_EBX, REG_ESP, REG_EBP,       \
                                       REG_ESI, REG_EDI, REG_EIP}[number]])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).gregs[REG_EIP])
#define MEMPROF_CONTEXT_REGISTERS(machine) (&(machine).gregs[REG_EDI])
enum { MEMPROF_CONTEXT_REGISTER_COUNT = REG_EAX - REG_EDI + 1 };
enum { MEMPROF_GLIBC_JUMP_STACK_WORD = 4, MEMPROF_MUSL_JUMP_STACK_WORD = 4 };

static inline uintptr_t memprof_arch_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("movl %%gs, %0; andl $0xffff, %0; jz 1f; movl %%gs:0, %0; 1:" : "=r"(pointer));
    return pointer;
}

/* The probes read the pointer from the start of the segment. */
static inline void memprof_arch_set_thread_pointer(uintptr_t pointer)
{
    enum { ANY_ENTRY = -1, WHOLE_LIMIT = 0xfffff, USABLE_IN_PAGES = 0x51 };
    static uintptr_t segment[8];
    segment[0] = pointer;
    long descriptor[] = {ANY_ENTRY, (long)segment, WHOLE_LIMIT, USABLE_IN_PAGES};
    long result = SYS_set_thread_area;
    __asm__ volatile("int $0x80" : "+a"(result) : "b"(descriptor) : "memory");
    if (result == 0)
        __asm__ volatile("movw %w0, %%gs" : : "r"(descriptor[0] * 8 + 3) : "memory");
}

/* A null thread pointer cannot be read. */
#define MEMPROF_ARCH_THREAD_OFFSET(variable)                                                       \
    ({                                                                                             \
        uintptr_t offset;                                                                          \
        __asm__("call 1f; 1: popl %0; addl $_GLOBAL_OFFSET_TABLE_ + (. - 1b), %0;"                 \
                "movl " MEMPROF_QUOTE(variable) "@gotntpoff(%0), %0"                               \
                : "=r"(offset));                                                                   \
        offset;                                                                                    \
    })

/* The arguments are on the stack. Without SA_SIGINFO, the registers follow the first. */
#define memprof_saved_context memprof_saved_context
static inline const void *memprof_saved_context(const char *frame, const void *information,
                                                const void *ucontext)
{
    return information == frame + 3 * sizeof(long)
               ? ucontext
               : frame + sizeof(long) - offsetof(ucontext_t, uc_mcontext);
}

/* So they may lie where the last two arguments would, and a tail call would write over them. */
#define MEMPROF_END_OF_HANDLER() __asm__ volatile("")

#define memprof_arch_restart_call(machine, number, first)                                          \
    do {                                                                                           \
        if ((machine).gregs[REG_EAX] == -EINTR) {                                                  \
            (machine).gregs[REG_EAX] = number;                                                     \
            (machine).gregs[REG_EIP] -= 2;                                                         \
        }                                                                                          \
    } while (0)

/* Every distance fits. */
#define memprof_far_jump(from, target) ((void)(target), (struct memprof_patch){.at = (from)})
