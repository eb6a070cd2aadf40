/* SPDX-License-Identifier: 0BSD */
/* A port to copy. As it stands it is right for a board with no interrupts, no
   clock and no link to the host. Delete what the library already has for your
   architecture; <memprof/port.h> has the contract of each function. */
#include <memprof/port.h>

unsigned memprof_port_interrupt(void)
{
    /* Read the number of the active interrupt, if the hardware has one. */
    return 0;
}

uintptr_t memprof_port_lock(void)
{
    /* Mask interrupts, and return the mask as it was. */
    return 0;
}

void memprof_port_unlock(uintptr_t state)
{
    /* Put the mask back. */
    (void)state;
}

#ifdef BOARD_COUNTER
uint32_t memprof_port_clock(void)
{
    /* For 24 bits that count down: ~BOARD_COUNTER << 8, and a rate 256 times as high. */
    return BOARD_COUNTER;
}

uint64_t memprof_port_clock_rate(void)
{
    return BOARD_COUNTER_HZ;
}
#endif

#ifdef BOARD_PUT_BYTE
void memprof_port_emit(const void *bytes, size_t length)
{
    /* Every byte goes out as it is: no newline conversion, no XON or XOFF. */
    for (const uint8_t *byte = bytes; length > 0; length--)
        BOARD_PUT_BYTE(*byte++);
}
#endif
