/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The prefixes are those of the Itanium C++ ABI and of the vector function ABIs. */
#include "config.h"

#include "symbols/source-symbol.h"

#include "symbols/demangle.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* A coroutine's body takes a pointer to a type named SYMBOL.Frame, and has that in its own symbol
   behind its length. Returns where SYMBOL starts, given the dot that ends it; or null. */
static const char *coroutine_symbol(const char *symbol, const char *dot)
{
    static const char frame[] = ".Frame";
    if (!g_str_has_prefix(symbol, "_Z") || g_ascii_strncasecmp(dot, frame, strlen(frame)) != 0)
        return NULL;
    const char *end = dot + strlen(frame);
    for (const char *digit = symbol; digit < dot; digit++) {
        char *name;
        if (g_ascii_isdigit(*digit) && strtol(digit, &name, 10) == (long)(end - name) && name < dot)
            return name;
    }
    return NULL;
}

/* Skips "h8_" or "v0_n24_". Returns null if TEXT starts with neither. */
static const char *skip_call_offset(const char *text)
{
    if (!text || (*text != 'h' && *text != 'v'))
        return NULL;
    for (int numbers = *text++ == 'v' ? 2 : 1; numbers > 0; numbers--) {
        text += strspn(text, "n0123456789");
        if (*text++ != '_')
            return NULL;
    }
    return text;
}

/* What follows "_Z" in the symbol of a thunk's target, or null. */
static const char *thunk_target(const char *symbol)
{
    if (g_str_has_prefix(symbol, "_ZTc"))
        return skip_call_offset(skip_call_offset(symbol + strlen("_ZTc")));
    return g_str_has_prefix(symbol, "_ZT") ? skip_call_offset(symbol + strlen("_ZT")) : NULL;
}

/* The dispatcher among a C++ function's versions has that function's symbol as its name. */
static char *dispatched_symbol(const char *symbol)
{
    char *name;
    size_t length = strtoul(symbol + strlen("_Z"), &name, 10);
    return g_str_has_prefix(name, "_Z") && length > 0 && length <= strlen(name)
               ? g_strndup(name, length)
               : NULL;
}

char *source_symbol(const char *symbol)
{
    /* Rust writes "<a::b>" as "$LT$a..b$GT$". */
    const char *end = strrchr(symbol, '$') ? strrchr(symbol, '$') : symbol;
    end += *end ? strcspn(end + 1, ".@") + 1 : 0;
    const char *coroutine = coroutine_symbol(symbol, end);
    symbol = coroutine ? coroutine : symbol;
    char *plain = g_strndup(symbol, (size_t)(end - symbol)), *source = NULL;
    if (!g_str_has_prefix(plain, "_Z"))
        return plain;
    if (thunk_target(plain))
        source = g_strconcat("_Z", thunk_target(plain), NULL);
    else if (g_str_has_prefix(plain, "_ZGTt")) /* for transactions */
        source = g_strconcat("_Z", plain + strlen("_ZGTt"), NULL);
    else if (g_str_has_prefix(plain, "_ZGV") && g_ascii_islower(plain[4]) && strchr(plain + 1, '_'))
        source = g_strdup(strchr(plain + 1, '_') + 1); /* for vectors */
    else
        source = dispatched_symbol(plain);
    if (!source)
        return plain;
    g_free(plain);
    return source;
}

bool is_outlined_region(const char *symbol)
{
    return strstr(symbol, "._omp_fn.") || strstr(symbol, "._omp_cpyfn.") ||
           strstr(symbol, "._loopfn.");
}

static bool is_coroutine_body(const char *symbol)
{
    return strstr(symbol, ".actor");
}

bool is_part_of_function(const char *symbol)
{
    return strstr(symbol, ".part.") || is_outlined_region(symbol) || is_coroutine_body(symbol);
}

/* A deleting destructor (D0) calls the plain one, and with -Os the variants of a constructor or
   destructor call one that does the work (C4, D4). */
static bool is_call_of_other_variant(const char *from, const char *to)
{
    size_t at = 0;
    while (from[at] && from[at] == to[at])
        at++;
    if (at == 0 || !strchr("CD", from[at - 1]) || from[at] == to[at] ||
        (from[at] != '0' && to[at] != '4'))
        return false;
    g_autofree char *caller = demangle(from), *callee = demangle(to);
    return strcmp(caller, callee) == 0;
}

bool passes_call_on(const char *from, const char *to)
{
    if (!thunk_target(from) && (!is_coroutine_body(to) || is_coroutine_body(from)))
        return is_call_of_other_variant(from, to);
    g_autofree char *caller = source_symbol(from), *callee = source_symbol(to);
    g_autofree char *caller_name = demangle(caller), *callee_name = demangle(callee);
    return strcmp(caller_name, callee_name) == 0;
}
