/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Six FreeRTOS tasks, the idle task among them, that preempt each other and pass blocks on.
   lint: GCC only */
#include "FreeRTOS.h"

#include "board.h"
#include "check.h"
#include "queue.h"
#include "task.h"

#include <stdlib.h>

enum { MESSAGES = 200, VISITS = 20, STACK_WORDS = 400 };
static QueueHandle_t queue;
static volatile unsigned ticks, received, visits, spins;

void vApplicationTickHook(void)
{
    ticks++;
}

NOINLINE void send_message(size_t size)
{
    void *block = pvPortMalloc(size);
    CHECK(block);
    xQueueSend(queue, &block, portMAX_DELAY);
}

static void send_all(size_t size)
{
    for (int i = 0; i < MESSAGES; i++) {
        send_message(size);
        for (int spin = 0; spin < 1000; spin++)
            spins++;
    }
    for (;;)
        vTaskDelay(1000);
}

static void sensor(void *unused)
{
    (void)unused;
    send_all(24);
}

static void radio(void *unused)
{
    (void)unused;
    send_all(100);
}

static void logger(void *unused)
{
    for (void *block = unused; xQueueReceive(queue, &block, portMAX_DELAY); received++)
        vPortFree(block);
}

static void visitor(void *unused)
{
    volatile char deep[600];
    deep[0] = deep[599] = unused != NULL;
    KEEP(pvPortMalloc(12));
    visits++;
    vTaskDelete(NULL);
}

static void manager(void *unused)
{
    while (visits < VISITS) {
        CHECK(xTaskCreate(visitor, "visitor", STACK_WORDS, unused, 3, NULL));
        /* The count of tasks falls before the visitor is deleted, but its stack is freed after. */
        for (size_t low = xPortGetFreeHeapSize();
             uxTaskGetNumberOfTasks() > 5 || xPortGetFreeHeapSize() < low + 2 * STACK_WORDS;)
            vTaskDelay(1);
    }
    while (received < 2 * MESSAGES)
        vTaskDelay(1);
    portDISABLE_INTERRUPTS();
    board_print_number("ticks", ticks);
    board_print_number("free", xPortGetFreeHeapSize());
    board_print_number("least", xPortGetMinimumEverFreeHeapSize());
    exit(0);
}

int main(void)
{
    queue = xQueueCreate(4, sizeof(void *));
    xTaskCreate(sensor, "sensor", STACK_WORDS, NULL, 1, NULL);
    xTaskCreate(radio, "radio", STACK_WORDS, NULL, 1, NULL);
    xTaskCreate(logger, "logger", STACK_WORDS, NULL, 2, NULL);
    xTaskCreate(manager, "manager", STACK_WORDS, NULL, 3, NULL);
    vTaskStartScheduler();
    return 1;
}
