/* SPDX-License-Identifier: 0BSD */
#include "sys/system.h"

#include "sys/runtime_stack.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

struct memprof_arena memprof_common_arena;
_Atomic(const struct memprof_arena_pages *) memprof_arena_pages;

struct memprof_range memprof_alternate_stack(void)
{
    int error = errno;
    stack_t stack;
    bool has_one = syscall(SYS_sigaltstack, NULL, &stack) == 0 && !(stack.ss_flags & SS_DISABLE);
    errno = error;
    return has_one ? (struct memprof_range){(uintptr_t)stack.ss_sp,
                                            (uintptr_t)stack.ss_sp + stack.ss_size}
                   : (struct memprof_range){0};
}

size_t memprof_whole_pages(size_t size)
{
    size_t page = (size_t)getpagesize();
    return (size + page - 1) & ~(page - 1);
}

enum { PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, WRITABLE = PROT_READ | PROT_WRITE };

static char *reserve;
static atomic_size_t reserve_size, reserve_used;

void memprof_reserve_pages(void)
{
    size_t size = memprof_affordable(1 << 30);
    if (!reserve && (reserve = memprof_map(size, WRITABLE)))
        reserve_size = size;
}

static void *take_reserved(size_t size)
{
    size_t start = reserve_used;
    do {
        if (size > (reserve_size - start) / 2)
            return NULL;
    } while (!atomic_compare_exchange_weak(&reserve_used, &start, start + size));
    return reserve + start;
}

void *memprof_map(size_t size, int protection)
{
    int error = errno;
    void *pages = mmap(NULL, size, protection, PRIVATE, -1, 0);
    errno = error;
    return pages == MAP_FAILED ? take_reserved(memprof_whole_pages(size)) : pages;
}

bool memprof_make_writable(void *pages, size_t size)
{
    if (memprof_may_call(SYS_mprotect, pages, size, WRITABLE))
        return mprotect(pages, size, WRITABLE) == 0;
    /* Pages that cannot be read have yet to be used, so new ones will do. */
    return (uintptr_t)pages - (uintptr_t)reserve < reserve_size ||
           (memprof_access(pages, 1) == MEMPROF_FAULTS &&
            mmap(pages, size, WRITABLE, PRIVATE | MAP_FIXED, -1, 0) != MAP_FAILED);
}

/* The call reads its set before it refuses the rest. */
enum memprof_access memprof_access(const void *start, size_t size)
{
    int error = errno, answer = EINVAL;
    uintptr_t page = memprof_whole_pages(1), end = (uintptr_t)start + size;
    for (uintptr_t at = (uintptr_t)start & -page; answer == EINVAL && at < end; at += page)
        answer = syscall(SYS_rt_sigprocmask, -1, at, NULL, MEMPROF_MASK_SIZE) ? errno : EFAULT;
    errno = error;
    return answer == EINVAL   ? MEMPROF_READABLE
           : answer == EFAULT ? MEMPROF_FAULTS
                              : MEMPROF_MAY_NOT_ASK;
}

uint64_t memprof_address_space(void)
{
    /* The first stack is near the top, which a 64-bit kernel may put as low as 2^38. */
    uint64_t size = sizeof(void *) == 8 ? getauxval(AT_RANDOM) : INT32_MAX;
    struct rlimit64 limit;
    return getrlimit64(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < size ? limit.rlim_cur : size;
}

size_t memprof_affordable(size_t wanted)
{
    /* Full-sized tables reserve a sixteenth of this. */
    uint64_t ample = UINT64_C(1) << 36, available = memprof_address_space();
    for (; ample - 1 > available; ample /= 2)
        wanted /= 2;
    return memprof_whole_pages(wanted);
}

static uintptr_t map_writable(uintptr_t size, MEMPROF_UNUSED uintptr_t second)
{
    return (uintptr_t)memprof_map(size, WRITABLE);
}

void *memprof_arena_take(struct memprof_arena *arena, size_t size)
{
    enum { FIRST_STEP = 16 << 10 };
    size = (size + 15) & ~(size_t)15;
    if (size > arena->left) {
        size_t step = memprof_whole_pages(size + FIRST_STEP + arena->taken / 4);
        struct memprof_arena_pages *pages = (void *)memprof_on_runtime_stack(map_writable, step, 0);
        if (!pages)
            return NULL;
        *pages = (struct memprof_arena_pages){memprof_arena_pages, step};
        while (!atomic_compare_exchange_weak(&memprof_arena_pages, &pages->older, pages))
            continue;
        *arena =
            (struct memprof_arena){(char *)(pages + 1), step - sizeof *pages, arena->taken + step};
    }
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

void *memprof_arena_enlarge(struct memprof_arena *arena, const void *old, size_t old_size,
                            size_t size)
{
    void *larger = memprof_arena_take(arena, size);
    return larger && old ? memcpy(larger, old, old_size) : larger;
}

void *memprof_spares_take(struct memprof_spares *spares, size_t size)
{
    void *item = spares->first;
    if (!item)
        return memprof_arena_take(&memprof_common_arena, size);
    memcpy(&spares->first, item, sizeof item);
    return item;
}

void memprof_spares_add(struct memprof_spares *spares, void *item)
{
    memcpy(item, &spares->first, sizeof item);
    spares->first = item;
}

bool memprof_is_under_valgrind(void)
{
    for (const struct link_map *object = memprof_libc_loader()->r_map; object;
         object = object->l_next)
        if (object->l_name && strstr(object->l_name, "/vgpreload_"))
            return true;
    return false;
}
