/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Brackets allocators with allocator_begin and allocator_end. This runs before inlining, which
   would dissolve a static allocator or clone it without its arguments. Bracketing the body also
   catches calls through pointers. Direct calls to a declared allocator whose body is elsewhere
   are bracketed too, for prebuilt libraries; the runtime counts nested brackets once. */
#include "firmware.h"

#include "builder.h"

#include <memprof/allocators.h>
#include <memprof/compact.h>
#include <memprof/room.h>

namespace
{

const char allocator_attribute[] = "memprof allocator";
/* The names of the memory lent to the runtime tell later passes which bracket is which. That of
   a call's goes on with the callee's symbol. */
const char body_record_name[] = "memprof_body";
const char call_record_name[] = "memprof_call ";

struct declaration {
    allocator operands;
    const char *origin; /* null for the system's allocators */
};

bool find_declaration(tree decl, declaration *found)
{
    found->origin = "its attributes";
    if (allocator_from_attributes(decl, &found->operands))
        return true;
    const allocator_rule *rule =
        user_options.allocators ? find_allocator_rule(symbol_of(decl)) : nullptr;
    if (rule)
        *found = {rule->allocator, rule->origin};
    return rule;
}

tree find_member(tree record, const std::string &name)
{
    if (!RECORD_OR_UNION_TYPE_P(TREE_TYPE(record)))
        return NULL_TREE;
    for (tree field = TYPE_FIELDS(TREE_TYPE(record)); field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL && DECL_NAME(field) &&
            name == IDENTIFIER_POINTER(DECL_NAME(field)))
            return build3(COMPONENT_REF, TREE_TYPE(field), record, field, NULL_TREE);
    return NULL_TREE;
}

tree pointed_to(tree pointer)
{
    bool valid = pointer && POINTER_TYPE_P(TREE_TYPE(pointer)) &&
                 COMPLETE_TYPE_P(TREE_TYPE(TREE_TYPE(pointer)));
    return valid ? build_simple_mem_ref(pointer) : NULL_TREE;
}

bool is_word(tree type)
{
    return POINTER_TYPE_P(type) || INTEGRAL_TYPE_P(type);
}

/* The statements around one body or call. */
class bracket
{
  public:
    bracket(const declaration &declared, std::vector<tree> arguments, location_t place)
        : declared(declared), arguments(std::move(arguments)), place(place)
    {
    }

    /* False, after an error if the user declared it, when the function does not fit. */
    bool prepare(tree decl, const char *record_name)
    {
        /* The body may change its parameters. */
        for (tree &argument : arguments)
            if (is_word(TREE_TYPE(argument)))
                argument = hold(&opening, TYPE_MAIN_VARIANT(TREE_TYPE(argument)), argument);

        const allocator &operands = declared.operands;
        tree block = operand(operands.block, "block or arena");
        tree first_arena = operand(operands.first_arena, "arena");
        tree size = operand(operands.size, "size");
        tree count = operand(operands.count, "size");
        stored_result = operand(operands.result, "result");
        tree returned = TREE_TYPE(TREE_TYPE(decl));
        if (makes_block(&operands) && !operands.result.given && !is_word(returned))
            misfit = "return value";
        if (misfit) {
            if (declared.origin)
                error_at(DECL_SOURCE_LOCATION(decl),
                         "memprof: %qD does not have the %s that %s declared", decl, misfit,
                         declared.origin);
            return false;
        }

        tree word = pointer_sized_int_node;
        size = fold_convert(word, size);
        if (operands.count.given)
            size = fold_build2(MULT_EXPR, word, size, fold_convert(word, count));
        record = create_tmp_var(build_array_type_nelts(word, user_options.bare_metal
                                                                 ? MEMPROF_COMPACT_CALL_WORDS
                                                                 : MEMPROF_ALLOCATOR_CALL_WORDS));
        DECL_NAME(record) = get_identifier(record_name);
        DECL_NAMELESS(record) = 0;
        TREE_ADDRESSABLE(record) = 1;
        tree heap = operands.heap ? heap_name_for_runtime(operands.heap) : null_pointer_node;
        block = hold(&opening, ptr_type_node, block);
        size = hold(&opening, word, size);
        /* To the runtime, an empty range would mean a whole arena. A free of null means nothing. */
        tree operation = build_int_cst(integer_type_node, operands.operation);
        if (operands.operation == MEMPROF_OP_FREE_ALL && operands.size.given) {
            tree any = fold_build2(NE_EXPR, boolean_type_node, size, build_zero_cst(word));
            operation = hold(&opening, integer_type_node,
                             fold_build3(COND_EXPR, integer_type_node, any, operation,
                                         build_int_cst(integer_type_node, MEMPROF_OP_FREE)));
            block = hold(&opening, ptr_type_node,
                         fold_build3(COND_EXPR, ptr_type_node, any, block, null_pointer_node));
        }
        if (operands.first_arena.given) {
            tree is_new = fold_build2(EQ_EXPR, boolean_type_node, block, null_pointer_node);
            operation =
                hold(&opening, integer_type_node,
                     fold_build3(COND_EXPR, integer_type_node, is_new,
                                 build_int_cst(integer_type_node, MEMPROF_OP_ALLOCATE), operation));
            block = hold(&opening, ptr_type_node,
                         fold_build3(COND_EXPR, ptr_type_node, is_new,
                                     hold(&opening, ptr_type_node, first_arena), block));
        }
        add(&opening,
            gimple_build_call(runtime_function(RUNTIME_ALLOCATOR_BEGIN), 5,
                              build_fold_addr_expr(record), heap, operation, block, size));
        result = hold(&opening, ptr_type_node, null_pointer_node);
        return true;
    }

