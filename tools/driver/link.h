/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs a link, so that the runtime sees whichever allocator ends up in it. */
#ifndef MEMPROF_DRIVER_LINK_H
#define MEMPROF_DRIVER_LINK_H

#include "driver/compiler.h"

struct link {
    const struct compiler_plan *plan; /* of the user's command */
    const char *compiler;
    char *runtime;  /* the directory of memprof.specs */
    char *archives; /* the directory of libmemprof.a; null in a dynamic link */
    bool is_bare_metal, is_library, has_default_libraries;
};

/* COMMAND has memprof's usual options. Returns the exit status. */
int link_run(const struct link *link, char *const *command);

#endif
