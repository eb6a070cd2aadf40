/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Firmware knows a call by its address. Its source lines lead to its entry in the site table. */
#include "config.h"

#include "load/reading.h"
#include "symbols/source-symbol.h"

/* FRAMES are outermost first. */
static bool is_at(const struct probed_function *function, const struct site *site,
                  const struct source_frame *frames, uint32_t count)
{
    const struct scope *scope = &function->scopes[site->scope];
    if (scope->depth + 1 != count || site->line != frames[count - 1].line ||
        strcmp(base_name(site->file), base_name(frames[count - 1].file)) != 0)
        return false;
    for (; scope->depth > 0; scope = &function->scopes[scope->parent])
        if (scope->line != frames[scope->depth - 1].line)
            return false;
    return true;
}

const struct site *site_at_lines(const struct reading *reading, const struct symbol *symbol,
                                 const struct source_frame *frames, uint32_t count)
{
    g_autofree char *name = source_symbol(symbol->name);
    const GPtrArray *functions = functions_with_name(reading, name);
    const struct site *found = NULL;
    bool agree = true;
    for (uint32_t i = 0; functions && i < functions->len; i++) {
        const struct probed_function *function = functions->pdata[i];
        for (uint32_t j = 0; j < function->site_count; j++) {
            struct site *site = &function->sites[j];
            if (!is_at(function, site, frames, count))
                continue;
            site->used = true;
            agree &= !found || (strcmp(found->type, site->type) == 0 &&
                                !((found->flags ^ site->flags) & MEMPROF_CALL_PASSES_BLOCK));
            found = site;
        }
    }
    return agree ? found : NULL;
}
