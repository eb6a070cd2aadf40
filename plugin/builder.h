/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Writes probe code into a function that is in SSA form. Words are of type void *. */
#ifndef MEMPROF_PLUGIN_BUILDER_H
#define MEMPROF_PLUGIN_BUILDER_H

#include "gcc-headers.h"

enum runtime_entry {
    RUNTIME_ENTER,
    RUNTIME_REACH,
    RUNTIME_DEEPEN,
    RUNTIME_PUSH,
    RUNTIME_INDIRECT,
    RUNTIME_CALLBACK,
    RUNTIME_CLEAR_STACK,
    RUNTIME_MARK,
    RUNTIME_ALLOCATOR_BEGIN,
    RUNTIME_ALLOCATOR_END,
    RUNTIME_ENTRIES
};
tree runtime_function(runtime_entry entry);
/* A function of the runtime that neither throws nor calls back. It is declared only once. */
tree declare_runtime_function(const char *name, tree type);
/* A variable that the debugging information leaves out, and whose symbol is NAME. */
tree declare_variable(const char *name, tree type);
/* One of the runtime's. Cache the result. */
tree declare_runtime_variable(const char *name, tree type);

/* These four are for a body that is not in SSA form yet. */
void add_statement(gimple_seq *sequence, gimple *statement, location_t place);
/* Works VALUE out now, into a variable of its own of this TYPE. */
tree hold_value(gimple_seq *sequence, tree type, tree value, location_t place);
void walk_body(gbind *body, walk_stmt_fn visit, void *data);
std::vector<tree> parameters_of(tree decl);

struct asm_operand {
    const char *constraint;
    tree value;
};
tree build_operand(const asm_operand &operand);
tree build_text(const char *text);

/* The runtime's memory has an alias set of its own and never traps. */
tree runtime_memory(tree base, HOST_WIDE_INT bytes, tree type, bool is_volatile);

/* Gathers straight-line statements, for the caller to insert. */
class probe_code
{
  public:
    explicit probe_code(location_t place) : place(place) {}

    tree compute(tree_code code, tree type, tree left, tree right = NULL_TREE);
    tree convert(tree type, tree value);
    tree offset(tree base, HOST_WIDE_INT bytes);
    /* Of the runtime's memory. Stores are volatile. */
    tree load(tree base, HOST_WIDE_INT bytes, tree type = ptr_type_node, bool is_volatile = false);
    void store(tree base, HOST_WIDE_INT bytes, tree value);
    /* Returns the result, or null for a void function. */
    tree call(tree callee, const std::vector<tree> &arguments);
    /* Volatile. */
    void assembly(const std::string &text, const std::vector<asm_operand> &outputs,
                  const std::vector<asm_operand> &inputs,
                  const std::vector<const char *> &clobbers);
    tree stack_pointer();
    tree frame_top();

    void add(gimple *statement);
    /* Hands over what has been gathered. */
    gimple_seq take();

    const location_t place;

  private:
    gimple_seq sequence = nullptr;
};

/* Code with rare branches. It is written on an edge, and must be finished. */
class branching_code : public probe_code
{
  public:
    branching_code(edge where, location_t place);

    /* Takes the rare way if the comparison holds. Several may lead to one rare way. */
    void leave_if(tree_code comparison, tree left, tree right);
    /* Ends the usual way. Until end_rare, code goes on the rare one. */
    void begin_rare();
    void end_rare();
    /* Right after end_rare: the value from whichever way was taken. */
    tree merge(tree usual, tree rare);
    /* Returns the edge that follows the code. */
    edge finish();

  private:
    void flush();

    basic_block block;
    basic_block usual_block = nullptr, rare_block = nullptr, join_block = nullptr;
    basic_block ended_rare_block = nullptr;
};

/* These split a block, and return the edge between its halves. */
edge edge_before(gimple *statement);
edge edge_after(gimple *statement);

/* Null if control never goes on. */
edge normal_edge_after(gimple *statement);
void insert_before(gimple *statement, probe_code &code);
void remove_statement(gimple *statement);

bool is_builtin_call(const gimple *statement, built_in_function code);
/* Of an indirect call. */
tree call_target(const gcall *call);
bool returns_twice(const gimple *statement);

HOST_WIDE_INT word_bytes(int words);

#endif
