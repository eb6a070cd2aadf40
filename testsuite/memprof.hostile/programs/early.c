/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Linked statically with -e early_start, it runs probes of each kind before libc has set up
   thread-local storage. */
#include "check.h"

#include <memprof.h>
#include <stdlib.h>

static char pool[64];
static volatile int calls;

MEMPROF_ALLOC(1) NOINLINE static void *take(size_t size)
{
    return pool + size;
}

NOINLINE void leaf(void)
{
    calls++;
}

static void (*volatile pointer)(void) = leaf;

NOINLINE void tail_caller(void)
{
    leaf();
}

void early(void)
{
    char large[500];
    KEEP(large);
    tail_caller();
    pointer();
    KEEP(take(8));
}

/* Each keeps the register in which the kernel or the loader passes a function for atexit. */
#if defined __x86_64__
#define ENTRY "mov %rdx, %r12; call early; mov %r12, %rdx; jmp _start"
#elif defined __aarch64__
#define ENTRY "mov x19, x0; bl early; mov x0, x19; b _start"
#elif defined __arm__
#define ENTRY ".arm; mov r4, r0; bl early; mov r0, r4; b _start"
#elif defined __riscv
#define ENTRY                                                                                      \
    ".option push; .option norelax; lla gp, __global_pointer$; .option pop;"                       \
    "mv s1, a0; call early; mv a0, s1; tail _start"
#elif defined __i386__
#define ENTRY "mov %edx, %esi; call early; mov %esi, %edx; jmp _start"
#elif defined __mips__
#define ENTRY                                                                                      \
    "move $16, $2; lui $25, %hi(early); addiu $25, %lo(early); addiu $sp, -32; bal early;"         \
    "addiu $sp, 32; move $2, $16; b __start"
#else
#define ENTRY "mr 14, 7; stwu 1, -16(1); bl early; addi 1, 1, 16; mr 7, 14; b _start"
#endif
__asm__(".text; .p2align 2; .globl early_start; early_start: " ENTRY);

int main(void)
{
    CHECK(calls == 2);
    early();
    KEEP(malloc(10));
    return 0;
}
