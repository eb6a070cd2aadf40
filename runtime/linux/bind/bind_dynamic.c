/* SPDX-License-Identifier: 0BSD */
/* Installs the interceptors in a dynamic program.

   Exporting malloc works only for the first library to do so, and only for look-ups that start at
   the top. So this finds the definitions, and points their symbols at interceptors. Later look-ups
   of any kind then find those; the few that were made already are rewritten.

   A MEMPROF_INTERCEPTOR takes the first definition of its name. Every other definition of an
   allocator gets a thunk. Names that share a function share an interceptor, so that pointers
   compare as they did. */
#include "bind/bindings.h"
#include "bind/direct_calls.h"
#include "bind/new_objects.h"
#include "bind/thunks.h"
#include "capture/storage.h"
#include "heap/heap.h"
#include "intercept/allocator.h"

#include <string.h>

extern struct memprof_interceptor __start_memprof_interceptors[] MEMPROF_HIDDEN;
extern struct memprof_interceptor __stop_memprof_interceptors[] MEMPROF_HIDDEN;
extern const char MEMPROF_ABI(own_malloc) __attribute__((weak, visibility("default")));
extern const struct memprof_wrapper MEMPROF_ABI(wrappers)[]
    __attribute__((weak, visibility("default")));

#define FOR_EACH_INTERCEPTOR(interceptor)                                                          \
    for (struct memprof_interceptor *interceptor = __start_memprof_interceptors;                   \
         (interceptor) < __stop_memprof_interceptors; (interceptor)++)

enum { MOST_INTERCEPTORS = 128, SIGNS = 2 };

/* Each interceptor's symbol. Its text is null once it has been met, in the program or elsewhere. */
static struct memprof_symbol_name sought[MOST_INTERCEPTORS];
static struct memprof_symbol_name signs[MEMPROF_ALLOCATOR_FAMILIES][SIGNS];
static bool has_other_new, has_other_delete;
bool memprof_delete_is_free;
void *(*memprof_malloc_under_new)(size_t size);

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

/* 0 if it is not intercepted. */
static uintptr_t real_function(const char *symbol)
{
    FOR_EACH_INTERCEPTOR (interceptor)
        if (strcmp(interceptor->symbol, symbol) == 0)
            return *interceptor->real;
    return 0;
}

