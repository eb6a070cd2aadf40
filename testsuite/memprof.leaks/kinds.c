/* SPDX-License-Identifier: GPL-3.0-or-later */
/* { dg-do run } */
#include "check.h"

#include <stdlib.h>
#include <sys/mman.h>

struct node {
    struct node *next;
    char text[16];
};

void *global, *interior, *far_interior;
__thread void *thread_local_pointer;
void **mapped, **shared;
void *last_member;

static NOINLINE struct node *make_list(int length)
{
    struct node *list = NULL;
    while (length-- > 0) {
        struct node *node = calloc(1, sizeof *node);
        node->next = list;
        list = node;
    }
    return list;
}

static NOINLINE void keep_some(void)
{
    global = make_list(1000);
    interior = (char *)calloc(1, 200) + 100;
    far_interior = (char *)calloc(1, 1 << 20) + 900000;
    thread_local_pointer = calloc(1, 40);
    mapped = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapped[5000] = calloc(1, 56);
    shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *shared = calloc(1, 72);
    last_member = (void **)calloc(3, sizeof(void *)) + 2;
}

static NOINLINE void lose_list(void)
{
    KEEP(make_list(5));
}

static NOINLINE void lose_ring(void)
{
    struct node *ring = make_list(3);
    ring->next->next->next = ring;
    KEEP(ring);
}

static NOINLINE void lose_behind_freed(void)
{
    void *volatile *holder = malloc(256);
    holder[20] = calloc(1, 77);
    free((void *)holder);
}

static NOINLINE void lose_large(void)
{
    /* With 32-bit words, some number in memory would now and then point into a larger one. */
    size_t count = sizeof(void *) == 8 ? 37500 : 200;
    void **large = calloc(count, sizeof *large);
    large[count - 100] = calloc(1, 9);
    KEEP(large);
}

/* The allocator's own pointer to the free space after it lies inside this block. */
static NOINLINE void lose_last(void)
{
    KEEP(calloc(1, 1000));
}

static NOINLINE void lose_first(void)
{
    KEEP(calloc(1, 48));
}

int main(void)
{
    lose_first();
    keep_some();
    lose_list();
    lose_ring();
    lose_behind_freed();
    lose_large();
    lose_last();
    return 0;
}

/* { dg-final { jq-is {[.paths[] | select(.frames[-2].function == "keep_some").leaked_bytes] | add} 0 } } */
/* { dg-final { path-is {make_list lose_list main} lost_blocks 1 indirectly_lost_blocks 4 } } */
/* { dg-final { path-is {make_list lose_ring main} lost_blocks 1 indirectly_lost_blocks 2 } } */
/* { dg-final { path-is {lose_behind_freed main} lost_bytes 77 } } */
/* { dg-final { path-is {lose_large main} lost_blocks 1 indirectly_lost_bytes 9 } } */
/* { dg-final { path-is {lose_first main} lost_bytes 48 } } */
/* { dg-final { path-is {lose_last main} lost_bytes 1000 } } */
/* { dg-final { judge-lost } } */
