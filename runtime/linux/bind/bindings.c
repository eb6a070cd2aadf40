/* SPDX-License-Identifier: 0BSD */
#include "bind/bindings.h"

#include "arch.h"
#include "capture/storage.h"

#include <string.h>

static struct binding {
    const char *name;
    uintptr_t real, interceptor;
} bindings[1024];
static size_t binding_count;

/* Spares most words the search among the bindings. */
static bool *may_be_real(uintptr_t address)
{
    static bool marks[1024];
    return &marks[address / 16 % sizeof marks];
}

void memprof_binding_add(const char *name, uintptr_t real, uintptr_t interceptor)
{
    if (binding_count == sizeof bindings / sizeof *bindings) {
        memprof_lose(MEMPROF_LOST_INTERCEPTORS);
        return;
    }
    bindings[binding_count++] = (struct binding){name, real, interceptor};
    *may_be_real(real) = true;
}

uintptr_t memprof_binding_find(const char *name, uintptr_t real)
{
    if (!real || !*may_be_real(real))
        return 0;
    for (const struct binding *binding = bindings; binding < bindings + binding_count; binding++)
        if (binding->real == real && (!name || strcmp(binding->name, name) == 0))
            return binding->interceptor;
    return 0;
}

static void rebind(struct memprof_object *object, uintptr_t *place, const char *name)
{
    uintptr_t interceptor = memprof_binding_find(name, *place);
    if (interceptor && interceptor != *place && !memprof_object_write(object, place, interceptor))
        memprof_lose(MEMPROF_LOST_INTERCEPTORS);
}

/* A MIPS function finds its data from the address that its caller loaded from the GOT, even where
   the linker has made the call a direct one. So the entry of a function that binds locally stays.
 */
static bool is_in_implicit_got(const struct memprof_object *object, uintptr_t at)
{
    return MEMPROF_HAS_IMPLICIT_GOT && at >= (uintptr_t)memprof_object_table(object, DT_PLTGOT) &&
           at < (uintptr_t)memprof_object_got_entry(object, object->symbol_count);
}

static void rebind_words(struct memprof_object *object, uintptr_t start, size_t size)
{
    const uintptr_t word = sizeof(uintptr_t);
    for (uintptr_t at = (start + word - 1) & -word; at + word <= start + size; at += word)
        if (!is_in_implicit_got(object, at))
            rebind(object, (uintptr_t *)at, NULL);
}

static inline void rebind_relocation(struct memprof_object *object, uintptr_t *place,
                                     const ElfW(Sym) * symbol, MEMPROF_UNUSED void *data)
{
    /* A copy relocation is one whose symbol is defined at its own place. */
    if (object->is_program && object->info->dlpi_addr + symbol->st_value == (uintptr_t)place)
        rebind_words(object, (uintptr_t)place, symbol->st_size);
    else if ((uintptr_t)place % sizeof *place == 0 && *may_be_real(*place))
        rebind(object, place, memprof_symbol_text(object, symbol));
}

static void rebind_implicit_got(struct memprof_object *object)
{
    for (size_t index = object->first_got_symbol; index < object->symbol_count; index++) {
        const ElfW(Sym) *symbol = &object->symbols[index];
        uintptr_t *place = memprof_object_got_entry(object, index);
        if (*may_be_real(*place) && ELF32_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT)
            rebind(object, place, memprof_symbol_text(object, symbol));
    }
}

void memprof_rebind_references(struct memprof_object *object)
{
    if (MEMPROF_HAS_IMPLICIT_GOT && object->first_got_entry)
        rebind_implicit_got(object);
    memprof_visit_relocations(object, DT_RELA, rebind_relocation, NULL);
    memprof_visit_relocations(object, DT_REL, rebind_relocation, NULL);
    memprof_visit_relocations(object, DT_JMPREL, rebind_relocation, NULL);
}

void memprof_rebind_data(struct memprof_object *object, bool with_bss)
{
    /* More than this is an array, and reading it would cost its pages. */
    enum { MOST_BSS = 1 << 20 };
    FOR_EACH_SEGMENT (segment, object->info, PT_LOAD) {
        size_t bss = with_bss ? segment->p_memsz - segment->p_filesz : 0;
        if (segment->p_flags & PF_W)
            rebind_words(object, memprof_segment_start(object->info, segment),
                         segment->p_filesz + MIN(bss, MOST_BSS));
    }
}

uintptr_t *memprof_rebind_loader(struct memprof_object *loader)
{
    const ElfW(Phdr) *constants = memprof_find_segment(loader->info, PT_GNU_RELRO, 0);
    if (!constants)
        return NULL;
    uintptr_t *words = (uintptr_t *)memprof_segment_start(loader->info, constants), *malloc = NULL;
    for (uintptr_t *word = words; word < words + constants->p_memsz / sizeof *words; word++) {
        if (!*word || !*may_be_real(*word))
            continue;
        if (memprof_binding_find("malloc", *word))
            malloc = word;
        rebind(loader, word, NULL);
    }
    return malloc;
}
