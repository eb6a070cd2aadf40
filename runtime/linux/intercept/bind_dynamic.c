/* SPDX-License-Identifier: 0BSD */
/* Installs the interceptors in a dynamic program.

   Exporting malloc works only for the first library to do so, and jemalloc or
   a program that loads us with dlopen may come before. So this finds the
   definition that won, and points its symbol at the interceptor. Later look-ups then
   find the interceptor; the few that the loader has made already are rewritten. */
#include "capture/storage.h"
#include "intercept/interceptor.h"
#include "intercept/loaded_object.h"

#include <memprof/abi.h>
#include <string.h>
#include <unistd.h>

extern struct memprof_interceptor __start_memprof_interceptors[] MEMPROF_HIDDEN;
extern struct memprof_interceptor __stop_memprof_interceptors[] MEMPROF_HIDDEN;
extern const char MEMPROF_ABI(own_malloc) __attribute__((weak, visibility("default")));

#define FOR_EACH_INTERCEPTOR(interceptor)                                                          \
    for (struct memprof_interceptor *interceptor = __start_memprof_interceptors;                   \
         (interceptor) < __stop_memprof_interceptors; (interceptor)++)

enum { MOST_INTERCEPTORS = 96 };

/* Each interceptor's symbol. Its text is null once it has been met, in the program or elsewhere. */
static struct memprof_symbol_name sought[MOST_INTERCEPTORS];
static bool has_other_new, has_other_delete;
size_t memprof_malloc_spacing;
bool memprof_delete_is_free;
void *(*memprof_malloc_under_new)(size_t size);

/* Spares most of a large library's relocations the search among the interceptors. */
static bool *may_be_real(uintptr_t address)
{
    static bool marks[1024];
    return &marks[address / 16 % sizeof marks];
}