    /* Notes the new block, given the value that the allocator returns, or null. */
    gimple_seq note_result(tree returned)
    {
        gimple_seq sequence = nullptr;
        const allocator &operands = declared.operands;
        if (returned && !is_word(TREE_TYPE(returned)))
            returned = NULL_TREE;
        tree block = operands.result.given ? stored_result : returned;
        if (!makes_block(&operands) || !block)
            return sequence;
        tree done = NULL_TREE;
        if (operands.result.given && returned) {
            tree type = TYPE_MAIN_VARIANT(TREE_TYPE(returned));
            tree succeeded = create_artificial_label(place);
            done = create_artificial_label(place);
            tree success = TREE_CODE(type) == BOOLEAN_TYPE ? build_one_cst(type)
                                                           : build_int_cstu(type, operands.success);
            add(&sequence, gimple_build_cond(EQ_EXPR, hold(&sequence, type, returned), success,
                                             succeeded, done));
            add(&sequence, gimple_build_label(succeeded));
        }
        add(&sequence, gimple_build_assign(result, hold(&sequence, ptr_type_node, block)));
        if (done)
            add(&sequence, gimple_build_label(done));
        return sequence;
    }

    gimple_seq around(gimple_seq body)
    {
        gimple_seq closing = nullptr;
        add(&closing, gimple_build_call(runtime_function(RUNTIME_ALLOCATOR_END), 2,
                                        build_fold_addr_expr(record), result));
        tree clobber = build_constructor(TREE_TYPE(record), nullptr);
        TREE_THIS_VOLATILE(clobber) = 1;
        add(&closing, gimple_build_assign(record, clobber));
        add(&opening, gimple_build_try(body, closing, GIMPLE_TRY_FINALLY));
        return opening;
    }

  private:
    void add(gimple_seq *sequence, gimple *statement) const
    {
        add_statement(sequence, statement, place);
    }

    tree hold(gimple_seq *sequence, tree type, tree value) const
    {
        return hold_value(sequence, type, value, place);
    }

    tree operand(const allocator_operand &wanted, const char *role)
    {
        if (!wanted.argument)
            return build_int_cstu(pointer_sized_int_node, wanted.constant);
        tree value = value_of_operand(wanted, arguments);
        bool is_size = strcmp(role, "size") == 0;
        if (!value || !(is_size ? INTEGRAL_TYPE_P(TREE_TYPE(value)) : is_word(TREE_TYPE(value))))
            misfit = role;
        return value;
    }

