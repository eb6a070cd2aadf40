/* SPDX-License-Identifier: GPL-3.0-or-later */
/* FreeRTOS tasks whose stacks go to a library, to many small frames, or to nothing but switches.
   With PAINT, the kernel's own paint says how much each used.
   lint: GCC only */
#include "FreeRTOS.h"

#include "board.h"
#include "check.h"
#include "task.h"

#include <stdio.h>
#include <stdlib.h>

enum { STACK_WORDS = 300, TICKS = 20 };
/* A task starts with paint in r4, which is what a switch pushes last. */
#define SHOW_SWITCHES() __asm__ volatile("movs r4, #0" : : : "r4", "cc")

static volatile unsigned ticks;
static char line[32];

void vApplicationTickHook(void)
{
    ticks++;
}

NOINLINE static void format(void)
{
    KEEP(snprintf(line, sizeof line, "%u %s", ticks, "ticks"));
}

NOINLINE static void await_tick(void)
{
    for (unsigned before = ticks; ticks == before;)
        continue;
}

NOINLINE static void descend(int depth)
{
    char bytes[40];
    KEEP(bytes);
    if (depth > 0)
        descend(depth - 1);
    else
        await_tick();
    KEEP(0);
}

static void finish(const char *name, TaskHandle_t task)
{
#ifdef PAINT
    unsigned words = task == xTaskGetIdleTaskHandle() ? configMINIMAL_STACK_SIZE : STACK_WORDS;
    board_print_number(name, 4 * (words - uxTaskGetStackHighWaterMark(task)));
#else
    KEEP(name);
    KEEP(task);
#endif
}

static void library(void *unused)
{
    (void)unused;
    SHOW_SWITCHES();
    for (;; vTaskDelay(1))
        format();
}

static void frames(void *unused)
{
    (void)unused;
    SHOW_SWITCHES();
    for (;; vTaskDelay(2))
        descend(8);
}

static void sleeper(void *unused)
{
    (void)unused;
    SHOW_SWITCHES();
    for (;;)
        vTaskDelay(1);
}

static void allocator(void *unused)
{
    (void)unused;
    SHOW_SWITCHES();
    for (;; vTaskDelay(1)) {
        /* A tick in the allocator would lead only one of the two builds down a deeper path. */
        taskENTER_CRITICAL();
        vPortFree(pvPortMalloc(24));
        taskEXIT_CRITICAL();
    }
}

static struct {
    const char *name;
    TaskFunction_t function;
    TaskHandle_t handle;
} tasks[] = {{"library", library, NULL},
             {"frames", frames, NULL},
             {"sleeper", sleeper, NULL},
             {"allocator", allocator, NULL}};

static void manager(void *unused)
{
    KEEP(unused);
    vTaskDelay(TICKS);
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++)
        finish(tasks[i].name, tasks[i].handle);
#ifdef PAINT
    finish("IDLE", xTaskGetIdleTaskHandle());
#endif
    vTaskDelete(tasks[0].handle);
    vTaskDelay(2);
    portDISABLE_INTERRUPTS();
    exit(0);
}

int main(void)
{
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++)
        xTaskCreate(tasks[i].function, tasks[i].name, STACK_WORDS, NULL, i == 1 ? 1 : 2,
                    &tasks[i].handle);
    xTaskCreate(manager, "manager", STACK_WORDS, NULL, 3, NULL);
    vTaskStartScheduler();
    return 1;
}
