/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs a link, so that the runtime sees whichever allocator ends up in it. */
#ifndef MEMPROF_DRIVER_LINK_H
#define MEMPROF_DRIVER_LINK_H

#include "driver/compiler.h"

/* What the plan of a link asks for. */
bool links_default_libraries(const struct compiler_plan *plan);
bool links_libc(const struct compiler_plan *plan);
bool links_library(const struct compiler_plan *plan);
bool links_partially(const struct compiler_plan *plan);
bool links_static_libc(const struct compiler_plan *plan);
bool links_statically(const struct compiler_plan *plan);

struct link {
    const struct compiler_plan *plan; /* of the user's command */
    const char *compiler;
    const char *runtime;  /* the directory of memprof.specs */
    const char *archives; /* the directory of libmemprof.a; null in a dynamic link */
    char *copy_directory; /* beside the output, for a copy of the shared runtime; or null */
    bool is_bare_metal, is_library, has_default_libraries;
};

/* COMMAND has memprof's usual options. Returns the exit status. */
int link_run(const struct link *link, char *const *command);

#endif
