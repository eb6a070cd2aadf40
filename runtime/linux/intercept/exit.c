/* SPDX-License-Identifier: 0BSD */
/* The frames below these hold leftovers, which would hide leaks. Those that run no exit handlers
   end the capture here. */
#include "intercept/interceptor.h"
#include "leak/exit_frames.h"
#include "process/process.h"

#define EXIT(name, runs_handlers)                                                                  \
    MEMPROF_INTERCEPTOR(void, name, (int status))                                                  \
    {                                                                                              \
        MEMPROF_DECLARE_EXIT_WORD();                                                               \
        uintptr_t earlier = memprof_way_out.frame;                                                 \
        memprof_way_out.frame = (uintptr_t)&exit_word;                                             \
        if (!(runs_handlers)) {                                                                    \
            memprof_process_exiting();                                                             \
            /* A child of vfork has its parent's variables. */                                     \
            memprof_way_out.frame = earlier;                                                       \
        }                                                                                          \
        real_##name(status);                                                                       \
        (void)exit_word;                                                                           \
    }

EXIT(exit, true)
EXIT(quick_exit, true)
EXIT(_exit, false)
EXIT(_Exit, false)

#if MEMPROF_LIBC_HAS_GNU_NAMES
MEMPROF_INTERCEPTOR(int, on_exit, (void (*handler)(int, void *), void *argument))
{
    memprof_process_await_exit();
    return real_on_exit(handler, argument);
}
#endif
