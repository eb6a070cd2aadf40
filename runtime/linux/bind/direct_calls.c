/* SPDX-License-Identifier: 0BSD */
#include "bind/direct_calls.h"

#include "arch.h"
#include "containers/ranges.h"

#include <memprof/allocators.h>
#include <string.h>

static struct function {
    struct memprof_range code;
    size_t symbol;
    uintptr_t veneer; /* a jump to its interceptor that is near, or 0 */
    bool is_operator; /* it asks malloc in its turn */
} functions[256];
static size_t function_count;

static void list_functions(const struct memprof_object *object)
{
    for (size_t i = 0; i < MEMPROF_ALLOCATOR_FAMILIES; i++) {
        const struct memprof_allocator_family *family = &memprof_allocator_families[i];
        if (!memprof_object_find(object, family->signs[0]))
            continue;
        for (const struct memprof_allocator_name *entry = memprof_first_allocator(family);
             entry->name[0] && function_count < sizeof functions / sizeof *functions; entry++) {
            char name[MEMPROF_ALLOCATOR_SYMBOL_SIZE];
            memprof_allocator_symbol(name, family, entry, sizeof(size_t) == 8 ? 'm' : 'j');
            size_t index = memprof_default_definition(object, memprof_symbol_name(name));
            const ElfW(Sym) *symbol = &object->symbols[index];
            uintptr_t start = object->info->dlpi_addr + symbol->st_value;
            if (index)
                functions[function_count++] = (struct function){
                    {start, start + symbol->st_size}, index, 0, family->list == MEMPROF_CXX_NAMES};
        }
    }
}

