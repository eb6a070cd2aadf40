/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds how much each frame has grown through its probes. That depends on the registers that GCC
   gives out, here and in the callees, so only a compilation without probes can tell. The compiler
   therefore forks before it writes the first probe. This twin goes on without probes or output, and
   sends the size of each frame through a pipe. */
#include "passes.h"

#include "builder.h"

namespace
{

struct plain_frame {
    unsigned decl_uid;
    HOST_WIDE_INT bytes;
};

pid_t twin = -1; /* 0 in the twin itself */
int pipe_end;
std::map<unsigned, HOST_WIDE_INT> received;
std::set<unsigned> unsent; /* the functions that the twin has yet to measure */

/* The first call must come before any function is expanded, which drops its edges. */
bool is_recursive(tree decl)
{
    static const std::set<unsigned> recursive = [] {
        std::vector<cgraph_node *> order(static_cast<size_t>(symtab->cgraph_count));
        std::set<unsigned> found;
        ipa_reduced_postorder(order.data(), true, nullptr);
        cgraph_node *node = nullptr;
        FOR_EACH_DEFINED_FUNCTION(node)
        for (cgraph_edge *call = node->callees; call; call = call->next_callee)
            if (ipa_edge_within_scc(call))
                found.insert(DECL_UID(outermost(node)->decl));
        ipa_free_postorder_info();
        return found;
    }();
    return recursive.count(DECL_UID(decl));
}

/* The probes of x86-64 keep their values in the record, so its size is nearly all of the growth.
   The rest is worth a second compilation only where a recursion multiplies it. */
bool record_tells_growth()
{
#ifdef TARGET_RED_ZONE
    return TARGET_64BIT && !user_options.bare_metal;
#else
    return false;
#endif
}

bool needs_twin(tree decl)
{
    verdict decided = verdict_on(decl);
    return (!record_tells_growth() || is_recursive(decl)) && decided.probed &&
           decided.mode != MODE_HEAP;
}

/* The twin shares each open file and its position with the compiler, and after an error it goes on
   to write files such as that of -MD. So it gives up the open ones, and may open no more. Only LTO
   reads its input as it goes. */
void isolate_twin()
{
    enum { MOST_FILES = 1024 };
    const struct rlimit nothing = {0, 0};
    const int nowhere = open(HOST_BIT_BUCKET, O_RDWR);
    for (int file = 0; file < MOST_FILES; file++) {
        int flags = file == pipe_end ? -1 : fcntl(file, F_GETFL);
        if (flags >= 0 && !(in_lto_p && (flags & O_ACCMODE) == O_RDONLY) && dup2(nowhere, file) < 0)
            _exit(FATAL_EXIT_CODE);
    }
    signal(SIGXFSZ, SIG_IGN);
    if (setrlimit(in_lto_p ? RLIMIT_FSIZE : RLIMIT_NOFILE, &nothing) != 0 ||
        setrlimit(RLIMIT_CORE, &nothing) != 0)
        _exit(FATAL_EXIT_CODE);
    for (int i = TDI_none + 1; dump_file_info *dump = g->get_dumps()->get_dump_file_info(i); i++)
        dump->pstate = dump->alt_state = 0;
    flag_dump_final_insns = nullptr;
    inhibit_all_warnings();
}

/* At exit, because GCC calls no hook after a fatal error. */
void end_twin()
{
    if (kill(twin, SIGKILL) == 0)
        waitpid(twin, nullptr, 0);
}

void fork_twin()
{
    int ends[2];
    if (pipe(ends) != 0 || (twin = fork()) < 0)
        fatal_error(UNKNOWN_LOCATION, "memprof cannot start a process: %m");
    pipe_end = ends[twin == 0];
    close(ends[twin != 0]);
    if (twin > 0) {
        atexit(end_twin);
        return;
    }
    isolate_twin();
    cgraph_node *node = nullptr;
    FOR_EACH_FUNCTION(node)
    if (node->process && needs_twin(node->decl))
        unsent.insert(DECL_UID(node->decl));
}

/* Brackets were placed before inlining. Debug statements change no code, and take time. */
unsigned remove_needless_statements(function *fun)
{
    basic_block block = nullptr;
    FOR_EACH_BB_FN(block, fun)
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at);) {
        if (is_gimple_debug(gsi_stmt(at)))
            gsi_remove(&at, true);
        else
            gsi_next(&at);
    }
    unsigned todo = 0;
    for (gimple *statement : statements_of(fun))
        if (bracket_kind_of(statement) != BRACKET_NONE) {
            remove_statement(statement);
            todo = TODO_remove_unused_locals;
        }
    return todo;
}

HOST_WIDE_INT frame_bytes()
{
    return bytes_above_stack_pointer(ARG_POINTER_REGNUM);
}

} // namespace

HOST_WIDE_INT bytes_above_stack_pointer(int eliminable_register)
{
    poly_int64 bytes = 0;
    INITIAL_ELIMINATION_OFFSET(eliminable_register, STACK_POINTER_REGNUM, bytes);
    return constant_lower_bound(bytes);
}

bool is_twin()
{
    return twin == 0;
}

unsigned part_from_twin(function *fun)
{
    if (twin < 0 && !seen_error() && needs_twin(fun->decl))
        fork_twin();
    if (!is_twin())
        return 0;
    if (!record_tells_growth() || needs_twin(fun->decl))
        return remove_needless_statements(fun);
    TREE_ASM_WRITTEN(fun->decl) = 1;
    return TODO_discard_function;
}

unsigned compare_frames(function *fun)
{
    if (!is_twin()) {
        HOST_WIDE_INT growth =
            verdict_on(fun->decl).bare_metal ? measured_frame_growth(fun->decl) : 0;
        if (growth > 0)
            site_table_flag_function(static_cast<unsigned>(growth)
                                     << MEMPROF_FUNCTION_GROWTH_SHIFT);
        return 0;
    }
    /* This has GCC skip its tracking of variables, which is slow and changes no code. */
    if (flag_var_tracking_assignments)
        flag_var_tracking_assignments = -1;
    if (needs_twin(fun->decl)) {
        const plain_frame frame = {DECL_UID(fun->decl), frame_bytes()};
        if (write(pipe_end, &frame, sizeof frame) < 0)
            _exit(FATAL_EXIT_CODE);
        unsent.erase(frame.decl_uid);
    }
    if (unsent.empty())
        _exit(SUCCESS_EXIT_CODE);
    return 0;
}

HOST_WIDE_INT measured_frame_growth(tree decl)
{
    if (twin < 0 || !needs_twin(decl))
        return -1;
    for (plain_frame frame = {}; !received.count(DECL_UID(decl));) {
        if (read(pipe_end, &frame, sizeof frame) != sizeof frame)
            return -1;
        received[frame.decl_uid] = frame.bytes;
    }
    return std::max<HOST_WIDE_INT>(frame_bytes() - received[DECL_UID(decl)], 0);
}
