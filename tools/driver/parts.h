/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The plugin and the runtime that fit a command: those built ahead by configure, or else those
   built on first use. COMMAND is the compiler and its arguments, and PLAN what they will do. */
#ifndef MEMPROF_DRIVER_PARTS_H
#define MEMPROF_DRIVER_PARTS_H

#include "driver/compiler.h"

/* Is set during a first use, whose compilers may be wrappers around memprof cc. */
#define BUILDING_VARIABLE "MEMPROF_BUILDING"

enum part { PLUGIN, SHARED_RUNTIME, STATIC_RUNTIME, FIRMWARE_RUNTIME, NO_RUNTIME };

struct parts {
    char *plugin;    /* memprof.so */
    char *runtime;   /* the directory of memprof.specs and the objects */
    char *libraries; /* the same, or its multilib's directory */
};

void parts_clear(struct parts *parts);
typedef struct parts Parts;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, parts_clear)

/* The runtime that the command links. */
enum part parts_runtime_of(const struct compiler_plan *plan);

/* Fills in RUNTIME if it is there, and builds nothing. */
void parts_find_runtime(struct parts *parts, char *const *command, const struct compiler_plan *plan,
                        enum part runtime);

/* Fills in the plugin and RUNTIME, and builds what is not there. The plugin stays null if there
   can be none and the command does without: it only links, or has GCC's own instrumentation. */
bool parts_provide(struct parts *parts, char *const *command, const struct compiler_plan *plan,
                   enum part runtime, GError **error);

#endif
