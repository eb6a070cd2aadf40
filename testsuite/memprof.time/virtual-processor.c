/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Any signal would end a KVM_RUN with EINTR, so a thread that makes that call has no timer. Its
   time goes to no function that it calls. The descriptor is no real one, as few machines have KVM.
 */
/* { dg-do run } */
/* { dg-require native } */
/* { dg-options -pthread } */
#include "spin.h"

#include <linux/kvm.h>
#include <pthread.h>
#include <sys/ioctl.h>

static NOINLINE void guest(void)
{
    CHECK(ioctl(-1, KVM_RUN, 0) == -1);
    SPIN(100);
}

static NOINLINE void host(void)
{
    SPIN(100);
}

static void *processor(void *unused)
{
    CHECK(ioctl(-1, KVM_RUN, 0) == -1);
    guest();
    return unused;
}

int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, processor, NULL) == 0 && pthread_join(thread, NULL) == 0);
    host();
    return 0;
}

/* { dg-final { jq-is {[.time_paths[].frames[].function] | [any(. == "guest"), any(. == "host")] | @csv} {false,true} } } */
/* { dg-final { jq-true {.functions[] | select(.name == "processor").total_seconds > 0.09} } } */
