/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A handler that is in no vector table until the firmware runs. lint: GCC only */
#include "paint.h"

typedef void (*handler)(void);
#define VTOR (*(volatile uintptr_t *)0xe000ed08)

#ifdef IS_LIBRARY
void attach(int number, handler function)
{
    ((handler *)VTOR)[number] = function;
}
#else
void attach(int number, handler function);

static void installed(void)
{
    FRAME(2000);
}

struct table {
    handler reset, nmi, hard_fault, memory, bus, usage, call, debug, pend, tick;
};
#ifdef BY_NAMED
__attribute__((aligned(256))) handler ram_vectors[64];
#elif defined BY_ALIGNED
__attribute__((aligned(256))) handler aligned[64];
#endif
extern handler slots[];
volatile handler hook;

int main(void)
{
#if defined BY_NAMED
    ram_vectors[16] = installed;
#elif defined BY_ALIGNED
    aligned[16] = installed;
#elif defined BY_LABEL
    slots[16] = installed;
#elif defined BY_NUMBER
    ((volatile uintptr_t *)0x20000000)[16] = (uintptr_t)installed;
#elif defined BY_VTOR
    ((handler *)VTOR)[16] = installed;
#elif defined BY_STRUCTURE
    ((struct table *)VTOR)->tick = installed;
#else
    attach(16, installed);
#endif
    /* This call has the handler's type, so it seems to reach the handler. */
    if (hook)
        hook();
    return 0;
}
#endif
