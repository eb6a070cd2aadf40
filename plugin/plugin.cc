/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The plugin's entry point: checks the compiler, reads the options and hooks the parts in. */
#include "passes.h"

#include "facts/facts.h"
#include "probe-writer.h"

int plugin_is_GPL_compatible;

namespace
{

const char *plugin_name;
tree kept_trees;

class function_pass : public opt_pass
{
  public:
    function_pass(const pass_data &data, unsigned (*body)(function *), bool runs_in_twin)
        : opt_pass(data, g), body(body), runs_in_twin(runs_in_twin)
    {
    }
    bool gate(function *) override
    {
        return runs_in_twin || !is_twin();
    }
    unsigned execute(function *fun) override
    {
        return body(fun);
    }

  private:
    unsigned (*body)(function *);
    bool runs_in_twin;
};

/* Empty for a native compiler that was configured without --target. */
std::string configured_target(const plugin_gcc_version &version)
{
    static const char option[] = " --target=";
    const char *target = strstr(version.configuration_arguments, option);
    if (!target)
        return "";
    target += strlen(option);
    return " for " + std::string(target, strcspn(target, " "));
}

/* plugin_default_version_check compares install prefixes too, and so refuses compilers that were
   moved. No GCC function is called here: in the wrong compiler, none can be trusted. */
bool fits_compiler(const plugin_gcc_version &running)
{
    auto identity = [](const plugin_gcc_version &version) {
        return std::string(version.basever) + " (" + version.datestamp + ")" +
               configured_target(version);
    };
    if (identity(running) == identity(gcc_version))
        return true;
    fprintf(stderr,
            "memprof: this plugin was built for GCC %s, but the compiler is GCC %s\n"
            "memprof: put 'memprof cc' before the compiler, and it builds the right one\n",
            identity(gcc_version).c_str(), identity(running).c_str());
    return false;
}

/* Other front ends load the plugin too. What they compile gets no verdict, so LTO leaves it alone.
 */
bool is_probed_language()
{
    return lang_GNU_C() || lang_GNU_CXX() || lang_GNU_OBJC() ||
           strcmp(lang_hooks.name, "GNU GIMPLE") == 0;
}

bool read_options(const plugin_name_args &info)
{
#ifndef OPTION_GLIBC /* every Linux target defines it, whatever its C library */
    user_options.bare_metal = true;
#endif
    bool valid = true;
    for (int i = 0; i < info.argc; i++) {
        const plugin_argument &argument = info.argv[i];
        const char *problem = parse_option(argument.key, argument.value);
        if (!problem)
            continue;
        std::string typed = std::string("-fplugin-arg-") + info.base_name + "-" + argument.key;
        if (argument.value)
            typed += std::string("=") + argument.value;
        error("%qs: %s", typed.c_str(), problem);
        valid = false;
    }
    return valid;
}

/* Debug information lists GCC's options, and this one holds a path of the machine that builds. */
void hide_own_path(const plugin_name_args &info)
{
    for (unsigned i = 0; i < save_decoded_options_count; i++) {
        cl_decoded_option &option = save_decoded_options[i];
        if (option.opt_index == OPT_fplugin_ && strcmp(option.arg, info.full_name) == 0)
            option.orig_option_with_args_text = "-fplugin=memprof.so";
    }
}

void add_passes()
{
    /* Before omplower, the body is still whole and try/finally is still available. */
    add_pass({GIMPLE_PASS, "memprof_allocators", OPTGROUP_NONE, TV_PLUGIN_RUN, PROP_gimple_any, 0,
              0, 0, 0},
             bracket_allocators, PASS_POS_INSERT_BEFORE, "omplower");
    add_pass({GIMPLE_PASS, "*memprof_twin", OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0},
             part_from_twin, PASS_POS_INSERT_BEFORE, "ehdisp", true);
    /* The last GIMPLE pass that runs at every level. */
    add_pass({GIMPLE_PASS, "memprof", OPTGROUP_NONE, TV_PLUGIN_RUN, PROP_cfg | PROP_ssa, 0, 0,
              TODO_cleanup_cfg, 0},
             probe_function, PASS_POS_INSERT_BEFORE, "optimized");
    add_pass({RTL_PASS, "*memprof_builtins", OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0},
             flag_expanded_builtins, PASS_POS_INSERT_AFTER, "vregs");
    add_pass({RTL_PASS, "*memprof_tails", OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0},
             drop_failed_tail_probes, PASS_POS_INSERT_AFTER, "vregs");
    add_pass({RTL_PASS, "*memprof_libcalls", OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0},
             probe_libcalls, PASS_POS_INSERT_BEFORE, "split1");
    add_pass({RTL_PASS, "*memprof_descriptors", OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0},
             finish_descriptors, PASS_POS_INSERT_BEFORE, "pro_and_epilogue");
    add_pass({RTL_PASS, "*memprof_growth", OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0},
             compare_frames, PASS_POS_INSERT_BEFORE, "pro_and_epilogue", true);
    /* No later pass copies or drops a call. */
    add_pass({RTL_PASS, "*memprof_groups", OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0},
             count_call_groups, PASS_POS_INSERT_BEFORE, "*free_cfg");
}

} // namespace

void add_pass(const pass_data &data, unsigned (*execute)(function *), pass_positioning_ops where,
              const char *neighbour, bool runs_in_twin)
{
    register_pass_info info = {new function_pass(data, execute, runs_in_twin), neighbour, 1, where};
    register_callback(plugin_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &info);
}

tree keep_tree(tree node)
{
    kept_trees = tree_cons(NULL_TREE, node, kept_trees);
    return node;
}

int plugin_init(plugin_name_args *info, plugin_gcc_version *version)
{
    if (!fits_compiler(*version))
        return 1;
    if (!is_probed_language())
        return 0;
    if (!read_options(*info))
        return 1;
    plugin_name = info->base_name;
    hide_own_path(*info);

    gather_stack_facts(plugin_name);
    if (user_options.mode == MODE_STATIC)
        return 0;

    static ggc_root_tab roots[] = {
        {&kept_trees, 1, sizeof(tree), &gt_ggc_mx_tree_node, &gt_pch_nx_tree_node},
        LAST_GGC_ROOT_TAB};
    register_callback(plugin_name, PLUGIN_REGISTER_GGC_ROOTS, nullptr, roots);

    static const struct {
        plugin_event event;
        plugin_callback_func callback;
    } hooks[] = {
        {PLUGIN_ATTRIBUTES, register_attributes},
        {PLUGIN_PRAGMAS, register_pragmas},
        {PLUGIN_INCLUDE_FILE, start_preprocessing},
        {PLUGIN_START_UNIT, start_unit},
        {PLUGIN_PRE_GENERICIZE, note_allocated_types},
        {PLUGIN_FINISH_PARSE_FUNCTION, apply_pragma_region},
        {PLUGIN_ALL_IPA_PASSES_START, select_functions},
        {PLUGIN_ALL_IPA_PASSES_START, require_plugin_at_link},
        {PLUGIN_ALL_IPA_PASSES_START, ask_for_coverage},
        {PLUGIN_FINISH_UNIT, finish_unit},
    };
    for (const auto &hook : hooks)
        register_callback(plugin_name, hook.event, hook.callback, info);

    add_passes();
    keep_functions_apart();
    if (!user_options.bare_metal)
        x86_64_give_up_red_zone();
    return 0;
}
