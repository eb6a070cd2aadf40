/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An exclusive loop that makes no call, and a kernel's choice of stack, keep the usual probes. */
/* lint: GCC only */
/* { dg-require thumb2 } */
void before(void);

void set_bit(volatile unsigned *word)
{
    unsigned value, fails;
    do {
        before();
        __asm__ volatile("ldrex %0, %1" : "=r"(value) : "Q"(*word));
        __asm__ volatile("strex %0, %2, %1" : "=&r"(fails), "=Q"(*word) : "r"(value | 1));
    } while (fails);
    __asm__ volatile("movs r0, #2\n\tmsr CONTROL, r0" : : : "r0");
}

/* { dg-final { scan-assembler {memprof_without_exclusives|memprof_with_guard} 0 } } */
