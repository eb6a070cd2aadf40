/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Describes a probed function in the site table, and makes the descriptor that points to the entry.
 */
#include "passes.h"

namespace
{

struct builtin_site {
    unsigned index;
    location_t place;
};
/* Of the function that is on its way to RTL. */
std::vector<builtin_site> builtin_sites;

source_place place_of(location_t location)
{
    expanded_location place = expand_location(location);
    return {place.file ? remap_debug_filename(place.file) : nullptr,
            static_cast<unsigned>(place.line)};
}

bool is_same_place(location_t left, location_t right)
{
    expanded_location one = expand_location(left);
    expanded_location other = expand_location(right);
    return one.line == other.line && one.column == other.column && one.file && other.file &&
           strcmp(one.file, other.file) == 0;
}

/* Whether BLOCK is a split part that was inlined again: the call had no place of its own. */
bool is_inlined_part(tree block)
{
    tree inlined = block_ultimate_origin(block);
    return inlined && DECL_P(inlined) &&
           is_same_place(BLOCK_SOURCE_LOCATION(block), DECL_SOURCE_LOCATION(inlined));
}

/* Follows a call's result out through inlined wrappers. */
block_use trace_block(tree block, location_t place, bool calls_part)
{
    for (;;) {
        block = inlined_scope_around(block);
        tree function = block ? block_ultimate_origin(block) : current_function_decl;
        if (!function || !DECL_P(function))
            return {};
        block_use use = calls_part ? block_use{nullptr, true, true} : use_of_block(function, place);
        if (!use.is_passed || !block)
            return use;
        calls_part = is_inlined_part(block);
        place = BLOCK_SOURCE_LOCATION(block);
        block = BLOCK_SUPERCONTEXT(block);
    }
}

/* Turns GCC's nest of BLOCKs into the table's scopes. */
class scope_table
{
  public:
    struct position {
        unsigned scope;
        tree function;
        /* In a function that is left out, every statement stands for the call that led there. */
        location_t fixed_place;
    };

    explicit scope_table(tree decl) : outermost{0, decl, UNKNOWN_LOCATION}
    {
        site_table_add_scope(0, source_name(decl), place_of(DECL_SOURCE_LOCATION(decl)));
    }

    position find(tree block)
    {
        block = inlined_scope_around(block);
        if (!block)
            return outermost;
        if (const position *known = positions.get(block))
            return *known;
        position found = enter(find(BLOCK_SUPERCONTEXT(block)), block);
        positions.put(block, found);
        return found;
    }

    static location_t place_in(const position &where, location_t own)
    {
        if (where.fixed_place != UNKNOWN_LOCATION)
            return where.fixed_place;
        return LOCATION_LOCUS(own) > BUILTINS_LOCATION ? own : DECL_SOURCE_LOCATION(where.function);
    }

  private:
    static position enter(position outer, tree block)
    {
        tree inlined = block_ultimate_origin(block);
        location_t called_at = place_in(outer, BLOCK_SOURCE_LOCATION(block));
        if (!inlined || TREE_CODE(inlined) != FUNCTION_DECL || !verdict_on(inlined).probed ||
            lookup_attribute("artificial", DECL_ATTRIBUTES(inlined)))
            return {outer.scope, outer.function, called_at};
        if (source_name(inlined) == source_name(outer.function) && is_inlined_part(block))
            return outer;
        return {site_table_add_scope(outer.scope, source_name(inlined), place_of(called_at)),
                inlined, UNKNOWN_LOCATION};
    }

