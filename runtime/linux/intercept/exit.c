/* SPDX-License-Identifier: 0BSD */
/* These run exit handlers, in frames whose leftovers would hide leaks. */
#include "intercept/interceptor.h"
#include "leak/exit_frames.h"

#define EXIT(name)                                                                                 \
    MEMPROF_INTERCEPTOR(void, name, (int status))                                                  \
    {                                                                                              \
        MEMPROF_NOTE_EXIT_FRAME();                                                                 \
        real_##name(status);                                                                       \
        (void)exit_word;                                                                           \
    }

EXIT(exit)
EXIT(quick_exit)