static void rewrite(struct memprof_object *object, uintptr_t *place, uintptr_t value)
{
    if (!memprof_object_write(object, place, value))
        memprof_lose(MEMPROF_LOST_INTERCEPTORS);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The C++ library's own operators only call malloc, free or one another. Another library may
   hold a static copy of it, with the operators replaced. */
static bool is_standard_operator(const struct memprof_object *object, const char *symbol)
{
    const char *name =
        (const char *)memprof_object_table(object, DT_STRTAB) + object->tags[DT_SONAME];
    return starts_with(symbol, "_Z") &&
           (starts_with(name, "libstdc++.") || starts_with(name, "libc++"));
}

static bool is_delete(const struct memprof_interceptor *interceptor)
{
    return starts_with(interceptor->symbol, "_Zd");
}

static void redirect(struct memprof_object *object, struct memprof_interceptor *interceptor,
                     bool is_program)
{
    struct memprof_symbol_name name = sought[interceptor - __start_memprof_interceptors];
    size_t index = name.text ? memprof_default_definition(object, name) : 0;
    if (!index)
        return;
    bool is_standard = !is_program && is_standard_operator(object, interceptor->symbol);
    has_other_new |= !is_standard && starts_with(interceptor->symbol, "_Zn");
    /* The program's own free has probes, which see the caller better than an interceptor above
     * them. */
    has_other_delete |=
        is_delete(interceptor) ? !is_standard : is_program && !strcmp(interceptor->symbol, "free");
    sought[interceptor - __start_memprof_interceptors].text = NULL;
    if (is_standard && is_delete(interceptor) && has_other_delete)
        return;
    uintptr_t bias = object->info->dlpi_addr,
              real = bias + memprof_object_symbol(object, index)->st_value;
    /* The program calls its own definition directly, so only probes can see it. */
    if (is_program || ELF32_ST_TYPE(memprof_object_symbol(object, index)->st_info) != STT_FUNC) {
        if (strcmp(interceptor->symbol, "malloc") == 0 && !(is_program && &MEMPROF_ABI(own_malloc)))
            memprof_lose(is_program ? MEMPROF_LOST_OWN_MALLOC : MEMPROF_LOST_INTERCEPTORS);
        return;
    }
    *interceptor->real = real;
    if (strcmp(interceptor->symbol, "malloc") == 0 &&
        memprof_default_definition(object, memprof_symbol_name("gnu_get_libc_version")))
        memprof_malloc_spacing = MEMPROF_GLIBC_SPACING;
    *may_be_real(real) = true;
    for (index = 0; (index = memprof_next_definition(object, name, index));) {
        ElfW(Sym) *symbol = memprof_object_symbol(object, index);
        if (bias + symbol->st_value == real)
            rewrite(object, (uintptr_t *)&symbol->st_value, (uintptr_t)interceptor->wrapper - bias);
    }
}

static int redirect_symbols(struct dl_phdr_info *info, size_t size, void *data)
{
    bool *is_program = data;
    struct memprof_object object;
    (void)size;
    if (memprof_object_open(&object, info)) {
        FOR_EACH_INTERCEPTOR(interceptor)
        redirect(&object, interceptor, *is_program);
        memprof_object_close(&object);
    }
    *is_program = false;
    return 0;
}

/* SYMBOL 0 takes any interceptor. Several names may share one address. */
static void rebind(struct memprof_object *object, uintptr_t *place, size_t symbol)
{
    if ((uintptr_t)place % sizeof *place || !*place || !*may_be_real(*place))
        return;
    FOR_EACH_INTERCEPTOR(interceptor)
    if (*interceptor->real == *place &&
        (!symbol || memprof_symbol_is_named(object, symbol, interceptor->symbol)))
        rewrite(object, place, (uintptr_t)interceptor->wrapper);
}

static void rebind_relocations(struct memprof_object *object, int table, int size, bool has_addends)
{
    size_t step = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    const char *entries = memprof_object_table(object, table);
    for (size_t at = table == DT_JMPREL ? 0 : object->relative_count * step;
         entries && at < object->tags[size]; at += step) {
        const ElfW(Rel) *entry = (const void *)(entries + at);
        size_t symbol = entry->r_info >> (sizeof entry->r_info == 8 ? 32 : 8);
        if (symbol)
            rebind(object, (uintptr_t *)(object->info->dlpi_addr + entry->r_offset), symbol);
    }
}

static int rebind_references(struct dl_phdr_info *info, size_t size, void *data)
{
    struct memprof_object object;
    (void)size;
    (void)data;
    if (!memprof_object_open(&object, info))
        return 0;
    rebind_relocations(&object, DT_RELA, DT_RELASZ, true);
    rebind_relocations(&object, DT_REL, DT_RELSZ, false);
    rebind_relocations(&object, DT_JMPREL, DT_PLTRELSZ, object.tags[DT_PLTREL] == DT_RELA);
    /* The loader keeps its own pointers to the allocator, with no relocations. */
    const ElfW(Phdr) *constants = memprof_object_segment(&object, PT_GNU_RELRO, 0);
    if (constants && info->dlpi_addr == _r_debug.r_ldbase) {
        uintptr_t *words = (uintptr_t *)(info->dlpi_addr + constants->p_vaddr);
        for (size_t i = 0; i < constants->p_memsz / sizeof *words; i++)
            rebind(&object, &words[i], 0);
    }
    memprof_object_close(&object);
    return 0;
}

/* 0 if it is not intercepted. */
static uintptr_t real_function(const char *symbol)
{
    FOR_EACH_INTERCEPTOR(interceptor)
    if (strcmp(interceptor->symbol, symbol) == 0)
        return *interceptor->real;
    return 0;
}

/* Going straight to malloc and free saves a second interceptor, and the operators' own jumps. */
static void bypass_standard_operators(void)
{
    if (!has_other_new)
        memprof_malloc_under_new = (void *(*)(size_t))real_function("malloc");
    uintptr_t real_free = real_function("free");
    if (has_other_delete || !real_free)
        return;
    FOR_EACH_INTERCEPTOR(interceptor)
    if (is_delete(interceptor))
        __atomic_store_n(interceptor->real, real_free, __ATOMIC_RELAXED);
    memprof_delete_is_free = true;
}

void memprof_interceptors_install(void)
{
    /* At a normal start, libc's own constructor has yet to set this. */
    if (environ)
        memprof_header->flags |= MEMPROF_JOINED_LATE;
    if (__stop_memprof_interceptors - __start_memprof_interceptors > MOST_INTERCEPTORS) {
        memprof_lose(MEMPROF_LOST_INTERCEPTORS);
        return;
    }
    FOR_EACH_INTERCEPTOR(interceptor)
    sought[interceptor - __start_memprof_interceptors] = memprof_symbol_name(interceptor->symbol);
    dl_iterate_phdr(redirect_symbols, &(bool){true});
    dl_iterate_phdr(rebind_references, NULL);
    bypass_standard_operators();
}
