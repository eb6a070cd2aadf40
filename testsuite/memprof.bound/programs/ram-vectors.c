/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A handler that is in no vector table until the firmware runs. lint: GCC only */
#include "paint.h"

static void installed(void)
{
    FRAME(2000);
}

#ifdef HAS_SYMBOL
__attribute__((aligned(256))) void (*ram_vectors[64])(void);
void (*volatile hook)(void);

int main(void)
{
    ram_vectors[16] = installed;
    /* This call has the handler's type, so it seems to reach the handler. */
    if (hook)
        hook();
    return 0;
}
#else
int main(void)
{
    ((volatile uintptr_t *)0x20000000)[16] = (uintptr_t)installed;
    return 0;
}
#endif