static bool is_ifunc(const ElfW(Sym) * symbol)
{
    return ELF32_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

/* 0 unless it is a function that the symbol still points to. An IFUNC's resolver cannot run
   before its library is relocated, and then stands for it. */
static uintptr_t function_of(const struct memprof_object *object, size_t index)
{
    const ElfW(Sym) *symbol = &object->symbols[index];
    uintptr_t address = object->info->dlpi_addr + symbol->st_value;
    const ElfW(Phdr) *segment = memprof_find_segment(object->info, PT_LOAD, address);
    if (!segment || ELF32_ST_TYPE(symbol->st_info) == STT_OBJECT)
        return 0;
    return is_ifunc(symbol) && !object->is_unrelocated
               ? (uintptr_t)memprof_resolve_ifunc((void (*)(void))address)
               : address;
}

static void point_at(struct memprof_object *object, size_t index, uintptr_t real,
                     uintptr_t interceptor)
{
    if (!interceptor || memprof_is_bound_for_good(object, real) ||
        !memprof_object_redefine(object, index, interceptor))
        memprof_lose(MEMPROF_LOST_INTERCEPTORS);
    else if (!object->is_unrelocated)
        memprof_binding_add(memprof_symbol_text(object, &object->symbols[index]), real,
                            interceptor);
}

static void redirect(struct memprof_object *object, struct memprof_interceptor *interceptor)
{
    struct memprof_symbol_name name = sought[interceptor - __start_memprof_interceptors];
    size_t index = name.text ? memprof_default_definition(object, name) : 0;
    if (!index)
        return;
    bool is_standard = !object->is_program && is_standard_operator(object, name.text);
    has_other_new |= !is_standard && starts_with(name.text, "_Zn");
    has_other_delete |= !is_standard && is_delete(interceptor);
    sought[interceptor - __start_memprof_interceptors].text = NULL;
    uintptr_t real = function_of(object, index);
    /* The program calls its own definitions directly: they need probes, or the linker's help. */
    if (!real || object->is_program || (is_standard && is_delete(interceptor) && has_other_delete))
        return;
    *interceptor->real = real;
    uintptr_t shared = memprof_binding_find(NULL, real);
    for (index = 0; (index = memprof_next_definition(object, name, index));)
        if (function_of(object, index) == real)
            point_at(object, index, real, shared ? shared : (uintptr_t)interceptor->wrapper);
}

/* The program's allocators have the wrappers that 'memprof cc' wrote, or probes, or nothing. */
static void redirect_in_program(struct memprof_object *object, size_t index, uintptr_t real,
                                const char *name)
{
    const struct memprof_wrapper *listed = MEMPROF_ABI(wrappers);
    while (listed && listed->wrapper && (uintptr_t)listed->real != real)
        listed++;
    if (listed && listed->wrapper) {
        point_at(object, index, real, (uintptr_t)listed->wrapper);
    } else if (strcmp(name, "malloc") == 0) {
        memprof_binding_add("malloc", real, real);
        if (!&MEMPROF_ABI(own_malloc))
            memprof_lose(MEMPROF_LOST_OWN_MALLOC);
    }
}

static void redirect_allocator(struct memprof_object *object, const char *text,
                               struct memprof_signature signature)
{
    struct memprof_symbol_name name = memprof_symbol_name(text);
    for (size_t index = 0; (index = memprof_next_definition(object, name, index));) {
        uintptr_t real = function_of(object, index);
        if (!real)
            continue;
        if (object->is_program) {
            redirect_in_program(object, index, real, text);
            continue;
        }
        /* A version that is not the default may still be the one that the C++ library gets. */
        if (!object->is_unrelocated && strcmp(text, "malloc") == 0 && !real_function(text))
            has_other_new = has_other_delete = true;
        uintptr_t interceptor = object->is_unrelocated ? 0 : memprof_binding_find(NULL, real);
        if (!interceptor)
            interceptor = memprof_thunk_for((struct memprof_allocator){
                (void (*)(void))real,
                (void (*)(void))(signature.effect == MEMPROF_DESTROYS_HEAP
                                     ? memprof_object_find(object, MEMPROF_HEAP_VISITOR)
                                     : 0),
                signature, object->is_unrelocated && is_ifunc(&object->symbols[index])});
        point_at(object, index, real, interceptor);
    }
}

static bool has_family(const struct memprof_object *object, size_t family)
{
    for (size_t i = 0; i < SIGNS && signs[family][i].text[0]; i++)
        if (memprof_next_definition(object, signs[family][i], 0))
            return !is_standard_operator(object, signs[family][i].text);
    return false;
}

static void redirect_allocators(struct memprof_object *object)
{
    for (size_t i = 0; i < MEMPROF_ALLOCATOR_FAMILIES; i++) {
        if (!has_family(object, i))
            continue;
        const struct memprof_allocator_family *family = &memprof_allocator_families[i];
        for (const struct memprof_allocator_name *entry = memprof_first_allocator(family);
             entry->name[0]; entry++) {
            char symbol[MEMPROF_ALLOCATOR_SYMBOL_SIZE];
            memprof_allocator_symbol(symbol, family, entry, MEMPROF_SIZE_LETTER[0]);
            redirect_allocator(object, symbol, entry->signature);
        }
        object->has_allocator = true;
    }
}

static bool may_call_directly(const struct memprof_object *object)
{
    for (size_t i = 0; !memprof_is_off && i < MEMPROF_ALLOCATOR_FAMILIES; i++) {
        if (memprof_allocator_families[i].list != MEMPROF_CXX_NAMES && has_family(object, i)) {
            memprof_list_own_allocators(object);
            return true;
        }
    }
    return false;
}

static void redirect_direct_calls(struct memprof_object *object)
{
    if (!memprof_redirect_direct_calls(object))
        memprof_lose(MEMPROF_LOST_INTERCEPTORS);
}

static bool meet_new_object(struct memprof_object *object, MEMPROF_UNUSED void *data)
{
    object->is_unrelocated = true;
    bool has_own_calls = may_call_directly(object);
    redirect_allocators(object);
    if (has_own_calls)
        redirect_direct_calls(object);
    return false;
}

static bool holds(const struct memprof_object *object, uintptr_t address)
{
    return address && memprof_find_segment(object->info, PT_LOAD, address);
}

static bool redirect_symbols(struct memprof_object *object, MEMPROF_UNUSED void *data)
{
    bool has_own_calls = may_call_directly(object);
    FOR_EACH_INTERCEPTOR (interceptor)
        redirect(object, interceptor);
    if (!memprof_is_off)
        redirect_allocators(object);
    if (has_own_calls)
        redirect_direct_calls(object);
    bool is_libc = object->has_allocator && memprof_object_find(object, memprof_libc_own_symbol);
    if (is_libc && memprof_libc_malloc_is_simple && holds(object, real_function("malloc")) &&
        holds(object, real_function("calloc")) && holds(object, real_function("realloc")) &&
        holds(object, real_function("free")))
        memprof_malloc_spacing = MEMPROF_LIBC_SPACING;
    /* A library that binds its own names has pointers to them without symbols. */
    if (object->has_allocator && !is_libc && !object->is_program)
        memprof_rebind_data(object, false);
    return false;
}

static bool watches_new_objects;

/* Under the standard names, a later library comes after libc in the search. */
static bool has_missed_allocator(struct memprof_object *object, MEMPROF_UNUSED void *data)
{
    for (size_t i = 0; !object->is_program && i < MEMPROF_ALLOCATOR_FAMILIES; i++) {
        size_t index = memprof_default_definition(object, signs[i][0]);
        if (!memprof_allocator_families[i].is_standard && index && function_of(object, index))
            return true;
    }
    return false;
}

/* musl tells nobody of a new library, but it unloads none either. */
static __attribute__((destructor)) void look_for_missed_allocators(void)
{
    if (!watches_new_objects && signs[0][0].text && !memprof_is_off &&
        !(memprof_header->flags & MEMPROF_FORKED) &&
        memprof_visit_objects(has_missed_allocator, NULL))
        memprof_lose(MEMPROF_LOST_INTERCEPTORS);
}

static bool rebind_references(struct memprof_object *object, void *is_late)
{
    memprof_rebind_references(object);
    if (object->info->dlpi_addr == memprof_libc_loader()->r_ldbase) {
        uintptr_t *malloc = memprof_rebind_loader(object);
        watches_new_objects = malloc && !memprof_is_off;
        if (watches_new_objects)
            memprof_watch_new_objects(object, malloc, meet_new_object);
    } else if (*(const bool *)is_late && !holds(object, (uintptr_t)sought)) {
        /* Code has run, and may have stored a pointer anywhere. */
        memprof_rebind_data(object, true);
    }
    return false;
}

/* Going straight to malloc and free saves a second interceptor, and the operators' own jumps. */
static void bypass_standard_operators(void)
{
    if (!has_other_new)
        memprof_malloc_under_new = (void *(*)(size_t))real_function("malloc");
    uintptr_t real_free = real_function("free");
    if (has_other_delete || !real_free)
        return;
    FOR_EACH_INTERCEPTOR (interceptor)
        if (is_delete(interceptor))
            __atomic_store_n(interceptor->real, real_free, __ATOMIC_RELAXED);
    memprof_delete_is_free = true;
}

/* Even a runtime that records nothing makes system calls, and must obey seccomp. */
static bool sees_filters(const struct memprof_interceptor *interceptor)
{
    return strcmp(interceptor->symbol, "prctl") == 0 || strcmp(interceptor->symbol, "syscall") == 0;
}

void memprof_interceptors_install(bool is_late)
{
    if (is_late)
        memprof_header->flags |= MEMPROF_JOINED_LATE;
    if (__stop_memprof_interceptors - __start_memprof_interceptors > MOST_INTERCEPTORS) {
        memprof_lose(MEMPROF_LOST_INTERCEPTORS);
        return;
    }
    FOR_EACH_INTERCEPTOR (interceptor)
        if (!memprof_is_off || sees_filters(interceptor))
            sought[interceptor - __start_memprof_interceptors] =
                memprof_symbol_name(interceptor->symbol);
    for (size_t family = 0; family < MEMPROF_ALLOCATOR_FAMILIES; family++)
        for (size_t i = 0; i < SIGNS; i++)
            signs[family][i] = memprof_symbol_name(memprof_allocator_families[family].signs[i]);
    memprof_visit_objects(redirect_symbols, NULL);
    memprof_visit_objects(rebind_references, &is_late);
    bypass_standard_operators();
}
