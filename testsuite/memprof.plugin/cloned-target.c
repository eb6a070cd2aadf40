/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A pointer to a function with target_clones is the address of a PLT entry. */
/* { dg-do run } */
/* { dg-require native } */
/* { dg-variants {-O2 {-O2 -static} {-O2 -fcf-protection -Wl,-z,ibtplt}} } */
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
int twice(int number)
{
    return 2 * number;
}

static int (*volatile pointer)(int);

int main(void)
{
    pointer = twice;
    return pointer(1) + pointer(-1);
}

/* { dg-final { calls-are twice 2 } } */
/* { dg-final { arc-is main twice 2 } } */
