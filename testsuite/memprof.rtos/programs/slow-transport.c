/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A task flushes and exits while another is preempted inside a slow transport. lint: GCC only */
#include "FreeRTOS.h"

#include "board.h"
#include "check.h"
#include "task.h"

#include <memprof.h>
#include <memprof/port.h>
#include <stdlib.h>

enum { SLEEPERS = 3, STACK_WORDS = 400, FEWEST_ROUNDS = 300 };
__typeof__(memprof_port_emit) __real_memprof_port_emit;
static volatile unsigned rounds, bytes_to_go;

void vApplicationTickHook(void) {}

UNPROBED void __wrap_memprof_port_emit(const void *bytes, size_t length)
{
    for (const uint8_t *byte = bytes; (bytes_to_go = length) > 0; length--) {
        for (volatile int wait = 0; wait < 200; wait++)
            continue;
        __real_memprof_port_emit(byte++, 1);
    }
}

static void worker(void *unused)
{
    for (;; vPortFree(unused)) {
        unused = pvPortMalloc(24);
        rounds++;
    }
}

static void sleeper(void *unused)
{
    KEEP(unused);
    for (;;)
        vTaskDelay(1000);
}

static void manager(void *unused)
{
    KEEP(unused);
    while (rounds < FEWEST_ROUNDS || bytes_to_go < 40)
        vTaskDelay(1);
    KEEP(pvPortMalloc(5));
    memprof_flush();
    board_print_number("rounds", rounds);
    exit(0);
}

int main(void)
{
    xTaskCreate(worker, "worker", STACK_WORDS, NULL, 1, NULL);
    for (int i = 0; i < SLEEPERS; i++)
        xTaskCreate(sleeper, "sleeper", STACK_WORDS, NULL, 2, NULL);
    xTaskCreate(manager, "manager", STACK_WORDS, NULL, 3, NULL);
    vTaskStartScheduler();
    return 1;
}
