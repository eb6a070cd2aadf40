/* SPDX-License-Identifier: 0BSD */
/* The NAMES table. Equal names share an offset. */
#include "capture/storage.h"
#include "containers/hash.h"
#include "sys/runtime_stack.h"

#include <string.h>

struct name {
    struct memprof_link link; /* the text's hash, and how many others had it first */
    const char *text;
    uint32_t offset;
};

static struct memprof_table names = {.kind = MEMPROF_NAMES, .capacity = 128 << 20, .used = 1};
static struct memprof_hash known;
static const char *parents_names;
static size_t parents_size, parents_capacity;

static uint32_t find(const char *text, struct memprof_link *key)
{
    for (key->second = 0;; key->second++) {
        const struct name *name = memprof_hash_find(&known, key->first, key->second);
        if (!name)
            return 0;
        if (strcmp(name->text, text) == 0)
            return name->offset;
    }
}

static uint32_t add(const char *text, struct memprof_link key)
{
    size_t size = strlen(text) + 1;
    char *copy = memprof_table_append(&names, size);
    struct name *name = copy ? memprof_arena_take(&memprof_common_arena, sizeof *name) : NULL;
    if (!name) {
        memprof_lose(MEMPROF_LOST_STORAGE);
        return 0;
    }
    memcpy(copy, text, size);
    *name = (struct name){key, copy, (uint32_t)(copy - names.base)};
    memprof_hash_insert(&known, &memprof_common_arena, &name->link);
    return name->offset;
}

static uintptr_t find_or_add(uintptr_t text, uintptr_t hash)
{
    struct memprof_link key = {hash, 0, NULL};
    memprof_lock();
    uint32_t offset = find((const char *)text, &key);
    if (!offset)
        offset = add((const char *)text, key);
    memprof_unlock();
    return offset;
}

uint32_t memprof_name(const char *text)
{
    if (!text || !*text)
        return 0;
    struct memprof_link key = {0};
    for (const char *at = text; *at; at++)
        key.first = key.first * 131 + (unsigned char)*at;
    uint32_t offset = find(text, &key);
    return offset ? offset
                  : (uint32_t)memprof_on_runtime_stack(find_or_add, (uintptr_t)text, key.first);
}

void memprof_names_after_fork(void)
{
    parents_size = names.ready;
    parents_capacity = names.capacity;
    parents_names = memprof_table_disown(&names);
    memprof_hash_clear(&known);
}

uint32_t memprof_name_inherit(uint32_t offset)
{
    return offset ? memprof_name(parents_names + offset) : 0;
}

/* A signal handler may have forked in the middle of a look-up, which must find zeros there. */
void memprof_names_inherited(void)
{
    char *pages = (char *)parents_names;
    if (!pages)
        return;
    (void)mmap(pages, parents_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    munmap(pages + parents_size, parents_capacity - parents_size);
}