    declaration declared;
    std::vector<tree> arguments;
    location_t place;
    const char *misfit = nullptr;
    gimple_seq opening = nullptr;
    tree record = NULL_TREE, result = NULL_TREE, stored_result = NULL_TREE;
};

tree note_return(gimple_stmt_iterator *at, bool *, walk_stmt_info *info)
{
    if (const greturn *exit = dyn_cast<greturn *>(gsi_stmt(*at)))
        gsi_insert_seq_before(
            at, static_cast<bracket *>(info->info)->note_result(gimple_return_retval(exit)),
            GSI_SAME_STMT);
    return NULL_TREE;
}

/* Tells the runtime that the malloc it could not intercept reports to it all the same. */
void define_own_malloc_symbol()
{
    tree symbol = declare_variable(MEMPROF_ABI_NAME(own_malloc), char_type_node);
    TREE_STATIC(symbol) = TREE_PUBLIC(symbol) = TREE_READONLY(symbol) = 1;
    DECL_PRESERVE_P(symbol) = DECL_WEAK(symbol) = DECL_VISIBILITY_SPECIFIED(symbol) = 1;
    DECL_VISIBILITY(symbol) = VISIBILITY_DEFAULT;
    DECL_INITIAL(symbol) = build_one_cst(char_type_node);
    add_attribute(symbol, "externally_visible", NULL_TREE);
    varpool_node::finalize_decl(symbol);
}

bool is_well_known_allocator(const char *name)
{
    for (const memprof_allocator_family &family : memprof_allocator_families) {
        if (family.is_standard || strncmp(name, family.prefix, strlen(family.prefix)) != 0)
            continue;
        for (auto *entry = memprof_first_allocator(&family); entry->name[0]; entry++)
            if (strcmp(name + strlen(family.prefix), entry->name) == 0)
                return true;
    }
    return false;
}

/* As the files of runtime/firmware/wrap are named. */
bool is_wrapped_in_firmware(const char *name)
{
    for (const char *wrapped :
         {"_calloc_r", "_exit", "_free_r", "_malloc_r", "_memalign_r", "_realloc_r",
          "aligned_alloc", "calloc", "free", "malloc", "memalign", "posix_memalign", "realloc"})
        if (strcmp(name, wrapped) == 0)
            return true;
    return false;
}

/* 'memprof cc' has the linker wrap these, so LTO must leave their calls and their names. */
void keep_for_the_linker(tree decl)
{
    if (!flag_lto || !TREE_PUBLIC(decl) || DECL_EXTERNAL(decl) || DECL_DECLARED_INLINE_P(decl) ||
        !(user_options.bare_metal ? is_wrapped_in_firmware
                                  : is_well_known_allocator)(symbol_of(decl)))
        return;
    for (const char *attribute : {"noipa", "noinline", "noclone", "no_icf", "externally_visible"})
        add_attribute(decl, attribute, NULL_TREE);
    DECL_UNINLINABLE(decl) = 1;
}

void bracket_body(tree decl, gbind *body)
{
    declaration declared = {};
    if (!find_declaration(decl, &declared)) {
        declared.origin = nullptr;
        if (!TREE_PUBLIC(decl) || !find_system_allocator(symbol_of(decl), &declared.operands))
            return;
    }
    bracket probes(declared, parameters_of(decl), DECL_SOURCE_LOCATION(decl));
    if (lookup_attribute("naked", DECL_ATTRIBUTES(decl)) || !probes.prepare(decl, body_record_name))
        return;
    walk_body(body, note_return, &probes);
    gimple_seq statements = gimple_bind_body(body);
    gimple_seq_add_seq(&statements, probes.note_result(NULL_TREE)); /* for falling off the end */
    forbid_return_warning(decl); /* without optimisation, GCC then believes that it can */
    gimple_bind_set_body(body, probes.around(statements));

    add_attribute(decl, allocator_attribute, NULL_TREE);
    /* Without the bracket, it would have been inlined before its calls could be dropped. */
    if (!lookup_attribute("noinline", DECL_ATTRIBUTES(decl)))
        forbid_dropping_calls(decl);
    if (!declared.origin && strcmp(symbol_of(decl), "malloc") == 0 && !DECL_EXTERNAL(decl))
        define_own_malloc_symbol();
}

tree bracket_call(gimple_stmt_iterator *at, bool *handled, walk_stmt_info *)
{
    gcall *call = dyn_cast<gcall *>(gsi_stmt(*at));
    tree callee = call ? gimple_call_fndecl(call) : NULL_TREE;
    declaration declared = {};
    if (!callee || (DECL_INITIAL(callee) && !DECL_EXTERNAL(callee)) ||
        gimple_call_must_tail_p(call) || !find_declaration(callee, &declared))
        return NULL_TREE;
    std::vector<tree> arguments;
    for (unsigned i = 0; i < gimple_call_num_args(call); i++)
        arguments.push_back(gimple_call_arg(call, i));
    /* GIMPLE has dropped pointer casts, and members are looked up by type. */
    tree types = TYPE_ARG_TYPES(TREE_TYPE(callee));
    for (size_t i = 0; types && i < arguments.size(); i++, types = TREE_CHAIN(types))
        if (POINTER_TYPE_P(TREE_VALUE(types)) && POINTER_TYPE_P(TREE_TYPE(arguments[i])))
            arguments[i] = build1(NOP_EXPR, TREE_VALUE(types), arguments[i]);
    bracket probes(declared, arguments, gimple_location(call));
    if (!probes.prepare(callee, (std::string(call_record_name) + symbol_of(callee)).c_str()))
        return NULL_TREE;

    /* The value leaves the try block in a variable: an SSA name may not, this early. */
    gcall *inner = as_a<gcall *>(gimple_copy(call));
    tree target = gimple_call_lhs(call);
    tree type = gimple_call_return_type(call);
    tree returned = is_word(type) ? create_tmp_reg(TYPE_MAIN_VARIANT(type)) : NULL_TREE;
    if (returned)
        gimple_call_set_lhs(inner, returned);
    gimple_seq body = gimple_seq_alloc_with_stmt(inner);
    gimple_seq_add_seq(&body, probes.note_result(returned));
    gsi_insert_seq_before(at, probes.around(body), GSI_SAME_STMT);
    gimple *rest = returned && target ? gimple_build_assign(target, returned) : gimple_build_nop();
    gimple_set_location(rest, gimple_location(call));
    gsi_set_stmt(at, rest);
    *handled = true;
    return NULL_TREE;
}

const char *record_name_of(const gimple *begin)
{
    tree address = gimple_call_arg(begin, 0);
    tree record = TREE_CODE(address) == ADDR_EXPR ? TREE_OPERAND(address, 0) : NULL_TREE;
    return record && DECL_P(record) && DECL_NAME(record) ? IDENTIFIER_POINTER(DECL_NAME(record))
                                                         : "";
}

} // namespace

