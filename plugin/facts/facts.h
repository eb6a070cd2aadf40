/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Writes the lines of <memprof/stack-facts.h>. Nothing here may change a tree or a declaration,
   since mode=static promises the plain build's code. */
#ifndef MEMPROF_PLUGIN_FACTS_H
#define MEMPROF_PLUGIN_FACTS_H

#include "passes.h"

#include <ipa-utils.h>
#include <memprof/stack-facts.h>

/* Registers all that follows. It comes before the passes that add probes. */
void gather_stack_facts(const char *plugin_name);

namespace facts
{

/* ---- lines.cc ---- */

/* Says each thing once. */
void state(std::initializer_list<std::string> fields);
/* For a line whose place matters. */
void append(std::initializer_list<std::string> fields);
/* LTO throws the compiler's assembly away, but keeps the source's. */
void keep_for_link(void *, void *);
void write_out();

/* ---- type-names.cc ---- */

/* The type of function that TYPE points to, or null. */
tree function_behind(tree type);
std::string signature(tree function_type);
/* The same, with all pointers alike. */
std::string untagged_signature(tree function_type);
/* Even where it has no prototype. */
std::string signature_of_definition(tree decl);
/* Of a structure, union or class. */
std::string tag(tree type);
std::string virtual_call(tree class_type, unsigned HOST_WIDE_INT slot);
/* Empty unless CALL goes through a pointer. */
std::string called_type(const gcall *call);

/* ---- casts.cc ---- */

void note_casts(void *decl, void *);
unsigned note_foldable_calls(function *fun);

/* ---- symbols.cc ---- */

void note_symbols(void *, void *);
/* Once they are in the assembly. */
void note_variables();
/* MEMPROF_FACT_LOCAL, MEMPROF_FACT_WEAK or 0. */
unsigned binding_of(tree decl);

} // namespace facts

#endif
