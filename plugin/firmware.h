/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What only bare metal needs of the plugin, besides its probes. */
#ifndef MEMPROF_PLUGIN_FIRMWARE_H
#define MEMPROF_PLUGIN_FIRMWARE_H

#include "passes.h"

/* ---- hazards.cc ---- */

/* Whether code in this section, which may be null, may run when the runtime cannot. */
bool may_run_without_flash(const char *section);

/* ---- allocators.cc, task-hooks.cc ---- */

/* Null if the arguments have no such value. */
tree value_of_operand(const allocator_operand &wanted, const std::vector<tree> &arguments);
void add_task_hooks(tree decl, gbind *body);

#endif