tree value_of_operand(const allocator_operand &wanted, const std::vector<tree> &arguments)
{
    return value_of_operand_at(wanted, wanted.argument && wanted.argument <= arguments.size()
                                           ? arguments[wanted.argument - 1]
                                           : NULL_TREE);
}

tree value_of_operand_at(const allocator_operand &wanted, tree base)
{
    tree value = wanted.members ? pointed_to(base) : base;
    for (const char *name = wanted.members; value && name && *name;) {
        size_t length = strcspn(name, ".-");
        value = find_member(value, std::string(name, length));
        name += length;
        if (has_prefix(name, "->"))
            value = pointed_to(value);
        name += has_prefix(name, "->") ? 2 : *name == '.';
    }
    if (wanted.dereferenced)
        value = pointed_to(value);
    return value;
}

/* Linux keeps all the regions of an allocator in one heap. */
tree heap_name_for_runtime(const char *heap)
{
    std::string name = heap, suffix = MEMPROF_REGIONS_SUFFIX;
    if (name.size() > suffix.size() && name.substr(name.size() - suffix.size()) == suffix) {
        static bool has_asked;
        if (!user_options.bare_metal)
            name.resize(name.size() - suffix.size());
        else if (!has_asked)
            ask_link_for("memprof_with_regions");
        has_asked = true;
    }
    return build_string_literal(static_cast<unsigned>(name.size() + 1), name.c_str());
}

unsigned bracket_allocators(function *fun)
{
    gbind *body = safe_dyn_cast<gbind *>(gimple_seq_first_stmt(gimple_body(fun->decl)));
    if (!body)
        return 0;
    check_allocator_attributes(fun->decl);
    walk_body(body, bracket_call, nullptr);
    add_free_bytes_probe(fun->decl, body);
    bracket_body(fun->decl, body);
    add_failure_hooks(fun->decl, body,
                      lookup_attribute(allocator_attribute, DECL_ATTRIBUTES(fun->decl)));
    add_task_hooks(fun->decl, body);
    keep_for_the_linker(fun->decl);
    return 0;
}

bracket_kind bracket_kind_of(const gimple *statement)
{
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    if (!callee || !DECL_NAME(callee))
        return BRACKET_NONE;
    if (id_equal(DECL_NAME(callee), MEMPROF_ABI_NAME(allocator_end)))
        return BRACKET_END;
    if (!id_equal(DECL_NAME(callee), MEMPROF_ABI_NAME(allocator_begin)))
        return BRACKET_NONE;
    return strcmp(record_name_of(statement), body_record_name) == 0 ? BRACKET_BEGIN_BODY
                                                                    : BRACKET_BEGIN_CALL;
}

const char *bracketed_callee(const gimple *begin)
{
    const char *name = record_name_of(begin);
    return has_prefix(name, call_record_name) ? name + strlen(call_record_name) : nullptr;
}

bool is_allocator(tree decl)
{
    allocator unused = {};
    return lookup_attribute(allocator_attribute, DECL_ATTRIBUTES(decl)) ||
           find_system_allocator(symbol_of(decl), &unused);
}
