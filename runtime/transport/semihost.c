/* SPDX-License-Identifier: 0BSD */
/* Writes the capture to memprof.cap on the debugger's host. lint: GCC only */
#include <memprof/port.h>

#include <semihost.h>

enum { SYS_OPEN = 1, SYS_WRITE = 5, MODE_WRITE_BINARY = 5 };

/* What -lmemprof-semihost asks for, to bring this file in. */
const char memprof_semihost = 0;

void memprof_port_emit(const void *bytes, size_t length)
{
    static const char name[] = "memprof.cap";
    static const uintptr_t opening[] = {(uintptr_t)name, MODE_WRITE_BINARY, sizeof name - 1};
    static uintptr_t writing[3], is_open; /* not on a task's stack */
    writing[1] = (uintptr_t)bytes;
    writing[2] = length;
    if (!is_open) {
        writing[0] = memprof_semihost_call(SYS_OPEN, opening);
        is_open = writing[0] != UINTPTR_MAX;
    }
    if (is_open)
        memprof_semihost_call(SYS_WRITE, writing);
}
