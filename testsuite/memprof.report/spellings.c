/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Functions have the names that their source gives them. */
/* { dg-do run } */
/* { dg-variants {{-O2 -D_FORTIFY_SOURCE=2}} } */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "check.h"

#include <stdio.h>
#include <stdlib.h>

void older_rust(void) __asm__("_ZN44_$LT$app..Tree$u20$as$u20$core..ops..Add$GT$3add"
                              "17h0123456789abcdefE");
void newer_rust(void) __asm__("_RNvNtCs1234_3app4tree4grow");

NOINLINE void older_rust(void)
{
    char *word;
    CHECK(sscanf("word", "%ms", &word) == 1);
}

NOINLINE void newer_rust(void)
{
    char *text;
    CHECK(asprintf(&text, "%d", 7) == 1);
}

int main(void)
{
    older_rust();
    newer_rust();
    return 0;
}

/* { dg-final { jq-is {[.paths[] | [.frames[0].function, .allocator]] | unique} {[["<app::Tree as core::ops::Add>::add","sscanf"],["app::tree::grow","asprintf"]]} } } */
/* { dg-final { scan-report {<app::Tree as core::ops::Add>::add} } } */
