/* SPDX-License-Identifier: 0BSD */
/* A program that limits its own address space gets back what the tables had
   reserved beyond their share of that limit. */
#include "intercept/interceptor.h"
#include "thread/context.h"

static void give_back(size_t divisor)
{
    memprof_storage_shrink(divisor);
    memprof_contexts_shrink(divisor);
}

#define LIMITER(name, parameters, arguments)                                                       \
    MEMPROF_INTERCEPTOR(int, name, parameters)                                                     \
    {                                                                                              \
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
LIMITER(setrlimit, (int resource, const void *limit), (resource, limit))
LIMITER(prlimit, (pid_t process, int resource, const void *limit, void *old),
        (process, resource, limit, old))
#if MEMPROF_LIBC_HAS_GNU_NAMES
LIMITER(setrlimit64, (int resource, const void *limit), (resource, limit))
LIMITER(prlimit64, (pid_t process, int resource, const void *limit, void *old),
        (process, resource, limit, old))
#endif
/* clang-format on */
