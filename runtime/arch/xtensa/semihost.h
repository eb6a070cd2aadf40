/* SPDX-License-Identifier: 0BSD */
/* Xtensa's simulators, QEMU among them, have system calls of their own. This makes one of them for
   each of the two semihosting operations that the transport uses. */
#ifndef MEMPROF_SEMIHOST_H
#define MEMPROF_SEMIHOST_H

#include <stdint.h>

static inline uintptr_t memprof_semihost_call(uintptr_t operation, const uintptr_t *request)
{
    enum { SEMIHOST_OPEN = 1, SIMULATOR_WRITE = 4, SIMULATOR_OPEN = 5 };
    /* QEMU hands the flags on to its host, so they are those of Linux. */
    enum { CREATE_EMPTY_FOR_WRITING = 01101, MODE = 0666 };
    int opens = operation == SEMIHOST_OPEN;
    register uintptr_t result __asm__("a2") = opens ? SIMULATOR_OPEN : SIMULATOR_WRITE;
    register uintptr_t first __asm__("a3") = request[0];
    register uintptr_t second __asm__("a4") = opens ? CREATE_EMPTY_FOR_WRITING : request[1];
    register uintptr_t third __asm__("a5") = opens ? MODE : request[2];
    __asm__ volatile("simcall" : "+a"(result), "+a"(first) : "a"(second), "a"(third) : "memory");
    return result;
}

#endif
