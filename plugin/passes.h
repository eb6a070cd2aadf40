/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How the parts of the plugin meet. select/ chooses functions, analyse/ studies them, emit/ places
   the probes and target/ spells them. In the order of a compilation:

   attributes.cc, preprocessor.cc   what the source says
   types.cc                         what each call allocates, while casts still exist
   allocators.cc                    brackets allocators, before inlining can dissolve them
   select.cc                        decides on each function, once all are known
   plain-frames.cc                  forks a twin, which finds the sizes of frames without probes
   calls.cc                         finds the calls that survived optimisation
   describe.cc                      enters them in the site table
   survey.cc                        finds the exits, and where jumps and exceptions arrive
   trace.cc                         times the function, in mode=trace
   frames.cc                        foresees the size of the frame
   regions.cc, publishing.cc        find where a frame record is needed, and where it is stale
   inline-probes.cc                 places the Linux probes
   frame-records.cc                 gives the record its place, and the descriptor its figures
   portable-probes.cc, x86-64.cc    write them
   system-calls.cc                  shows the runtime the system calls of inline assembly
   compact.cc, failed-tails.cc      bare-metal probes
   call-groups.cc                   counts the calls of tiny leaves there in their callers
   libcalls.cc                      probes for calls that appear only in RTL
   unit.cc                          ends the assembly with the site table

   With LTO, calls.cc and all after it run at link time. So the earlier parts leave what they
   learn on the function, in attributes whose names no source can spell. */
#ifndef MEMPROF_PLUGIN_PASSES_H
#define MEMPROF_PLUGIN_PASSES_H

#include "gcc-headers.h"

#include "rules.h"
#include "site-table.h"

/* ---- plugin.cc ---- */

/* Runs EXECUTE, which returns TODO_ flags, on every function. DATA.type is GIMPLE_PASS or RTL_PASS.
 */
void add_pass(const pass_data &data, unsigned (*execute)(function *), pass_positioning_ops where,
              const char *neighbour, bool runs_in_twin = false);
/* Keeps a cached tree from the garbage collector, and returns it. */
tree keep_tree(tree node);

/* ---- unit.cc ---- */

void start_unit(void *, void *);
void require_plugin_at_link(void *, void *);
void finish_unit(void *, void *);

/* ---- attributes.cc, preprocessor.cc ---- */

void register_attributes(void *, void *);
void register_pragmas(void *, void *);
void start_preprocessing(void *file_name, void *);
void apply_pragma_region(void *function_decl, void *);

enum source_choice { CHOICE_NONE, CHOICE_INCLUDE, CHOICE_EXCLUDE };
source_choice attribute_choice(tree decl);
source_choice pragma_choice(tree decl);
bool allocator_from_attributes(tree decl, allocator *declared);
/* For mistakes that show only once all of a function's declarations are merged. */
void check_allocator_attributes(tree decl);

void add_attribute(tree decl, const char *name, tree value);
/* The attribute's value, or null. */
tree attribute_value(tree decl, const char *name);

/* ---- types.cc ---- */

void note_allocated_types(void *function_decl, void *);
struct block_use {
    const char *type;  /* or null */
    bool is_passed;    /* returned as void *, so the caller may know the type */
    bool is_forwarded; /* besides, the caller chose its size */
};
/* What the source function DECL does with the result of a call. */
block_use use_of_block(tree decl, location_t call);

/* ---- allocators.cc ---- */

unsigned bracket_allocators(function *fun);
enum bracket_kind { BRACKET_NONE, BRACKET_BEGIN_BODY, BRACKET_BEGIN_CALL, BRACKET_END };
bracket_kind bracket_kind_of(const gimple *statement);

/* The symbol of the allocator whose call follows a BRACKET_BEGIN_CALL, or null. */
const char *bracketed_callee(const gimple *begin);
bool is_allocator(tree decl);

/* ---- select.cc ---- */

void select_functions(void *, void *);
/* Holds back the optimisations that would put code under the wrong name. */
void keep_functions_apart();

struct verdict {
    bool known; /* false for a function that is compiled elsewhere, unless it is excluded */
    bool probed;
    bool bare_metal;
    bool is_static; /* in the source: clones and LTO make other functions local too */
    probe_mode mode;
};
verdict verdict_on(tree decl);
const char *symbol_of(tree decl);
/* The symbol of the source function that DECL is, or is a clone of. */
const char *source_name(tree decl);

/* ---- calls.cc ---- */

struct call_site {
    gcall *call;
    tree callee;      /* null if indirect */
    bool is_tail;     /* the function's frame ends before it */
    bool external;    /* the callee may have no probes */
    bool counted;     /* false in mode=heap, and for calls that the user cannot see */
    unsigned counter; /* set by describe_function, as is the next */
    unsigned mark;    /* of a tail call, or 0: see <memprof/sites.h> */
};

struct probed_function {
    function *fun;
    probe_mode mode;
    /* In block order. In mode=heap, only calls that may reach an allocator. */
    std::vector<call_site> sites;
    /* If the function is an allocator, its allocator_begin. That is no site: it must run before
       the function has a frame, so that the block's path ends at the caller. */
    gcall *own_bracket;
};

