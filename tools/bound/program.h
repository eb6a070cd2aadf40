/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A program's call graph, with the stack that each call adds. It is built in this order:

   image.c      reads the ELF file
   loader.c     finds the words that the loader fills in
   facts.c      reads what the plugin said of the functions that it compiled
   walk.c       follows each function's machine code, for its frame and its direct calls
   pointers/    finds which pointers change their type (retyping.c) and whose address is taken
                (taken.c), and gives targets to the calls through pointers (targets.c)
   rules.c      holds what the user and library-rules.c say of the rest
   depth.c      finds the deepest path from every function
   entries.c    finds where stacks begin

   The machine code decides, because only it shows what the linker, the assembler and other
   compilers did. Whatever cannot be followed is an obstacle, and leaves no bound. */
#ifndef MEMPROF_BOUND_PROGRAM_H
#define MEMPROF_BOUND_PROGRAM_H

#include "bound/decode/instruction.h"
#include "bound/facts.h"
#include "bound/rules.h"

#define NO_BOUND INT64_C(-1)
/* More than any memory, and far from overflow. */
#define GREATEST_BOUND (INT64_C(1) << 60)

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_PROCESSOR,   /* there is no decoder for it */
    OBSTACLE_INSTRUCTION, /* that is not understood */
    OBSTACLE_ALLOCA,
    OBSTACLE_GROWTH, /* in a loop */
    OBSTACLE_SWITCH, /* to another stack */
    OBSTACLE_IMPORT,
    OBSTACLE_OUTSIDE, /* code that is not in the file */
    OBSTACLE_POINTER, /* that may lead anywhere */
    OBSTACLE_RETYPED, /* a pointer that may have come back from a void * as another type */
    OBSTACLE_RECURSION
};

struct call {
    struct routine *callee;
    int64_t offset; /* how much of the caller's frame lies above the callee's */
    uint64_t site;
    uint8_t unknown_arguments; /* a bit for each of the first that may be any function */
};

/* A path's share of one function. */
struct bound_frame {
    struct routine *routine;
    int64_t bytes; /* each time */
    uint64_t times;
    uint64_t site;   /* of its call to the next; 0 in the last */
    bool is_retyped; /* that call needs a pointer to have come back as another type */
};

/* A node of the graph: some code, or a choice among other nodes. */
struct routine {
    const char *symbol; /* or a stand-in for one */
    uint64_t address;
    const struct image_function *function; /* or null */
    const struct function_facts *facts;    /* or null */
    unsigned number;                       /* its place among the routines */
    bool is_choice;
    bool is_retyped; /* a choice of what a pointer reaches only if it came back as another type */
    struct routine *resolver; /* that makes the choice when the program is loaded, or null */
    bool is_stub;             /* the linker's: it only passes calls on */

    /* From its code. */
    enum { UNWALKED, WALKING, WALKED } progress;
    int64_t frame; /* with the return address, where a call pushes one */
    GArray *calls;
    struct call pointer_call; /* the deepest through a register, without a callee */
    unsigned pointer_calls;   /* whose target was not found */
    unsigned transfers;       /* to places that are not known, switches included */
    GPtrArray *taken;         /* the routines whose address it forms */
    bool returns, ends_interrupt, calls_outside;
    bool may_unmask;          /* interrupts */
    bool may_miss_calls;      /* through a register, to functions whose address it forms */
    uint8_t pops;             /* the bytes of its arguments that it takes off the stack */
    bool is_millicode;        /* it is called with another link register than the usual */
    int64_t growth;           /* of the stack after it has returned, as with millicode */
    int64_t task_stack_bytes; /* what it saves on the stack of a task that it interrupts */
    enum obstacle obstacle;
    uint64_t obstacle_address;

    /* From the whole graph. */
    bool is_taken, is_taken_in_source, is_constructor;
    bool is_taken_by_library; /* and it has no facts */
    bool is_runtime;          /* memprof's own, in a firmware with probes */
    bool is_named_by_library; /* its address is in code or data that has none */
    bool may_be_installed;    /* in that table, while the program runs */
    unsigned vector_count;    /* in a Cortex-M's table */
    int64_t bound;
    struct depth_node *node;
    unsigned visit; /* for any search, with program_new_visit */
};

