/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Firmware that holds one block, and takes and frees another for ever. With RTT it flushes after
   every hundredth. */
#include "../heap.h"

#include <memprof/port.h>

ALLOCATING(hold, 40)
ALLOCATING(take, 24)

#ifdef RTT
uint32_t memprof_rtt_patience = UINT32_MAX;
#endif
#ifdef SHARED_RTT
/* A firmware's own RTT, with a console in the first of three channels. */
static char console[16] = "hello";
struct {
    char id[16];
    uint32_t up_channels, down_channels;
    uintptr_t channels[4][6];
} _SEGGER_RTT;

void SEGGER_RTT_Init(void)
{
    __builtin_memset(&_SEGGER_RTT, 0, sizeof _SEGGER_RTT);
    _SEGGER_RTT.up_channels = 3;
    _SEGGER_RTT.down_channels = 1;
    _SEGGER_RTT.channels[0][1] = (uintptr_t)console;
    _SEGGER_RTT.channels[0][2] = sizeof console;
    _SEGGER_RTT.channels[0][3] = 5;
    __builtin_strcpy(_SEGGER_RTT.id, "SEGGER RTT");
}
#endif

int main(void)
{
#ifdef SHARED_RTT
    SEGGER_RTT_Init();
#endif
    KEEP(hold());
    for (unsigned round = 1;; round++) {
        free(take());
        if (round == 1)
            board_print("running\n");
#ifdef RTT
        if (round % 100 == 0)
            memprof_flush();
#endif
    }
}
