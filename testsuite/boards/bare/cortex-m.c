/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Start-up code for QEMU's mps2-an385 and microbit. It is built with probes, and
   runs them on scrambled RAM, as a careless firmware would. lint: GCC only */
#include "board.h"

#include <stdlib.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

extern uint32_t board_data_source[], board_data[], board_data_end[], board_bss_end[];
extern char end[], board_heap_end[], board_stack_top[];
void __libc_init_array(void);
void __libc_fini_array(void);
int main(void);

static void (*timer_handler)(void);

UNPROBED void board_write(const void *bytes, size_t length)
{
    for (const uint8_t *byte = bytes; length > 0; length--) {
#ifdef __thumb2__
        REGISTER(0x40004008) = 1; /* enable */
        while (REGISTER(0x40004004) & 1) {
        }
        REGISTER(0x40004000) = *byte++;
#else
        REGISTER(0x40002500) = 4; /* enable */
        REGISTER(0x40002008) = 1; /* start */
        REGISTER(0x4000251c) = *byte++;
        while (!REGISTER(0x4000211c)) {
        }
        REGISTER(0x4000211c) = 0;
#endif
    }
}

UNPROBED void board_timer(void (*handler)(void), uint32_t ticks)
{
    REGISTER(0xe000e010) = 0;
    timer_handler = handler;
    REGISTER(0xe000e014) = ticks - 1;
    REGISTER(0xe000e018) = 0;
    REGISTER(0xe000e010) = ticks ? 7 : 0;
}

__attribute__((used)) UNPROBED void *_sbrk(ptrdiff_t change)
{
    static char *heap_top = end;
    if (change > board_heap_end - heap_top)
        return (void *)-1;
    heap_top += change;
    return heap_top - change;
}

/* Semihosting's SYS_EXIT_EXTENDED. */
__attribute__((used)) UNPROBED void _exit(int status)
{
    const uint32_t request[] = {0x20026, (uint32_t)status};
    register uint32_t operation __asm__("r0") = 0x20;
    register const uint32_t *argument __asm__("r1") = request;
    for (;;)
        __asm__ volatile("bkpt 0xab" : : "r"(operation), "r"(argument) : "memory");
}

__attribute__((used)) UNPROBED void _init(void) {}
__attribute__((used)) UNPROBED void _fini(void) {}
void *__dso_handle;

static __attribute__((noipa)) void store(uint32_t *word, uint32_t value)
{
    *word = value;
}

static __attribute__((noipa)) void set_up_memory(void)
{
    const uint32_t *source = board_data_source;
    for (uint32_t *word = board_data; word < board_bss_end; word++)
        store(word, word < board_data_end ? *source++ : 0);
}

UNPROBED void Reset_Handler(void)
{
    /* After a reset that a test asked for, RAM stays as the last run left it. */
    if (*(volatile uint32_t *)board_heap_end != 0x7761726d)
        for (volatile uint32_t *word = board_data; word < board_bss_end; word++)
            *word = (uint32_t)word * 2654435761U;
    set_up_memory();
    atexit(__libc_fini_array);
    __libc_init_array();
    exit(main());
}

static UNPROBED void fault(void)
{
    _exit(99);
}

__attribute__((weak)) UNPROBED void SysTick_Handler(void)
{
    timer_handler();
}

void HardFault_Handler(void) __attribute__((weak, alias("fault")));
void NMI_Handler(void) __attribute__((weak, alias("fault")));
void SVC_Handler(void) __attribute__((weak, alias("fault")));
void PendSV_Handler(void) __attribute__((weak, alias("fault")));
void IRQ0_Handler(void) __attribute__((weak, alias("fault")));

__attribute__((section(".vectors"), used)) static const union {
    void *stack;
    void (*handler)(void);
} vectors[] = {{.stack = board_stack_top},          [1] = {.handler = Reset_Handler},
               [2] = {.handler = NMI_Handler},      [3] = {.handler = HardFault_Handler},
               [11] = {.handler = SVC_Handler},     [14] = {.handler = PendSV_Handler},
               [15] = {.handler = SysTick_Handler}, [16] = {.handler = IRQ0_Handler}};
