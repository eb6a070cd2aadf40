/* SPDX-License-Identifier: 0BSD */
/* A program that limits its own address space gets back what the tables had
   reserved beyond their share of that limit. */
#include "intercept/interceptor.h"
#include "process/process.h"
#include "thread/context.h"

static void give_back(size_t divisor)
{
    memprof_storage_shrink(divisor);
    memprof_contexts_shrink(divisor);
}

/* Sandboxes forbid new descriptors in this way. */
static void prepare_for_few_files(const void *limit, size_t width)
{
    enum { FEW = 8 };
    if (memprof_access(limit, width) == MEMPROF_READABLE &&
        (width == sizeof(uint64_t) ? *(const uint64_t *)limit : *(const uint32_t *)limit) < FEW)
        memprof_process_confining(MEMPROF_NEW_ROOT);
}

#define LIMITER(name, width, parameters, arguments)                                                \
    MEMPROF_INTERCEPTOR(int, name, parameters)                                                     \
    {                                                                                              \
        if (resource == RLIMIT_NOFILE && limit)                                                    \
            prepare_for_few_files(limit, width);                                                   \
        /* A child of vfork has limits of its own, but its parent's tables. */                     \
        if (resource != RLIMIT_AS || !memprof_is_recorded_process())                               \
            return real_##name arguments;                                                          \
        size_t before = memprof_affordable(1 << 30);                                               \
        int result = real_##name arguments;                                                        \
        memprof_lock();                                                                            \
        size_t after = memprof_affordable(1 << 30);                                                \
        if (after < before && memprof_contexts)                                                    \
            give_back(before / after);                                                             \
        memprof_unlock();                                                                          \
        return result;                                                                             \
    }

/* clang-format off */
LIMITER(setrlimit, sizeof(rlim_t), (int resource, const void *limit), (resource, limit))
LIMITER(prlimit, sizeof(rlim_t), (pid_t process, int resource, const void *limit, void *old),
        (process, resource, limit, old))
#if MEMPROF_LIBC_HAS_GNU_NAMES
LIMITER(setrlimit64, sizeof(rlim64_t), (int resource, const void *limit), (resource, limit))
LIMITER(prlimit64, sizeof(rlim64_t), (pid_t process, int resource, const void *limit, void *old),
        (process, resource, limit, old))
#endif
/* clang-format on */
