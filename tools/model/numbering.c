/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "model/numbering.h"

struct numbering {
    GHashTable *numbers;
};

/* GLib's own folds the halves together, so pairs of near numbers would collide. */
static guint hash_pair(gconstpointer key)
{
    return (guint)(*(const uint64_t *)key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

struct numbering *numbering_new(void)
{
    struct numbering *numbering = g_new(struct numbering, 1);
    numbering->numbers = g_hash_table_new_full(hash_pair, g_int64_equal, g_free, NULL);
    return numbering;
}

void numbering_free(struct numbering *numbering)
{
    g_hash_table_unref(numbering->numbers);
    g_free(numbering);
}

static uint32_t number_of(struct numbering *numbering, uint64_t key, bool *is_new)
{
    gpointer number;
    bool known = g_hash_table_lookup_extended(numbering->numbers, &key, NULL, &number);
    if (!known) {
        number = GUINT_TO_POINTER(g_hash_table_size(numbering->numbers));
        g_hash_table_insert(numbering->numbers, g_memdup2(&key, sizeof key), number);
    }
    if (is_new)
        *is_new = !known;
    return GPOINTER_TO_UINT(number);
}

uint32_t number_of_pair(struct numbering *numbering, uint32_t first, uint32_t second, bool *is_new)
{
    return number_of(numbering, (uint64_t)first << 32 | second, is_new);
}

uint32_t number_of_string(struct numbering *numbering, const char *string, bool *is_new)
{
    return number_of(numbering, (uintptr_t)string, is_new);
}
