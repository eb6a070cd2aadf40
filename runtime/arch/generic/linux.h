/* SPDX-License-Identifier: 0BSD */
/* Linux on a processor that has no port: see linux/arch.h. */
#define MEMPROF_ARCH_HAS_PORT 0

enum { MEMPROF_REGISTER_COUNT = 2, MEMPROF_STACK_REGISTER = 0, MEMPROF_FRAME_REGISTER = 1 };
#define MEMPROF_SAVED_REGISTER(machine, number) ((void)(machine), 0)
#define MEMPROF_CONTEXT_ADDRESS(machine) ((void)(machine), 0)
#define MEMPROF_CONTEXT_REGISTERS(machine) (&(machine))
enum { MEMPROF_CONTEXT_REGISTER_COUNT = sizeof(mcontext_t) / sizeof(long) };
enum { MEMPROF_GLIBC_JUMP_STACK_WORD = 0, MEMPROF_MUSL_JUMP_STACK_WORD = 0 };

#define memprof_arch_thread_pointer() 1
#define memprof_arch_set_thread_pointer(pointer) ((void)(pointer))
#define memprof_call_target(at, got) ((void)(got), 0)
