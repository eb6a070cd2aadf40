/* SPDX-License-Identifier: 0BSD */
/* Sends the capture through a channel of Real Time Transfer: a ring in RAM, which a debug probe
   empties while the target runs. */
#include "../firmware/concurrency/fence.h"

#include <memprof/port.h>

struct channel {
    const char *name;
    volatile uint8_t *ring;
    uint32_t size, write_at, read_at, flags;
};

struct control_block {
    char id[16];
    uint32_t up_channels, down_channels;
    struct channel first;
};

/* What -lmemprof-rtt asks for, to bring this file in. */
const char memprof_rtt = 0;

/* These have the names that SEGGER's code gives them, so a firmware with that code shares them. */
__attribute__((weak)) volatile struct control_block _SEGGER_RTT;
__attribute__((weak)) void SEGGER_RTT_Init(void);

__attribute__((weak)) uint32_t memprof_rtt_patience = 1UL << 25;

static volatile uint8_t ring[1024];

/* Debuggers search RAM for the id, so it appears last, and no copy of it is anywhere else. */
static void start_control_block(void)
{
    static const char backwards[] = "TTR REGGES";
    _SEGGER_RTT.up_channels = 1;
    for (unsigned i = 0; i < sizeof backwards - 1; i++)
        _SEGGER_RTT.id[sizeof backwards - 2 - i] = backwards[i];
}

/* The firmware may start its control block again at any time. Its console keeps channel 0. */
static volatile struct channel *find_channel(void)
{
    if (!_SEGGER_RTT.id[0])
        (SEGGER_RTT_Init ? SEGGER_RTT_Init : start_control_block)();
    volatile struct channel *channels = &_SEGGER_RTT.first, *unused = NULL;
    for (uint32_t i = _SEGGER_RTT.up_channels; i-- > (SEGGER_RTT_Init != NULL);) {
        if (channels[i].ring == ring)
            return &channels[i];
        if (!channels[i].ring)
            unused = &channels[i];
    }
    if (unused) {
        unused->name = "memprof";
        unused->ring = ring;
        memprof_fence();
        unused->size = sizeof ring;
    }
    return unused;
}

/* A debugger looks for the channel before the first flush. */
__attribute__((constructor)) static void announce_channel(void)
{
    find_channel();
}

/* A target that nobody reads waits once, and then drops what does not fit. An exit may write
   meanwhile. */
static int has_room(const volatile struct channel *channel)
{
    static uint32_t waited;
    for (; (channel->write_at + 1) % sizeof ring == channel->read_at; waited++)
        if (waited >= memprof_rtt_patience)
            return 0;
    waited = 0;
    return 1;
}

void memprof_port_emit(const void *bytes, size_t length)
{
    volatile struct channel *channel = find_channel();
    for (const uint8_t *byte = bytes; channel && length > 0; length--) {
        if (!has_room(channel))
            return;
        uint32_t at = channel->write_at;
        ring[at] = *byte++;
        memprof_fence();
        channel->write_at = (at + 1) % sizeof ring;
    }
}
