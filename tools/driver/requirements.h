/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a first use needs. An error names what is missing, and the package that has it.
   COMPILER is the compiler with the target's options. */
#ifndef MEMPROF_DRIVER_REQUIREMENTS_H
#define MEMPROF_DRIVER_REQUIREMENTS_H

#include "driver/compiler.h"

/* Whether memprof can serve this processor and object format at all. */
bool require_served_target(char *const *compiler, const struct compiler_plan *plan, GError **error);
bool require_plugin_tools(char *const *compiler, const struct compiler_plan *plan, GError **error);
bool require_runtime_tools(char *const *compiler, const struct compiler_plan *plan, GError **error);

#endif
