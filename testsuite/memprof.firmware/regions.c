/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One allocator serves several regions. Each is a heap with all that the system heap has. */
/* { dg-do run } */
/* { dg-variants {-Os {-O0 -DTOTALS}} } */
/* { dg-options "-fplugin-arg-memprof-rules=@DIR@/programs/regions.rules" } */
#include "heap.h"

#ifdef TOTALS
#define MEMPROF_KEEP_EVENTS 0
#endif
#define MEMPROF_RAM 13312 /* the smallest board has little more */
#include <memprof/storage.h>

struct bank {
    uintptr_t next;
    size_t left;
};
struct bank fast = {0x1000, 100}, slow[2] = {{0x2000, 1000}, {0x3000, 500}};
static uint32_t now;

UNPROBED uint32_t memprof_port_clock(void)
{
    return now;
}

UNPROBED uint64_t memprof_port_clock_rate(void)
{
    return 1024;
}

NOINLINE void *bank_take(struct bank *bank, size_t size)
{
    if (size > bank->left)
        return NULL;
    bank->left -= size;
    return (void *)(bank->next += size);
}

NOINLINE void *bank_resize(struct bank *bank, void *block, size_t size)
{
    KEEP(block);
    return bank_take(bank, size);
}

NOINLINE void bank_give(void *block)
{
    struct bank *owner = (uintptr_t)block < 0x2000 ? &fast : NULL;
    if (owner)
        owner->left += 8;
}

NOINLINE void bank_reset(struct bank *bank)
{
    KEEP(bank);
}

NOINLINE MEMPROF_ALLOC(1) MEMPROF_ARENA(2)
    MEMPROF_HEAP("ram/*") void *ram_take(size_t size, int kind)
{
    return (void *)(size + (size_t)kind);
}

NOINLINE void *get(struct bank *bank, size_t size)
{
    now += 1024;
    return bank_take(bank, size);
}

int main(void)
{
    static int task;
    void *first = get(&fast, 40), *second = get(&slow[0], 300);
    get(&slow[1], 7);
    get(&fast, 50);
    bank_give(first);
    CHECK(!get(&fast, 90) && !bank_resize(&slow[0], second, 5000));
    bank_resize(&slow[0], second, 400);
    bank_resize(&slow[0], NULL, 1);
    bank_reset(&slow[1]);
    bank_give((void *)0x7000);
    memprof_task_create(&task, "radio");
    memprof_task_switch(&task);
    for (int kind = 0; kind < 2; kind++)
        KEEP(ram_take(16, kind));
    return 0;
}

/* { dg-final { jq-is {[.heaps[] | select(.allocations > 0) | [.name, .allocations, .peak_bytes, .live_bytes]] | sort} {[["bank/fast",2,90,50],["bank/slow",3,401,401],["bank/slow+8",1,7,0],["ram",1,16,16],["ram/1",1,16,16]]} } } */
/* { dg-final { jq-is {[.heaps[] | select(has("free_bytes")) | [.name, .least_free_bytes, .free_bytes]] | sort} {[["bank/fast",10,18],["bank/slow",299,299],["bank/slow+8",493,493]]} } } */
/* { dg-final { jq-is {[.faults[] | [.kind, .heap, .bytes, .frames[-1].function]] | sort} {[["failed_allocation","bank/fast",90,"main"],["failed_allocation","bank/slow",5000,"main"],["unknown_free","bank",0,"main"]]} } } */
/* { dg-final { jq-is {.heaps[] | select(.name == "bank/slow") | [.sizes[] | [.min_bytes, .allocations]]} {[[1,1],[256,2]]} } } */
/* { dg-final { jq-is {.heaps[] | select(.name == "bank/fast") | [.timeline[].highest_bytes] | [max, (map(select(. > 0)) | first)]} {[90,40]} } } */
/* { dg-final { jq-is {.threads[.heaps[] | select(.name == "ram/1").threads[].thread].name} radio } } */
/* { dg-final { scan-report {By thread \(heap ram/1\)\n.*\n +16 B +1 .* radio} --view threads } } */
/* { dg-final { scan-report {Heap bank/fast over time.*by size: 2 \(heap bank/fast\).* 10 B +18 B  bank/fast} --view timeline,sizes,heaps } } */
