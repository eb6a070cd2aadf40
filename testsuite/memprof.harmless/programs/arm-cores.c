/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The two cores of QEMU's mps2-an521 run the same code at once, each with interrupts of
   its own. lint: GCC only */
#include "../cortex-m.h"

enum { ROUNDS = 300, STACK_WORDS = 256 };
enum { CPU_NUMBER = 0x5001f000, SECOND_VECTORS = 0x50021114, WAITING_CPUS = 0x50021118 };
static uint32_t second_stack[STACK_WORDS] __attribute__((aligned(8)));
static volatile int arrived[2], has_finished;
DECLARE_POOL

UNPROBED unsigned memprof_port_core(void)
{
    return REGISTER(CPU_NUMBER);
}

NOINLINE void shared(uintptr_t kind)
{
    pool_give(pool_take(8, 0x1000 * (memprof_port_core() + 1) + kind));
    KEEP(0);
}

void SVC_Handler(void)
{
    shared(0x10);
    KEEP(0);
}

NOINLINE void work(void)
{
    for (arrived[memprof_port_core()] = 1; !arrived[0] || !arrived[1];) {
    }
    for (int i = 0; i < ROUNDS; i++) {
        shared(0x20);
        __asm__ volatile("svc 0" : : : "memory");
    }
}

static void second_core(void)
{
    work();
    has_finished = 1;
    for (;;)
        __asm__ volatile("wfi");
}

static const union {
    void *stack;
    void (*handler)(void);
} second_vectors[] __attribute__((aligned(1024))) = {{.stack = second_stack + STACK_WORDS},
                                                     {.handler = second_core},
                                                     [11] = {.handler = SVC_Handler}};

int main(void)
{
#if __ARM_ARCH >= 8
    extern char board_heap_end[];
    __asm__ volatile("msr msplim, %0" : : "r"(board_heap_end));
#endif
    REGISTER(SECOND_VECTORS) = (uintptr_t)second_vectors;
    REGISTER(WAITING_CPUS) = 0;
    work();
    while (!has_finished) {
    }
    return 0;
}
