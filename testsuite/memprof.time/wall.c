/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Wall-clock samples count a sleep without cutting it short, and the heap does not see them. */
/* { dg-do run } */
/* { dg-skip-variant -static } */
/* { dg-env MEMPROF_SAMPLE=wall MEMPROF_SAMPLE_RATE=500 } */
/* { dg-options "-pthread" } */
/* { dg-output "ended" } */
#include "spin.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>

static NOINLINE void waiting(void)
{
    CHECK(poll(NULL, 0, 400) == 0);
}

static NOINLINE void working(void)
{
    SPIN(100);
}

int main(void)
{
    waiting();
    working();
    printf("ended");
    pthread_exit(NULL);
}

/* { dg-final { jq-true {.functions[] | select(.name == "waiting").total_seconds > 0.3} } } */
/* { dg-final { jq-true {.functions[] | select(.name == "working").total_seconds > 0.07} } } */
/* { dg-final { jq-true {([.time_paths[].seconds] | add) <= .seconds and (.threads | length) == 1} } } */
/* { dg-final { jq-true {[.paths[] | select(.frames == [])] == []} } } */
/* { dg-final { scan-report {Wall-clock time.*from waiting +wall.c:16} } } */