/* Null unless that is an allocator, and the call is from outside them all. */
static struct function *missed_callee(uintptr_t at, uintptr_t target)
{
    struct function *callee = NULL;
    for (size_t i = 0; i < function_count; i++) {
        if (memprof_range_holds(functions[i].code, at))
            return NULL;
        if (functions[i].code.start == target && !functions[i].is_operator)
            callee = &functions[i];
    }
    return callee;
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

void memprof_list_own_allocators(const struct memprof_object *object)
{
    function_count = 0;
    if (!needs_no_search(object))
        list_functions(object);
}

/* Under an emulator the file may show other memory than the program's. */
static bool shows_code(int memory, uintptr_t at)
{
    char bytes[MEMPROF_LONGEST_CALL];
    return syscall(SYS_preadv, memory, &(struct iovec){bytes, sizeof bytes}, 1, at) ==
               sizeof bytes &&
           memcmp(bytes, (const void *)at, sizeof bytes) == 0;
}

static bool apply(int memory, struct memprof_patch patch)
{
    return patch.size > 0 &&
           pwrite64(memory, patch.words, patch.size, (off64_t)patch.at) == (ssize_t)patch.size;
}

/* A segment of code that is being changed. Veneers go in the rest of its last page. */
struct text {
    struct memprof_range code;
    uintptr_t got, next_veneer;
    int memory;
};

static bool add_veneer(struct text *text, struct function *callee, uintptr_t interceptor)
{
    uintptr_t at = (text->next_veneer + 7) & -(uintptr_t)8;
    /* The lowest bit may choose an instruction set. */
    callee->veneer = at | (callee->code.start & ~MEMPROF_CODE_MASK & 1);
    struct memprof_patch jump = memprof_far_jump(callee->veneer, interceptor);
    text->next_veneer = at + jump.size;
    return text->next_veneer <= memprof_whole_pages(text->code.end) && apply(text->memory, jump);
}

static bool redirect(struct text *text, uintptr_t at, struct function *callee,
                     uintptr_t interceptor)
{
    if (interceptor == callee->code.start || !shows_code(text->memory, at))
        return false;
    return apply(text->memory, memprof_retarget_call(at, text->got, interceptor)) ||
           ((callee->veneer || add_veneer(text, callee, interceptor)) &&
            apply(text->memory, memprof_retarget_call(at, text->got, callee->veneer)));
}

static bool redirect_in(const struct memprof_object *object, struct text *text)
{
    /* No call is the very first or last thing in a segment. */
    for (uintptr_t at = text->code.start + 1; at + MEMPROF_LONGEST_CALL <= text->code.end; at++) {
        uintptr_t target = memprof_call_target(at, text->got);
        struct function *callee =
            memprof_range_holds(text->code, target) ? missed_callee(at, target) : NULL;
        if (!callee)
            continue;
        /* Another thread might run an instruction that is half changed. */
        if (text->memory < 0 && (object->is_unrelocated || memprof_is_single_threaded()))
            text->memory = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
        if (!redirect(text, at, callee,
                      object->info->dlpi_addr + object->symbols[callee->symbol].st_value))
            return false;
    }
    return true;
}

bool memprof_is_bound_for_good(const struct memprof_object *object, uintptr_t function)
{
    const struct function *callee = MEMPROF_HAS_IMPLICIT_GOT ? missed_callee(0, function) : NULL;
    const uintptr_t *got = memprof_object_table(object, DT_PLTGOT);
    for (size_t i = 0; callee && i < object->first_got_entry; i++)
        if (got[i] + (object->is_unrelocated ? object->info->dlpi_addr : 0) == function)
            return true;
    return false;
}

/* PLACE holds an address that still lacks the object's bias. */
static bool redirect_pointer(struct memprof_object *object, uintptr_t *place)
{
    const struct function *callee = missed_callee(0, object->info->dlpi_addr + *place);
    return !callee || memprof_object_write(object, place, object->symbols[callee->symbol].st_value);
}

static bool redirect_addend(struct memprof_object *object, size_t index)
{
    ElfW(Rela) *table = memprof_object_table(object, DT_RELA);
    return !missed_callee(0, object->info->dlpi_addr + (uintptr_t)table[index].r_addend) ||
           ((table = memprof_object_writable_relocations(object)) &&
            redirect_pointer(object, (uintptr_t *)&table[index].r_addend));
}

/* Those that the loader has yet to relocate, by no symbol. */
static bool redirect_pointers(struct memprof_object *object)
{
    uintptr_t bias = object->info->dlpi_addr;
    const ElfW(Rel) *plain = memprof_object_table(object, DT_REL);
    bool has_all = true;
    for (size_t i = 0; i < object->relative_count; i++)
        has_all &= object->tags[DT_RELA]
                       ? redirect_addend(object, i)
                       : redirect_pointer(object, (uintptr_t *)(bias + plain[i].r_offset));
    /* MIPS does not count them. */
    for (size_t i = 0; MEMPROF_HAS_IMPLICIT_GOT && i < object->tags[DT_RELSZ] / sizeof *plain; i++)
        has_all &= plain[i].r_info != R_MIPS_REL32 ||
                   redirect_pointer(object, (uintptr_t *)(bias + plain[i].r_offset));
#ifdef DT_RELR
    /* An even word is a place. An odd one has a bit for each of the places that follow. */
    const uintptr_t *packed = memprof_object_table(object, DT_RELR);
    uintptr_t *place = NULL;
    for (size_t i = 0; packed && i < object->tags[DT_RELRSZ] / sizeof *packed; i++) {
        if (packed[i] % 2 == 0) {
            place = (uintptr_t *)(bias + packed[i]);
            has_all &= redirect_pointer(object, place++);
        }
        for (size_t bit = 1; packed[i] % 2 && place && bit < 8 * sizeof *packed; bit++, place++)
            has_all &= !(packed[i] >> bit & 1) || redirect_pointer(object, place);
    }
#endif
    return has_all;
}

bool memprof_redirect_direct_calls(struct memprof_object *object)
{
    struct text text = {.got = (uintptr_t)memprof_object_table(object, DT_PLTGOT), .memory = -1};
    bool has_all = function_count == 0 || !object->is_unrelocated || redirect_pointers(object);
    FOR_EACH_SEGMENT (segment, object->info, PT_LOAD) {
        text.code.start = memprof_segment_start(object->info, segment);
        text.code.end = text.next_veneer = text.code.start + segment->p_memsz;
        if (function_count > 0 && has_all && !(~segment->p_flags & (PF_R | PF_X)))
            has_all = redirect_in(object, &text);
    }
    if (text.memory >= 0)
        close(text.memory);
    return has_all;
}
