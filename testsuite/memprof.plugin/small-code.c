/* SPDX-License-Identifier: GPL-3.0-or-later */
/* With -Os too, only a cold function leaves its push to the runtime. */
/* { dg-do compile } */
/* { dg-variants {-O2 -Os} } */
/* { dg-skip-variant -flto } */
/* { dg-require native } */
int step(void);

int usual(void)
{
    return step() + 1;
}

__attribute__((cold)) int rare(void)
{
    return step() + 2;
}

/* { dg-final { scan-assembler {__memprof_push} 1; scan-assembler {__memprof_deepen} 1 } } */
