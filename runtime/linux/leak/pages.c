/* SPDX-License-Identifier: 0BSD */
#include "leak/pages.h"

#include "sys/page_scan.h"
#include "sys/proc.h"
#include "sys/resident_pages.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/sysinfo.h>

/* mincore takes a time that follows the size, and overlooks swap. Past the first size it pays to
   ask the page tables; past the second, untouched pages are too many to read. */
enum { LARGE_RANGE = 16 << 20, HUGE_RANGE = 1 << 30 };
enum { UNOPENED = -2, MOST_PAGES = 4096, MOST_REGIONS = 64 };

static int pipe_ends[2], pagemap;
static bool has_pipe, is_swapped, has_failed;
/* In the arena, as it holds addresses. */
static union workspace {
    char status[MOST_PAGES];
    uintptr_t flags[MOST_PAGES / sizeof(uintptr_t)];
    struct page_region regions[MOST_REGIONS];
} * workspace;

/* A program may end with few descriptors left. It needs its own no more. */
static void make_room_for_descriptors(void)
{
    enum { NEEDED = 4, FIRST = STDERR_FILENO + 1 };
    struct rlimit64 limit;
    if (getrlimit64(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur <= FIRST + NEEDED ||
        limit.rlim_cur > INT_MAX)
        return;
    /* New ones take the lowest free numbers. The highest may be the runtime's own. */
    if (fcntl((int)limit.rlim_cur - NEEDED, F_GETFD) < 0 ||
        (!memprof_is_single_threaded() && syscall(SYS_unshare, CLONE_FILES) != 0))
        return;
    for (int number = FIRST; number < FIRST + NEEDED; number++)
        close(number);
}

static bool may_use_swap(void)
{
    struct sysinfo system;
    return syscall(SYS_sysinfo, &system) != 0 || system.freeswap < system.totalswap;
}

static void close_pipe(void)
{
    for (int i = 0; has_pipe && i < 2; i++)
        close(pipe_ends[i]);
    has_pipe = false;
}

bool memprof_pages_open(bool is_final)
{
    if (is_final)
        make_room_for_descriptors();
    if (!workspace && !(workspace = memprof_arena_take(&memprof_common_arena, sizeof *workspace)))
        return false;
    memprof_read_status("/proc/thread-self/status", workspace->status, sizeof workspace->status);
    const char *line = strstr(workspace->status, "VmSwap:");
    is_swapped = line ? line[strcspn(line, "0123456789")] != '0' : may_use_swap();
    has_failed = false;
    pagemap = UNOPENED;
    has_pipe = pipe2(pipe_ends, O_CLOEXEC | O_NONBLOCK) == 0;
    if (has_pipe && !(memprof_may_call(SYS_write, pipe_ends[1], workspace, 1) &&
                      memprof_may_call(SYS_read, pipe_ends[0], workspace, 1)))
        close_pipe();
    return has_pipe || memprof_is_single_threaded();
}

void memprof_pages_close(void)
{
    close_pipe();
    if (pagemap >= 0)
        close(pagemap);
}

bool memprof_pages_were_read(void)
{
    return !has_failed;
}

/* Safe only while no other thread can unmap the pages. */
static size_t copy_if_readable(void *to, uintptr_t from, size_t size)
{
    enum memprof_access access = memprof_access((const void *)from, size);
    has_failed |= access == MEMPROF_MAY_NOT_ASK;
    if (access != MEMPROF_READABLE)
        return 0;
    memcpy(to, (const void *)from, size);
    return size;
}

size_t memprof_copy_safely(void *to, uintptr_t from, size_t size)
{
    if (!has_pipe)
        return copy_if_readable(to, from, size);
    ssize_t length = write(pipe_ends[1], from, size);
    if (length > 0 && read(pipe_ends[0], to, length) == length)
        return (size_t)length;
    has_failed |= length > 0 || errno != EFAULT;
    return 0;
}

static bool visit_by_page_tables(struct memprof_range range, enum memprof_memory_kind kind,
                                 void (*visit)(struct memprof_range))
{
    if (pagemap == UNOPENED)
        pagemap = open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    uint64_t unwanted = IS_ZERO_PAGE | (kind == MEMPROF_SHARED_MEMORY ? 0 : IS_FILE);
    struct page_scan scan = {.size = sizeof scan,
                             .start = range.start & -(uintptr_t)getpagesize(),
                             .end = range.end,
                             .regions = (uintptr_t)workspace->regions,
                             .region_count = MOST_REGIONS,
                             .inverted = unwanted,
                             .required = unwanted,
                             .any_of = IS_PRESENT | IS_SWAPPED};
    for (; pagemap >= 0 && scan.start < scan.end; scan.start = scan.walk_end) {
        long count = syscall(SYS_ioctl, pagemap, SCAN_PAGES, &scan);
        if (count < 0)
            return false;
        for (const struct page_region *region = workspace->regions; count-- > 0; region++)
            visit((struct memprof_range){MAX((uintptr_t)region->start, range.start),
                                         MIN((uintptr_t)region->end, range.end)});
    }
    return pagemap >= 0;
}

static void visit_by_mincore(struct memprof_range range, void (*visit)(struct memprof_range))
{
    struct memprof_resident_pages pages = {range, workspace->flags, .capacity = MOST_PAGES};
    for (struct memprof_range run; memprof_next_resident_run(&pages, &run);)
        if (!pages.error || range.end - range.start <= HUGE_RANGE)
            visit(run);
        else
            has_failed |= pages.error != ENOMEM;
}

void memprof_visit_touched(struct memprof_range range, enum memprof_memory_kind kind,
                           void (*visit)(struct memprof_range piece))
{
    size_t size = range.end - range.start;
    if (kind == MEMPROF_SHARED_FILE && size <= LARGE_RANGE) {
        visit(range);
        return;
    }
    kind = kind == MEMPROF_SHARED_FILE ? MEMPROF_SHARED_MEMORY : kind;
    /* Pages that another process wrote, or a parent, are not in this one's tables. */
    bool prefers_tables = kind == MEMPROF_SHARED_MEMORY    ? size > HUGE_RANGE
                          : kind == MEMPROF_PRIVATE_MEMORY ? size > LARGE_RANGE || is_swapped
                          : kind == MEMPROF_HEAP_MEMORY    ? size > HUGE_RANGE
                                                           : true;
    if ((prefers_tables && visit_by_page_tables(range, kind, visit)) ||
        kind == MEMPROF_PROTECTED_FILE)
        return;
    if (is_swapped && kind != MEMPROF_SHARED_MEMORY && size <= HUGE_RANGE)
        visit(range);
    else
        visit_by_mincore(range, visit);
}
