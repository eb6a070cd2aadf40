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

void start_writing(void *, void *);
/* Says each thing once. */
void state(std::initializer_list<std::string> fields);
/* For a line whose place matters. */
void append(std::initializer_list<std::string> fields);
/* LTO throws the compiler's assembly away, but keeps the source's. */
void keep_for_link(void *, void *);
void take_back_from_link(void *, void *);
void write_out();

/* ---- type-names.cc ---- */

/* The type of function that TYPE points to, or null. */
tree function_behind(tree type);
/* An integer that can hold a pointer. */
bool is_word(tree type);
/* Memory of this type may hold anything: it is void, integers or an opaque structure. */
bool says_nothing(tree type);
/* A value of this type may point to anything. */
bool is_untyped(tree type);
std::string signature(tree function_type);
/* Even where it has no prototype. */
std::string signature_of_definition(tree decl);
/* Of a structure, union or class. */
std::string tag(tree type);
std::string virtual_call(tree class_type, unsigned HOST_WIDE_INT slot);
/* Empty unless CALL goes through a pointer. */
std::string called_type(const gcall *call);

/* ---- layouts.cc ---- */

/* States the layout of an object or a function, and returns its name. */
std::string layout_of(tree type);
/* The same, for a function with this result and these arguments. */
std::string layout_of_values(const std::vector<tree> &types);
/* An untyped MEMBER of HOLDER, or an element if that is null, is given a function of that type; or
   any pointer, if that is null. */
void note_held_pointer(tree holder, tree member, tree function_type);
/* The types of the functions that an object points to. */
std::vector<tree> functions_in(tree type);
bool has_fixed_place(tree member);

/* ---- casts.cc ---- */

void note_casts(void *decl, void *);
unsigned note_foldable_calls(function *fun);

/* ---- symbols.cc ---- */

void note_symbols(void *, void *);
/* The same for all declarations of one function or variable. */
std::string declared_name(tree decl);
/* For an argument that no prototype shows. CALLEE is null if it is not known. */
void note_passed(tree callee, tree type);
/* Once they are in the assembly. */
void note_variables();
/* MEMPROF_FACT_LOCAL, MEMPROF_FACT_WEAK or 0. */
unsigned binding_of(tree decl);

} // namespace facts

#endif