/* A function's address as an argument of a call. */
struct handover {
    struct routine *function, *receiver;
    unsigned argument; /* from 0 */
};

struct vector_table {
    uint64_t start, end;
    const char *name;
    bool is_read; /* by the program itself */
};

struct program {
    struct image *image;
    struct facts *facts;
    struct decoder *decoder; /* or null */
    const struct rules *rules;
    GPtrArray *routines;
    GHashTable *by_address, *by_label, *parts;
    GHashTable *library_variables; /* the addresses of those that code without facts names */
    GHashTable *literals; /* the addresses of those that code loads, where no symbol marks them */
    GArray *handovers, *vector_tables;
    struct routine *reset;      /* of a Cortex-M, or null */
    struct routine *any_target; /* of the pointers in code without facts */
    struct routine *library;    /* the functions whose address such code takes */
    bool is_cortex_m, is_for_linux, uses_fpu, has_exceptions;
    bool has_vectors_in_ram;    /* in a table whose name says so */
    bool library_finds_vectors; /* code without facts uses a Cortex-M's VTOR */
    unsigned walk_depth, visits;
    struct lines *lines;
    bool lines_opened;
};

/* ---- program.c ---- */

/* Takes IMAGE over, even if it fails. RULES must outlive it. Call program_find_depths next. */
struct program *program_new(struct image *image, const struct rules *rules, GError **error);
void program_free(struct program *program);
typedef struct program Program; /* for g_autoptr */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

struct routine *routine_at(struct program *program, uint64_t address);
/* One that has no code, made when LABEL is first asked for. */
struct routine *routine_labelled(struct program *program, const char *label, bool *is_new);
struct routine *routine_imported(struct program *program, const char *symbol);
/* What the resolver of an IFUNC chooses. */
struct routine *routine_resolved(struct program *program, uint64_t resolver);
/* For a name in a rule that the file lacks. */
struct routine *routine_missing(struct program *program, const char *name);
/* Past any stubs. */
struct routine *routine_behind(struct routine *routine);
void routine_add_call(struct routine *caller, struct call call);
unsigned program_new_visit(struct program *program);

/* The functions that a symbol, or a name as people read it, stands for. */
GPtrArray *routines_named(struct program *program, const char *name);
/* The latest rule of that kind that names ROUTINE, starting after PREVIOUS; or null. */
const struct rule *routine_rule(const struct program *program, const struct routine *routine,
                                enum rule_kind kind, const struct rule *previous);
/* GLOB is a part of RULE. */
bool routine_matches(const struct routine *routine, const struct rule *rule, const char *glob);
/* Of the instruction at ADDRESS. FILE is empty if there is no debugging information. */
void routine_find_line(struct program *program, const struct routine *routine, uint64_t address,
                       const char **file, uint32_t *line);

#define ROUTINE(array, index) ((struct routine *)g_ptr_array_index(array, index))
#define CALL(routine, index) (&g_array_index((routine)->calls, struct call, index))

/* ---- walk.c, vectors.c, pointers/targets.c ---- */

void walk_routine(struct program *program, struct routine *routine, unsigned link);
void walk_new_routines(struct program *program);
void find_vector_tables(struct program *program);
const struct vector_table *program_vector_table_at(const struct program *program, uint64_t address);
/* One of that name, which no code reads. NAME is a string of the facts. */
bool program_has_unread_vector_table(const struct program *program, const char *name);
/* For a variable that code stores a function's address in. Without a name, it is any memory. */
bool may_be_vector_table(const struct program *program, const char *variable);
void resolve_pointer_calls(struct program *program);

/* ---- depth.c ---- */

/* Sets every routine's bound. */
void program_find_depths(struct program *program);
/* The bound_frames of a routine that has a bound, outermost first. They add up to it. */
GArray *routine_deepest_path(struct routine *routine);
/* For OBSTACLE_RECURSION: the routines that lead from ROUTINE back to it. */
GPtrArray *routine_cycle(struct routine *routine);

#endif
