/* SPDX-License-Identifier: GPL-3.0-or-later */
/* __MEMPROF__, #pragma memprof, and the files behind the probes as dependencies. */
#include "passes.h"

#include <dlfcn.h>
#include <md5.h>

/* lto1 loads the plugin too, and has no C front end. */
// NOLINTBEGIN(readability-redundant-declaration)
extern decltype(parse_in) parse_in __attribute__((weak));
extern decltype(c_register_pragma) c_register_pragma __attribute__((weak));
extern cpp_ttype pragma_lex(tree *, location_t *) __attribute__((weak));
extern decltype(cpp_define) cpp_define __attribute__((weak));
extern decltype(cpp_change_file) cpp_change_file __attribute__((weak));
extern decltype(cpp_get_deps) cpp_get_deps __attribute__((weak));
extern decltype(cpp_get_options) cpp_get_options __attribute__((weak));
// NOLINTEND(readability-redundant-declaration)

namespace
{

const char pragma_attribute[] = "memprof pragma";

struct choice_change {
    location_t from;
    source_choice choice;
};
std::vector<choice_change> choice_changes; /* in the order of the source */
std::vector<source_choice> open_pragmas;
bool awaits_first_file;

location_t expansion_point(location_t place)
{
    return LOCATION_LOCUS(
        linemap_resolve_location(line_table, place, LRK_MACRO_EXPANSION_POINT, nullptr));
}

void handle_pragma(cpp_reader *)
{
    location_t place = input_location;
    tree token = NULL_TREE;
    std::string word = pragma_lex(&token) == CPP_NAME ? IDENTIFIER_POINTER(token) : "";
    if ((word != "exclude" && word != "include" && word != "end") || pragma_lex(&token) != CPP_EOF)
        error_at(place, "expected %<exclude%>, %<include%> or %<end%> after %<#pragma memprof%>");
    else if (word != "end")
        open_pragmas.push_back(word == "exclude" ? CHOICE_EXCLUDE : CHOICE_INCLUDE);
    else if (open_pragmas.empty())
        error_at(place, "%<#pragma memprof end%> has no region to end");
    else
        open_pragmas.pop_back();
    choice_changes.push_back(
        {expansion_point(place), open_pragmas.empty() ? CHOICE_NONE : open_pragmas.back()});
}

/* ccache reads the preprocessor's line markers. From the first it learns to watch the file; the
   second makes the preprocessed text differ when the rules do. */
void depend_on(const char *path, const char *kind, const char *digest, cpp_deps_style listed_from)
{
    if (cpp_get_options(parse_in)->deps.style >= listed_from)
        deps_add_dep(cpp_get_deps(parse_in), path);
    cpp_change_file(parse_in, LC_RENAME, path);
    cpp_change_file(parse_in, LC_RENAME, xasprintf("<memprof %s %s>", kind, digest));
}

/* ccache hashes the file that -fplugin names, which may be the dispatcher. True if it is. */
bool depend_on_plugin(const plugin_name_args &named)
{
    Dl_info self;
    if (!dladdr(&user_options, &self) || strcmp(self.dli_fname, named.full_name) == 0)
        return false;
    uint64_t digest[2] = {};
    if (FILE *file = flag_preprocess_only ? fopen(self.dli_fname, "rb") : nullptr) {
        md5_stream(file, digest);
        fclose(file);
    }
    depend_on(self.dli_fname, "plugin", std::to_string(digest[0]).c_str(), DEPS_SYSTEM);
    return true;
}

} // namespace

void register_pragmas(void *, void *)
{
    c_register_pragma(nullptr, "memprof", handle_pragma);
    awaits_first_file = !cpp_get_options(parse_in)->preprocessed;
}

/* The first file is <built-in>, where GCC is about to define its own macros. */
void start_preprocessing(void *file_name, void *arguments)
{
    if (!awaits_first_file)
        return;
    awaits_first_file = false;
    for (const rules_file *file = user_options.files; file; file = file->next)
        depend_on(file->path, "rules", file->digest, DEPS_USER);
    if (depend_on_plugin(*static_cast<plugin_name_args *>(arguments)) || user_options.files)
        cpp_change_file(parse_in, LC_RENAME, static_cast<const char *>(file_name));
    cpp_define(parse_in, "__MEMPROF__");
    /* They turn on a kernel's hooks, which only bare metal has. */
    for (const macro_rule *rule = user_options.macros; rule && user_options.bare_metal;
         rule = rule->next)
        cpp_define(parse_in, rule->definition);
}

source_choice pragma_choice(tree decl)
{
    if (tree choice = attribute_value(decl, pragma_attribute))
        return static_cast<source_choice>(tree_to_shwi(TREE_VALUE(choice)));
    auto after = std::upper_bound(
        choice_changes.begin(), choice_changes.end(), expansion_point(DECL_SOURCE_LOCATION(decl)),
        [](location_t place, const choice_change &change) { return place < change.from; });
    return after == choice_changes.begin() ? CHOICE_NONE : (after - 1)->choice;
}

/* An attribute survives in a precompiled header; our list of regions does not. */
void apply_pragma_region(void *function_decl, void *)
{
    tree decl = static_cast<tree>(function_decl);
    if (choice_changes.empty() || !decl || TREE_CODE(decl) != FUNCTION_DECL)
        return;
    if (source_choice choice = pragma_choice(decl))
        add_attribute(decl, pragma_attribute,
                      build_tree_list(NULL_TREE, build_int_cst(integer_type_node, choice)));
}
