/* SPDX-License-Identifier: 0BSD */
/* Keeps send.c out of a link that has no transport. Only memprof cc names this file's archive,
   after all the firmware's own. In other links, a transport may yet follow -lmemprof. */
#include "../state.h"

DEFINE_NO_TRANSPORT

__asm__(".globl memprof_ram_only");

__attribute__((weak)) void *memprof_send(void *result,
                                         __attribute__((unused)) enum memprof_run_state state)
{
    return result;
}
