/* SPDX-License-Identifier: GPL-3.0-or-later */
/* GCC's headers in an order that works, and all that differs between GCC 9 and 16. */
#ifndef MEMPROF_PLUGIN_GCC_HEADERS_H
#define MEMPROF_PLUGIN_GCC_HEADERS_H

/* GCC poisons names that the standard headers use, so it must include them itself. Before GCC 12
   it cannot be asked for <memory>. */
#include <memory>
#define INCLUDE_ALGORITHM
#define INCLUDE_MAP
#define INCLUDE_MEMORY
#define INCLUDE_SET
#define INCLUDE_STRING
#define INCLUDE_VECTOR

// clang-format off
#include <gcc-plugin.h>
#include <plugin-version.h>
#include <backend.h>
#include <target.h>
#include <rtl.h>
#include <tree.h>
#include <gimple.h>
#include <cfghooks.h>
#include <tree-pass.h>
#include <memmodel.h>
#include <tm_p.h>
#include <ssa.h>
#include <emit-rtl.h>
#include <cgraph.h>
#include <c-family/c-common.h>
#include <diagnostic.h>
#include <attribs.h>
#include <alias.h>
#include <builtins.h>
#include <c-family/c-pragma.h>
#include <calls.h>
#include <cfganal.h>
#include <cfgbuild.h>
#include <cfgloop.h>
#include <cfgrtl.h>
#include <context.h>
#include <df.h>
#include <dojump.h>
#include <explow.h>
#include <expr.h>
#include <file-prefix-map.h>
#include <fold-const.h>
#include <gimple-iterator.h>
#include <gimple-walk.h>
#include <gimplify.h>
#include <gimplify-me.h>
#include <ipa-utils.h>
#include <langhooks.h>
#include <opts.h>
#include <output.h>
#include <predict.h>
#include <rtl-iter.h>
#include <sreal.h>
#include <stor-layout.h>
#include <toplev.h>
#include <tree-cfg.h>
#include <tree-into-ssa.h>
#include <varasm.h>
#if GCCPLUGIN_VERSION_MAJOR >= 10
#include <regs.h>
#include <function-abi.h>
#endif
// clang-format on

#if GCCPLUGIN_VERSION_MAJOR >= 14
template <size_t size>
void register_attribute_namespace(const char *name, attribute_spec (&specs)[size])
{
    static const scoped_attribute_specs scope = {name, {specs, size - 1}};
    register_scoped_attributes(scope);
}
#else
inline void register_attribute_namespace(const char *name, const attribute_spec *specs)
{
    register_scoped_attributes(specs, name);
}
#endif

inline void inhibit_all_warnings()
{
#if GCCPLUGIN_VERSION_MAJOR >= 14
    global_dc->m_inhibit_warnings = true;
#else
    global_dc->dc_inhibit_warnings = true;
#endif
}

#if GCCPLUGIN_VERSION_MAJOR < 10
#define DECL_IS_OPERATOR_NEW_P DECL_IS_OPERATOR_NEW
#endif

#if GCCPLUGIN_VERSION_MAJOR < 11
/* A template gives way to GCC's own function, where that takes a const call. */
template <typename = void> bool gimple_call_tail_p(const gcall *call)
{
    return gimple_call_tail_p(const_cast<gcall *>(call));
}
#endif

inline cgraph_node *inlined_into(const cgraph_node *node)
{
#if GCCPLUGIN_VERSION_MAJOR >= 10
    return node->inlined_to;
#else
    return node->global.inlined_to;
#endif
}

/* The function that NODE's code is in. */
inline cgraph_node *outermost(cgraph_node *node)
{
    return inlined_into(node) ? inlined_into(node) : node;
}

/* From GCC 10, a new and its delete are dropped together if the operators are replaceable. */
inline void forbid_dropping_calls(tree operator_decl)
{
#if GCCPLUGIN_VERSION_MAJOR >= 10
    DECL_IS_REPLACEABLE_OPERATOR(operator_decl) = 0;
#else
    (void)operator_decl;
#endif
}

/* From mkdeps.h, which GCC does not install. GCC 10 renamed the type. */
extern void deps_add_dep(decltype(cpp_get_deps(nullptr)), const char *) __attribute__((weak));

inline bool is_call_clobbered(unsigned hard_register)
{
#if GCCPLUGIN_VERSION_MAJOR >= 10
    return default_function_abi.clobbers_full_reg_p(hard_register);
#else
    return call_used_regs[hard_register];
#endif
}

inline void forbid_return_warning(tree function_decl)
{
#if GCCPLUGIN_VERSION_MAJOR >= 12
    suppress_warning(function_decl, OPT_Wreturn_type);
#else
    TREE_NO_WARNING(function_decl) = 1;
#endif
}

inline bool has_profile_info_section()
{
#if GCCPLUGIN_VERSION_MAJOR >= 12
    return profile_info_section != nullptr;
#else
    return false;
#endif
}

#endif
