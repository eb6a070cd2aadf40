/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "symbols/demangle.h"

#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* The demangler works on the stack, and back references can make its output exponential. */
enum { LONGEST_MANGLED = 8 << 10, LONGEST_DEMANGLED = 64 << 10 };

struct output {
    GString *text;
    jmp_buf too_long;
};

static void append_piece(const char *piece, size_t length, void *data)
{
    struct output *output = data;
    g_string_append_len(output->text, piece, (gssize)length);
    if (output->text->len > LONGEST_DEMANGLED)
        longjmp(output->too_long, 1);
}

static bool run_demangler(const char *symbol, struct output *output)
{
    if (setjmp(output->too_long))
        return false;
    /* Rust's older symbols are also valid as C++'s, with a hash and many escapes. */
    if (rust_demangle_callback(symbol, 0, append_piece, output))
        return true;
    g_string_truncate(output->text, 0);
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
    return cplus_demangle_v3_callback(symbol, options, append_piece, output) != 0;
}

char *demangle(const char *symbol)
{
    if (!(g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R")) ||
        strlen(symbol) > LONGEST_MANGLED)
        return g_strdup(symbol);
    struct output output = {.text = g_string_new("")};
    if (!run_demangler(symbol, &output))
        g_string_assign(output.text, symbol);
    return g_string_free(output.text, FALSE);
}

char *name_as_written(const char *symbol)
{
    static const char fortified[] = "_chk";
    size_t length = strlen(symbol);
    if (g_str_has_prefix(symbol, "__isoc") && strchr(symbol + 2, '_'))
        return g_strdup(strchr(symbol + 2, '_') + 1);
    if (g_str_has_prefix(symbol, "__") && length > 2 + strlen(fortified) &&
        g_str_has_suffix(symbol, fortified))
        return g_strndup(symbol + 2, length - 2 - strlen(fortified));
    return demangle(symbol);
}

/* The length of a piece whose brackets are part of the name, or 0. */
static size_t literal_length(const char *text)
{
    static const char *const literals[] = {"operator()", "operator<=>", "operator<<", "operator<",
                                           "operator>>", "operator>",   "operator->", "(unknown)"};
    if (*text == 'o' || *text == '(')
        for (size_t i = 0; i < G_N_ELEMENTS(literals); i++)
            if (g_str_has_prefix(text, literals[i]))
                return strlen(literals[i]);
    return 0;
}

static size_t noise_length(const char *text)
{
    static const char *const noise[] = {"(anonymous namespace)::", "__cxx11::", "[abi:cxx11]"};
    for (size_t i = 0; i < G_N_ELEMENTS(noise); i++)
        if (*text == *noise[i] && g_str_has_prefix(text, noise[i]))
            return strlen(noise[i]);
    return 0;
}

char *shorten_name(const char *name)
{
    /* In Rust, a method's name may start with "<Type as Trait>". */
    GString *text = g_string_new(*name == '<' ? "<" : "");
    name += text->len;
    unsigned angles = 0, parentheses = 0;
    while (*name) {
        bool outside = angles == 0 && parentheses == 0;
        size_t literal = literal_length(name), skipped = literal ? literal : noise_length(name);
        if (skipped) {
            g_string_append_len(text, name, outside ? (gssize)literal : 0);
            name += skipped;
            continue;
        }
        char c = *name++;
        if (c == '(') {
            parentheses++;
        } else if (c == ')' && parentheses > 0) {
            if (--parentheses == 0 && g_str_has_prefix(name, " const"))
                name += strlen(" const");
        } else if (parentheses == 0 && c == '<') {
            angles++;
        } else if (parentheses == 0 && c == '>' && angles > 0) {
            angles--;
        } else if (outside) {
            g_string_append_c(text, c);
        }
    }
    return g_strchomp(g_string_free(text, FALSE));
}
