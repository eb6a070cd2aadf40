/* SPDX-License-Identifier: 0BSD */
#include "bind/direct_calls.h"

#include "arch/call_target.h"
#include "sys/ranges.h"

#include <memprof/allocators.h>
#include <string.h>

static struct function {
    struct memprof_range code;
    bool is_operator; /* it asks malloc in its turn */
} functions[256];
static size_t function_count;

static void list_functions(const struct memprof_object *object)
{
    function_count = 0;
    for (size_t i = 0; i < MEMPROF_ALLOCATOR_FAMILIES; i++) {
        const struct memprof_allocator_family *family = &memprof_allocator_families[i];
        if (!memprof_object_find(object, family->signs[0]))
            continue;
        for (const struct memprof_allocator_name *entry = memprof_first_allocator(family);
             entry->name[0] && function_count < sizeof functions / sizeof *functions; entry++) {
            char name[MEMPROF_ALLOCATOR_SYMBOL_SIZE];
            memprof_allocator_symbol(name, family, entry, sizeof(size_t) == 8 ? 'm' : 'j');
            size_t index = memprof_default_definition(object, memprof_symbol_name(name));
            const ElfW(Sym) *symbol = memprof_object_symbol(object, index);
            uintptr_t start = object->info->dlpi_addr + symbol->st_value;
            if (index)
                functions[function_count++] = (struct function){{start, start + symbol->st_size},
                                                                family->list == MEMPROF_CXX_NAMES};
        }
    }
}

static bool is_missed_call(uintptr_t at, uintptr_t target)
{
    bool is_to_allocator = false;
    for (size_t i = 0; i < function_count; i++) {
        if (memprof_range_holds(functions[i].code, at))
            return false;
        is_to_allocator |= functions[i].code.start == target && !functions[i].is_operator;
    }
    return is_to_allocator;
}

/* An allocator and no more, the C library, a sanitizer, or code with probes. */
static bool needs_no_search(const struct memprof_object *object)
{
    const char *name = strrchr(object->info->dlpi_name, '/');
    return object->is_program || (name && strstr(name, "alloc")) ||
           memprof_object_find(object, memprof_libc_own_symbol) ||
           memprof_object_find(object, "__sanitizer_print_stack_trace") ||
           memprof_object_find(object, MEMPROF_ABI_NAME(own_malloc));
}

bool memprof_calls_own_allocator(const struct memprof_object *object)
{
    if (needs_no_search(object))
        return false;
    list_functions(object);
    const struct dl_phdr_info *info = object->info;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_LOAD || (~segment->p_flags & (PF_R | PF_X)))
            continue;
        struct memprof_range code = {info->dlpi_addr + segment->p_vaddr,
                                     info->dlpi_addr + segment->p_vaddr + segment->p_filesz};
        for (uintptr_t at = code.start; at + MEMPROF_LONGEST_CALL <= code.end; at++)
            if (memprof_range_holds(code, memprof_call_target(at)) &&
                is_missed_call(at, memprof_call_target(at)))
                return true;
    }
    return false;
}
