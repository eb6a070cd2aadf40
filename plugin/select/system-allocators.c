/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The allocators of the C and C++ libraries, which a program may define itself. */
#include "iberty.h"

#include "rules.h"

static struct allocator_operand argument(unsigned number)
{
    return (struct allocator_operand){.given = number != 0, .argument = number};
}

static const char *skip(const char *text, const char *prefix)
{
    return has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

/* The C function that a replaceable operator new or delete acts as, or else SYMBOL. */
static const char *c_equivalent(const char *symbol)
{
    bool is_new = has_prefix(symbol, "_Znw") || has_prefix(symbol, "_Zna");
    if (!is_new && !has_prefix(symbol, "_ZdlPv") && !has_prefix(symbol, "_ZdaPv"))
        return symbol;
    const char *rest = symbol + strlen(is_new ? "_Znw" : "_ZdlPv");
    if (*rest && strchr("jmy", *rest)) /* size_t */
        rest++;
    if (*skip(skip(rest, "St11align_val_t"), "RKSt9nothrow_t"))
        return symbol;
    return is_new ? "malloc" : "free";
}

bool find_system_allocator(const char *symbol, struct allocator *allocator)
{
    static const struct {
        const char *name;
        enum memprof_operation operation;
        unsigned block, size, count, result;
    } known[] = {
        {"malloc", MEMPROF_OP_ALLOCATE, 0, 1, 0, 0},
        {"calloc", MEMPROF_OP_ALLOCATE, 0, 2, 1, 0},
        {"valloc", MEMPROF_OP_ALLOCATE, 0, 1, 0, 0},
        {"pvalloc", MEMPROF_OP_ALLOCATE, 0, 1, 0, 0},
        {"memalign", MEMPROF_OP_ALLOCATE, 0, 2, 0, 0},
        {"aligned_alloc", MEMPROF_OP_ALLOCATE, 0, 2, 0, 0},
        {"posix_memalign", MEMPROF_OP_ALLOCATE, 0, 3, 0, 1},
        {"realloc", MEMPROF_OP_REALLOCATE, 1, 2, 0, 0},
        {"reallocarray", MEMPROF_OP_REALLOCATE, 1, 3, 2, 0},
        {"free", MEMPROF_OP_FREE, 1, 0, 0, 0},
        {"free_sized", MEMPROF_OP_FREE, 1, 0, 0, 0},
        {"free_aligned_sized", MEMPROF_OP_FREE, 1, 0, 0, 0},
    };
    symbol = c_equivalent(symbol);
    for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
        if (strcmp(symbol, known[i].name) != 0)
            continue;
        *allocator = (struct allocator){.operation = known[i].operation,
                                        .block = argument(known[i].block),
                                        .size = argument(known[i].size),
                                        .count = argument(known[i].count),
                                        .result = argument(known[i].result)};
        allocator->result.dereferenced = true;
        return true;
    }
    return false;
}
