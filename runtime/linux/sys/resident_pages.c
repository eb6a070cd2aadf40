/* SPDX-License-Identifier: 0BSD */
#include "sys/resident_pages.h"

#include <errno.h>

/* The first flag from FIRST on that says IS_RESIDENT, or the count. Most are zeros. */
static size_t find_flag(const struct memprof_resident_pages *pages, size_t first, bool is_resident)
{
    enum { WORD = sizeof(uintptr_t) };
    const unsigned char *flags = (const unsigned char *)pages->flags;
    while (first < pages->flag_count && (flags[first] & 1) != is_resident)
        first += is_resident && first % WORD == 0 && !pages->flags[first / WORD] ? WORD : 1;
    return MIN(first, pages->flag_count);
}

/* Takes the pages up to a flag off the range, and returns them. */
static struct memprof_range take_until(struct memprof_resident_pages *pages, size_t flag)
{
    const uintptr_t size = memprof_whole_pages(1), start = pages->left.start;
    if (flag > pages->next_flag)
        pages->left.start =
            MIN((start & -size) + (flag - pages->next_flag) * size, pages->left.end);
    pages->next_flag = flag;
    return (struct memprof_range){start, pages->left.start};
}

static void ask_kernel(struct memprof_resident_pages *pages)
{
    const uintptr_t size = memprof_whole_pages(1), first = pages->left.start & -size;
    pages->next_flag = 0;
    pages->flag_count = MIN((pages->left.end - first - 1) / size + 1, pages->capacity);
    pages->error = mincore(first, pages->flag_count * size, pages->flags) == 0 ? 0 : errno;
}

bool memprof_next_resident_run(struct memprof_resident_pages *pages, struct memprof_range *run)
{
    while (pages->left.start < pages->left.end) {
        if (pages->next_flag == pages->flag_count)
            ask_kernel(pages);
        if (!pages->error)
            take_until(pages, find_flag(pages, pages->next_flag, true));
        *run = take_until(pages, pages->error ? pages->flag_count
                                              : find_flag(pages, pages->next_flag, false));
        if (run->start < run->end)
            return true;
    }
    return false;
}
