/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Two samples more than a counter holds, without taking them all. lint: GCC only */
#include <memprof/sample-storage.h>
#include <memprof/sample.h>

int main(void)
{
    struct memprof_sampling *sampling = (void *)(memprof_sample_layout.samples + 1);
    struct memprof_sample *first = (void *)(sampling + 1);
    for (volatile int taken = 0; taken < 3; taken++) {
        memprof_sample_at(1000, (uintptr_t)main, 0);
        first->weight = taken ? first->weight : UINT32_MAX;
    }
    return 0;
}
