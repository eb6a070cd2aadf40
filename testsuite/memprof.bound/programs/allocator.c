/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An allocator without probes, which the runtime calls for the program. lint: GCC only */
#include "paint.h"

void *mi_malloc(size_t size);

#ifdef IS_ALLOCATOR
void *mi_malloc(size_t size)
{
    static char pool[64];
    FRAME(4000);
    return size <= sizeof pool ? pool : NULL;
}
#else
static void *volatile block;

APART void allocates(void)
{
    block = mi_malloc(16);
}

int main(void)
{
    MEASURE(allocates);
    return 0;
}
#endif