    position outermost;
    hash_map<tree, position> positions;
};

const char *callee_name(tree callee)
{
    if (!callee || (verdict_on(callee).known && !verdict_on(callee).probed))
        return nullptr;
    if (fndecl_built_in_p(callee, BUILT_IN_MEMCMP_EQ))
        return "memcmp";
    if (fndecl_built_in_p(callee, BUILT_IN_STRCMP_EQ))
        return "strcmp";
    return fndecl_built_in_p(callee, BUILT_IN_STRNCMP_EQ) ? "strncmp" : source_name(callee);
}

bool is_split_part(tree decl)
{
    const cgraph_node *node = decl ? cgraph_node::get(decl) : nullptr;
    return node && node->split_part;
}

/* A constructor or a throw has the same place in the source as the call that allocates for it. */
bool returns_block(const call_site &site)
{
    tree result = gimple_call_return_type(site.call);
    return bracket_kind_of(site.call) != BRACKET_NONE || is_split_part(site.callee) ||
           (POINTER_TYPE_P(result) && !(site.callee && DECL_CXX_CONSTRUCTOR_P(site.callee)));
}

/* Whether firmware could take the call for another on its line that has a type. */
bool may_end_typed_path(const call_site &site)
{
    tree callee = site.callee;
    if (!may_allocate(callee))
        return false;
    if (!callee || bracket_kind_of(site.call) != BRACKET_NONE || is_split_part(callee))
        return returns_block(site);
    if (verdict_on(callee).known && verdict_on(callee).probed)
        return returns_block(site) && VOID_TYPE_P(TREE_TYPE(gimple_call_return_type(site.call)));
    return returns_block(site) || (DECL_IN_SYSTEM_HEADER(callee) && !is_allocator(callee) &&
                                   !DECL_CXX_CONSTRUCTOR_P(callee));
}

/* From the function's name and the call's rank among its tail calls, so that few are alike. */
unsigned mark_for(tree decl, unsigned rank)
{
    unsigned mark = 0;
    for (hashval_t hash = htab_hash_string(source_name(decl)) + rank;
         popcount_hwi(mark) < MEMPROF_MARK_BITS_SET;) {
        hash = iterative_hash_object(hash, rank);
        mark |= 1U << hash % MEMPROF_MARK_BITS;
    }
    return mark;
}

/* A function that goes on in a part of its own is still there. */
bool needs_mark(const call_site &site)
{
    return site.is_tail &&
           !(is_split_part(site.callee) && !inlined_scope_around(gimple_block(site.call)));
}

/* The function's place is not enough: a system header's macro may define one for the user. */
bool is_system_code(tree function, location_t place)
{
    return expand_location(DECL_SOURCE_LOCATION(function)).sysp &&
           (LOCATION_LOCUS(place) <= BUILTINS_LOCATION || expand_location(place).sysp);
}

/* See MEMPROF_CALL_FORWARDERS_SHIFT. */
unsigned count_forwarders(tree block, location_t place, bool calls_part, scope_table &scopes)
{
    for (unsigned count = 0;;) {
        block = inlined_scope_around(block);
        tree function = block ? block_ultimate_origin(block) : current_function_decl;
        if (!function || !DECL_P(function) ||
            !(calls_part || is_system_code(function, place) ||
              use_of_block(function, place).is_forwarded))
            return count;
        if (!block)
            return count + 1;
        count += scopes.find(block).scope != scopes.find(BLOCK_SUPERCONTEXT(block)).scope;
        calls_part = is_inlined_part(block);
        place = BLOCK_SOURCE_LOCATION(block);
        block = BLOCK_SUPERCONTEXT(block);
    }
}

void describe_site(const call_site &site, scope_table &scopes)
{
    tree block = gimple_block(site.call);
    location_t place = gimple_location(site.call);
    tree callee = site.callee;
    /* The path of an inlined allocator's block ends where the allocator was called. */
    if (bracket_kind_of(site.call) == BRACKET_BEGIN_BODY) {
        tree allocator_scope = inlined_scope_around(block);
        callee = block_ultimate_origin(allocator_scope);
        place = BLOCK_SOURCE_LOCATION(allocator_scope);
        block = BLOCK_SUPERCONTEXT(allocator_scope);
    }
    unsigned flags = 0;
    if (!site.callee)
        flags |= MEMPROF_CALL_INDIRECT;
    if (site.counted && site.callee && is_counted_by_callers(site.callee))
        flags |= MEMPROF_CALL_ENTERS;
    if (site.is_tail)
        flags |= MEMPROF_CALL_TAIL;
    if (site.mark)
        flags |= site.mark << MEMPROF_CALL_MARK_SHIFT |
                 (is_entered_from_outside(current_function_decl) ? MEMPROF_CALL_RESTARTS_MARKS : 0);
    if (is_split_part(site.callee))
        flags |= MEMPROF_CALL_CONTINUES;
    block_use use =
        returns_block(site) ? trace_block(block, place, is_split_part(site.callee)) : block_use{};
    if (use.is_passed)
        flags |= MEMPROF_CALL_PASSES_BLOCK;
    unsigned forwarders = count_forwarders(block, place, is_split_part(site.callee), scopes);
    flags |= std::min<unsigned>(forwarders + 1, MEMPROF_CALL_FORWARDERS_MASK)
             << MEMPROF_CALL_FORWARDERS_SHIFT;
    const char *name = bracket_kind_of(site.call) == BRACKET_BEGIN_CALL
                           ? bracketed_callee(site.call)
                           : callee_name(callee);
    scope_table::position where = scopes.find(block);
    unsigned index =
        site_table_add_site(site.counter, flags, where.scope,
                            place_of(scope_table::place_in(where, place)), name, use.type);
    if (site.callee && fndecl_built_in_p(site.callee) &&
        LOCATION_LOCUS(gimple_location(site.call)) != UNKNOWN_LOCATION)
        builtin_sites.push_back({index, gimple_location(site.call)});
}

void begin_entry(tree decl, probe_mode mode)
{
    unsigned flags = 0;
    if (mode != MODE_HEAP)
        flags |= MEMPROF_FUNCTION_COUNTED;
    if (verdict_on(decl).is_static)
        flags |= MEMPROF_FUNCTION_LOCAL;
    if (is_split_part(decl))
        flags |= MEMPROF_FUNCTION_PART;
    if (DECL_POSSIBLY_INLINED(decl) && !DECL_UNINLINABLE(decl))
        flags |= MEMPROF_FUNCTION_INLINED;
    /* LTO names its units after temporary files, but keeps symbols unique. */
    bool needs_unit = !TREE_PUBLIC(decl) && !in_lto_p;
    site_table_begin(symbol_of(decl), flags,
                     needs_unit ? remap_debug_filename(main_input_filename) : "");
}

} // namespace

