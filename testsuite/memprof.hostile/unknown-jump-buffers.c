/* SPDX-License-Identifier: GPL-3.0-or-later */
/* If a libc's jump buffers cannot be read, jumps still work, and the report says what it missed. */
/* { dg-do run } */
/* { dg-require dynamic } */
/* { dg-options -rdynamic } */
#include "hostile.h"

#include <setjmp.h>
#include <stdint.h>

static sigjmp_buf landing;

/* Stands for a libc that encrypts. The program's own buffer is filled by __sigsetjmp. */
int scramble(jmp_buf buffer) __asm__("_setjmp");
UNPROBED int scramble(jmp_buf buffer)
{
    static unsigned char noise;
    for (size_t i = 0; i < sizeof(jmp_buf); i++)
        ((unsigned char *)buffer)[i] = noise = (unsigned char)(noise * 5 + 3);
    return 0;
}

NOINLINE static void leave(void)
{
    siglongjmp(landing, 1);
}

int main(void)
{
    for (volatile int round = 0; round < 3; round++)
        if (!sigsetjmp(landing, 0))
            leave();
    LEAK(10);
    return 0;
}

/* { dg-final { complete-is false } } */
/* { dg-final { scan-report {3 calls of longjmp were not followed} } } */
/* { dg-final { path-is main live_bytes 10 } } */
