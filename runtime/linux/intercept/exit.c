/* SPDX-License-Identifier: 0BSD */
/* The frames below these hold leftovers, which would hide leaks. Those that run no exit handlers
   end the capture here. */
#include "intercept/interceptor.h"
#include "leak/exit_frames.h"
#include "process/process.h"

#define EXIT(name, runs_handlers)                                                                  \
    MEMPROF_INTERCEPTOR(void, name, (int status))                                                  \
    {                                                                                              \
        MEMPROF_NOTE_EXIT_FRAME();                                                                 \
        if (!(runs_handlers))                                                                      \
            memprof_process_exiting();                                                             \
        real_##name(status);                                                                       \
        (void)exit_word;                                                                           \
    }

EXIT(exit, true)
EXIT(quick_exit, true)
EXIT(_exit, false)
EXIT(_Exit, false)
