/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What only bare metal needs of the plugin, besides its probes. */
#ifndef MEMPROF_PLUGIN_FIRMWARE_H
#define MEMPROF_PLUGIN_FIRMWARE_H

#include "passes.h"

/* ---- compact.cc ---- */

bool is_cortex_m();
bool may_have_mpu();
bool can_call_trampolines();

/* ---- call-groups.cc ---- */

/* Must come before any function is expanded. */
void find_group_candidates();
/* If this holds, the function gets no probes. */
bool leave_counting_to_callers(const probed_function &probed);
/* Readies the function's calls of those for count_call_groups. */
void keep_grouped_calls(const probed_function &probed);

/* ---- select.cc ---- */

/* Whether DECL's probes are those for several cores. */
bool has_cores_probes(tree decl);

/* ---- hazards.cc ---- */

/* Whether code in this section, which may be null, may run when the runtime cannot. */
bool may_run_without_flash(const char *section);
/* Whether it runs before the runtime's own constructor. RAM is ready by then. */
bool is_early_constructor(tree decl);
bool is_overlay(const char *section);
/* Whether a jump that GCC does not know may land after this. */
bool may_return_twice(const gimple *statement);
bool may_change_privilege(function *fun);
bool may_regain_privilege(const gimple *statement);
bool may_end_unprivileged(function *fun);
void ask_link_for(const char *symbol);
/* These ask the link for the parts of the runtime that a function calls for. The first comes
   before inlining, and the second sees the current function in RTL. */
void note_unmaskable_code(cgraph_node *node);
void note_open_exclusives();

/* ---- allocators.cc, task-hooks.cc, free-bytes.cc ---- */

/* Null if the arguments have no such value. */
tree value_of_operand(const allocator_operand &wanted, const std::vector<tree> &arguments);
/* The same, for an operand that starts at BASE, which may be null. */
tree value_of_operand_at(const allocator_operand &wanted, tree base);
/* The name by which the runtime is to know this heap. */
tree heap_name_for_runtime(const char *heap);
void add_free_bytes_probe(tree decl, gbind *body);
void add_failure_hooks(tree decl, gbind *body, bool is_allocator);
void add_task_hooks(tree decl, gbind *body);

#endif
