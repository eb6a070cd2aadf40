/* SPDX-License-Identifier: 0BSD */
#include "leak/old_numbers.h"

#include "leak/mark.h"
#include "sys/proc.h"

#include <string.h>

static struct {
    uintptr_t place, value;
} numbers[4096];
static size_t count;
static struct memprof_range future_heap;

static void list_piece(struct memprof_range piece)
{
    for (uintptr_t at = piece.start; at < piece.end && count < sizeof numbers / sizeof *numbers;
         at += sizeof at) {
        uintptr_t value = *(const uintptr_t *)at;
        if (memprof_range_holds(future_heap, value) && at - (uintptr_t)numbers >= sizeof numbers) {
            numbers[count].place = at;
            numbers[count++].value = value;
        }
    }
}

/* A large program must not pay for reading all its data. A static one has libc's at the end. Few
   pages of the other memory are there yet. */
static void list_end_of(const struct memprof_mapping *mapping)
{
    size_t size = mapping->end - mapping->start, most = mapping->inode ? 256 << 10 : 64 << 20;
    memprof_visit_touched((struct memprof_range){mapping->end - MIN(size, most), mapping->end},
                          MEMPROF_PRIVATE_MEMORY, list_piece);
}

static bool list_if_data(const struct memprof_mapping *mapping, void *data)
{
    struct memprof_mapping *previous = data;
    if (strcmp(mapping->rights, "rw-p") == 0 && strncmp(mapping->name, "/dev/", 5) != 0) {
        /* The file's RELRO. */
        if (mapping->inode && previous->inode == mapping->inode &&
            strcmp(previous->rights, "r--p") == 0)
            list_end_of(previous);
        list_end_of(mapping);
    }
    *previous = *mapping;
    return true;
}

void memprof_list_old_numbers(void)
{
    enum { LARGEST_HEAP = 1 << 30 };
    uint64_t start = memprof_libc_break();
    if (start > UINT32_MAX || !memprof_is_single_threaded())
        return;
    future_heap =
        (struct memprof_range){(uintptr_t)start, (uintptr_t)MIN(start + LARGEST_HEAP, UINTPTR_MAX)};
    if (memprof_pages_open(false))
        memprof_visit_mappings(list_if_data, &(struct memprof_mapping){0});
    memprof_pages_close();
}

void memprof_exclude_old_numbers(void)
{
    for (size_t i = 0; i < count; i++) {
        uintptr_t place = numbers[i].place, value;
        if (memprof_is_in_block(numbers[i].value) &&
            memprof_copy_safely(&value, place, sizeof value) && value == numbers[i].value)
            memprof_ranges_add(&memprof_not_roots, place, place + sizeof place);
    }
}
