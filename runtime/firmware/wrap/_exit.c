/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

__attribute__((noreturn)) void __real__exit(int status);

/* Destructors may have changed the heap since main returned. */
__attribute__((noreturn)) void __wrap__exit(int status)
{
    MEMPROF_ABI(end)();
    __real__exit(status);
}
