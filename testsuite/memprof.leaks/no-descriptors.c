/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A program that has leaked every descriptor is searched all the same. */
/* { dg-do run } */
/* { dg-variants {-O2 {-O2 -static}} } */
#include "check.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

int main(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    KEEP(calloc(1, 100));
    while (dup(STDOUT_FILENO) >= 0)
        continue;
    return 0;
}

/* { dg-final { heap-is lost_bytes 100 } } */