unsigned probe_function(function *fun);
/* In block order, without debug statements. */
std::vector<gimple *> statements_of(function *fun);
/* The bracket of the allocator that is being compiled, not of one that is inlined in it. */
bool is_own_bracket(gimple *statement);
/* GCC drops whatever is put after such a call. */
bool is_tail_call(const gimple *statement);
bool is_compiled_here(tree decl);
/* CALLEE may be null. */
bool is_in_library(tree callee);
bool is_program_entry(tree decl);
/* CALLEE is null for an indirect call. */
bool may_allocate(tree callee);
bool has_only_tail_calls(const probed_function &probed);

/* ---- survey.cc ---- */

/* Each list is in block order. */
struct frame_survey {
    std::vector<gimple *> exits;       /* returns and tail calls */
    std::vector<gimple *> resumptions; /* a longjmp goes on after these */
    std::vector<gimple *> stack_moves; /* alloca, and the end of a variable-length array */
    std::vector<basic_block> landings;
};
frame_survey survey_frame(function *fun);
/* Whether an exception or a nonlocal goto arrives here. */
bool is_landing(basic_block block);

/* ---- call-groups.cc ---- */

unsigned count_call_groups(function *fun);

/* ---- callers.cc ---- */

/* Must come before any function is expanded, which drops its edges from the call graph. */
void study_callers_once();
/* Whether NODE is called only directly, and COUNTS holds for it and for all its callers. */
bool has_only_callers_that(bool (*counts)(const cgraph_node *), cgraph_node *node);
/* Whether every call of DECL comes from a site that counts it. */
bool is_counted_by_callers(tree decl);
/* Whether a library or the start-up code is likely to call it. */
bool is_entered_from_outside(tree decl);

/* ---- libcalls.cc, coverage.cc ---- */

struct libcall_site {
    rtx_insn *call;
    rtx symbol;
};
void note_builtin_calls(const probed_function &probed);
unsigned probe_libcalls(function *fun);
void ask_for_coverage(void *, void *);

/* ---- describe.cc ---- */

/* Numbers the counters, enters the function in the site table and returns its descriptor. */
tree describe_function(probed_function &probed);
/* Bare metal has no counters: an entry only lets the report tell types, and what never ran. */
void list_function(const probed_function &probed);
/* So that its frames can be told from those of code that the plugin has not seen. */
void list_excluded(tree decl);
/* The first entry is closed by now, so these get a second, with one counter each. */
tree describe_libcalls(tree decl, const std::vector<libcall_site> &libcalls);
unsigned flag_expanded_builtins(function *fun);
/* The outermost BLOCK of the innermost inlined function around BLOCK, or null. */
tree inlined_scope_around(tree block);

/* ---- trace.cc ---- */

/* Whether the function is to be timed. It may turn tail calls into plain ones. */
bool prepare_timing(function *fun, probe_mode mode);
void insert_timing(function *fun);
/* For bare metal, after the compact probes. */
void insert_timing_approach(function *fun);

/* ---- frames.cc ---- */

bool may_have_large_frame(function *fun, bool is_leaf);

/* ---- plain-frames.cc ---- */

bool is_twin();
unsigned part_from_twin(function *fun);
unsigned compare_frames(function *fun);
/* These two are for the function that is being compiled, once it has its registers. */
/* Negative if no twin has measured it. */
HOST_WIDE_INT measured_frame_growth(tree decl);
/* Of a scalable offset, the least that it can be. */
HOST_WIDE_INT bytes_above_stack_pointer(int eliminable_register);

/* ---- regions.cc ---- */

/* For each block's index, the block at whose start the record that it runs under is pushed, or
   null. ROOT is in no loop and dominates every site. */
std::vector<basic_block> choose_regions(const probed_function &probed, basic_block root);
bool is_cold_function(const function *fun);
bool is_cold_block(basic_block block, basic_block root);
std::vector<basic_block> reverse_postorder(function *fun);

inline size_t index_of(const_basic_block block)
{
    return static_cast<size_t>(block->index);
}

/* ---- publishing.cc ---- */

struct push_plan {
    unsigned site; /* what the record's site starts as */
    bool publishes;
    bool holds_counters; /* in a register, where each call would load them from the record */
};
struct site_plan {
    bool stores_site, publishes, is_external;
    bool follows_push; /* closely, so what that found is still at hand */
};
struct record_plan {
    std::map<int, push_plan> pushes; /* by the index of the region's head */
    std::vector<site_plan> sites;
};
/* The pushes at the heads in PUBLISHING_HEADS must publish. */
record_plan plan_records(const probed_function &probed, const std::vector<basic_block> &regions,
                         const std::set<int> &publishing_heads);
/* Lets the function's callers know whether it returns with the top as it found it. */
void study_effect_on_top(const probed_function &probed, const std::vector<basic_block> &regions);

/* ---- frame-records.cc ---- */

/* A place in the frame of the function that is being compiled. */
rtx reserve_frame_record(tree descriptor, bool moves_stack);
tree frame_record_variable(tree descriptor, bool moves_stack);
/* It is written out once the frame's layout is known. */
tree build_descriptor(unsigned counters, uint64_t key);
unsigned finish_descriptors(function *fun);

/* ---- thread-state.cc ---- */

void define_thread_state();

/* ---- inline-probes.cc, compact.cc ----
   Virtual operands are renamed afterwards, and dominators dropped. */

void insert_inline_probes(probed_function &probed);
void insert_compact_probes(probed_function &probed);
/* An excluded allocator must still say which line called it. False if FUN is no allocator. */
bool finish_unprobed_allocator(function *fun);
unsigned drop_failed_tail_probes(function *fun);

/* ---- system-calls.cc ---- */

void divert_system_calls(const std::vector<gasm *> &statements);

#endif
