/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Code in RAM runs while flash cannot, with what is inlined into it. The MPU stands in for a flash
   that is being written. */
/* { dg-do run } */
/* { dg-require thumb2 } */
/* { dg-variants {-Os {-O2 -fplugin-arg-memprof-mode=heap}} } */
/* { dg-options "-Wa,-W" } */
#include "cortex-m.h"

#define IN_RAM NOINLINE __attribute__((section(".data.code")))
static volatile int pages;

IN_RAM void write_page(void)
{
    pages++;
}

static inline void write_two_pages(void)
{
    write_page();
    write_page();
}

IN_RAM void write_flash(void)
{
    SET_REGION(0, 0, 22, ANYONE | NO_CODE);
    SET_MPU(1);
    BARRIER();
    write_two_pages();
    SET_MPU(0);
    BARRIER();
}

__attribute__((section(".text.named"))) ALLOCATING(in_flash, 8)

    int main(void)
{
    write_flash();
    CHECK(pages == 2);
    KEEP(in_flash());
    return 0;
}

/* { dg-final { path-is {in_flash main} allocations 1 } } */
