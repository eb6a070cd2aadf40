/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Holds a known amount of each part of resident memory. With an argument, it then frees most of its
   blocks. It prints the kernel's figures, and waits for the end of its input. */
#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MIB = 1 << 20, ITEMS = 200000, ITEM_SIZE = 100, ITEMS_FOR_A_PIN = 200 };

static char table[2 * MIB];
static void *items[ITEMS], *pins[ITEMS / ITEMS_FOR_A_PIN];
static pthread_barrier_t is_deep;

static void *touched(void *memory, size_t size)
{
    memset(memory, 1, size);
    KEEP(memory);
    return memory;
}

static NOINLINE void *make_item(void)
{
    return touched(malloc(ITEM_SIZE), ITEM_SIZE);
}

static NOINLINE void *make_pin(void)
{
    return touched(malloc(ITEM_SIZE), ITEM_SIZE);
}

static NOINLINE void map_sparsely(void)
{
    touched(mmap(NULL, 64 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
            4 * MIB);
}

static NOINLINE void map_shared(void)
{
    touched(mmap(NULL, 2 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
            2 * MIB);
}

/* Under libc's allocator, a thread has a heap of its own. */
static void *fill_heap_and_stack(void *unused)
{
    char frame[3 * MIB];
    touched(frame, sizeof frame);
    for (int i = 0; i < ITEMS; i++) {
        items[i] = make_item();
        if (i % ITEMS_FOR_A_PIN == 0)
            pins[i / ITEMS_FOR_A_PIN] = make_pin();
    }
    KEEP(pins);
    pthread_barrier_wait(&is_deep);
    pause();
    return unused;
}

static long status_bytes(const char *name)
{
    char line[200];
    long kibibytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, name, strlen(name)) == 0)
            kibibytes = strtol(line + strlen(name), NULL, 10);
    fclose(status);
    return kibibytes * 1024;
}

int main(int count, char **arguments)
{
    (void)arguments;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
#ifdef UNDUMPABLE
    enum { NOBODY = 65534 };
    CHECK((getuid() != 0 || setuid(NOBODY) == 0) && prctl(PR_SET_DUMPABLE, 0) == 0);
#endif
    touched(table, sizeof table);
    map_sparsely();
    map_shared();
    KEEP(malloc(256 * MIB));
    void *buffer = touched(malloc(8 * MIB), 8 * MIB);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 * MIB);
    pthread_barrier_init(&is_deep, NULL, 2);
    pthread_create(&thread, &attributes, fill_heap_and_stack, NULL);
    pthread_barrier_wait(&is_deep);
    if (count > 1) {
        free(buffer);
        for (int i = 0; i < ITEMS; i++)
            free(items[i]);
    }
    printf("%ld %ld\n", status_bytes("VmHWM:"), status_bytes("VmRSS:"));
    fflush(stdout);
#ifdef TERMINATED
    raise(SIGTERM);
#endif
    return getchar() != EOF;
}
