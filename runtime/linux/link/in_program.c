/* SPDX-License-Identifier: 0BSD */
/* memprof-program.o gives a dynamic executable a hidden copy of the thread's state. The linker then
   knows where that is, and turns a load in every probe into a constant. */
#include "thread/thread_state.h"

/* Weak, so that a link may name the object twice. */
MEMPROF_HIDDEN __attribute__((weak)) __thread struct memprof_thread
    MEMPROF_ABI(thread) = MEMPROF_NEW_THREAD_STATE;

static void introduce(void)
{
    MEMPROF_ABI(keep_copy)(&MEMPROF_ABI(thread));
}

/* Before any library's constructor can call the program or start a thread. */
static void (*introduction)(void) __attribute__((used, section(".preinit_array"))) = introduce;