tree inlined_scope_around(tree block)
{
    for (; block && TREE_CODE(block) == BLOCK; block = BLOCK_SUPERCONTEXT(block))
        if (inlined_function_outer_scope_p(block))
            return block;
    return NULL_TREE;
}

tree describe_function(probed_function &probed)
{
    tree decl = probed.fun->decl;
    begin_entry(decl, probed.mode);

    scope_table scopes(decl);
    unsigned counters = MEMPROF_COUNTER_FIRST_SITE, marks = 0;
    for (call_site &site : probed.sites) {
        site.mark = needs_mark(site) ? mark_for(decl, marks++) : 0;
        site.counter = counters;
        counters += site.callee ? MEMPROF_DIRECT_SITE_COUNTERS : MEMPROF_INDIRECT_SITE_COUNTERS;
        describe_site(site, scopes);
    }
    if (counters > MEMPROF_MAX_FUNCTION_COUNTERS)
        error_at(DECL_SOURCE_LOCATION(decl),
                 "memprof: %qD has more than %d calls, counting an indirect one as %d; exclude it",
                 decl, MEMPROF_MAX_FUNCTION_COUNTERS - MEMPROF_COUNTER_FIRST_SITE,
                 MEMPROF_INDIRECT_SITE_COUNTERS);
    return build_descriptor(counters +
                                (probed.mode == MODE_HEAP ? MEMPROF_DESCRIPTOR_HEAP_ONLY : 0) +
                                (probed.fun->calls_alloca ? MEMPROF_DESCRIPTOR_MOVES_STACK : 0) +
                                (flag_split_stack ? MEMPROF_DESCRIPTOR_SPLITS_STACK : 0),
                            site_table_key());
}

void list_function(const probed_function &probed)
{
    begin_entry(probed.fun->decl, probed.mode);
    scope_table scopes(probed.fun->decl);
    for (const call_site &site : probed.sites)
        if (may_end_typed_path(site))
            describe_site(site, scopes);
    builtin_sites.clear();
}

void list_excluded(tree decl)
{
    site_table_begin(symbol_of(decl), MEMPROF_FUNCTION_EXCLUDED, "");
    site_table_add_scope(0, symbol_of(decl), {});
}

tree describe_libcalls(tree decl, const std::vector<libcall_site> &libcalls)
{
    begin_entry(decl, MODE_PROFILE);
    scope_table scopes(decl);
    unsigned counters = MEMPROF_COUNTER_FIRST_SITE;
    for (const libcall_site &each : libcalls) {
        location_t place = INSN_LOCATION(each.call);
        scope_table::position where = scopes.find(LOCATION_BLOCK(place));
        site_table_add_site(counters++, MEMPROF_CALL_LIBCALL, where.scope,
                            place_of(scope_table::place_in(where, place)),
                            targetm.strip_name_encoding(XSTR(each.symbol, 0)), nullptr);
    }
    return build_descriptor(counters + MEMPROF_DESCRIPTOR_LIBCALLS, site_table_key());
}

/* Only expansion to RTL settles whether a builtin such as memcpy is called. */
unsigned flag_expanded_builtins(function *)
{
    if (builtin_sites.empty())
        return 0;
    std::vector<location_t> calls;
    for (const rtx_insn *instruction = get_insns(); instruction;
         instruction = NEXT_INSN(instruction))
        if (CALL_P(instruction))
            calls.push_back(INSN_LOCATION(instruction));
    std::sort(calls.begin(), calls.end());
    for (const builtin_site &site : builtin_sites)
        if (!std::binary_search(calls.begin(), calls.end(), site.place))
            site_table_flag_site(site.index, MEMPROF_CALL_EXPANDED);
    builtin_sites.clear();
    return 0;
}
