/* SPDX-License-Identifier: 0BSD */
/* PAGEMAP_SCAN, as in <linux/fs.h> since Linux 6.7. */
#ifndef MEMPROF_SYS_PAGE_SCAN_H
#define MEMPROF_SYS_PAGE_SCAN_H

#include <stdint.h>
#include <sys/ioctl.h>

enum { IS_FILE = 4, IS_PRESENT = 8, IS_SWAPPED = 16, IS_ZERO_PAGE = 32 };
struct page_region {
    uint64_t start, end, categories;
};
struct page_scan {
    uint64_t size, flags, start, end, walk_end, regions, region_count, most_pages;
    uint64_t inverted, required, any_of, reported;
};
#define SCAN_PAGES _IOWR('f', 16, struct page_scan)

#endif
