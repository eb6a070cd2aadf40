/* SPDX-License-Identifier: 0BSD */
#include "bind/direct_calls.h"

#include "arch.h"
#include "sys/ranges.h"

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

/* A new page of code that the call at AT can reach, or 0. */
static uintptr_t map_near(uintptr_t at)
{
    enum { TRIES = 64, STEP = 256 << 10 };
    for (uintptr_t i = 1; i <= TRIES; i++) {
        void *page = mmap((void *)((at - i * STEP) & -(uintptr_t)STEP), 1, PROT_READ | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED)
            break;
        if (memprof_retarget_call(at, (uintptr_t)page).size > 0)
            return (uintptr_t)page;
        munmap(page, 1);
    }
    return 0;
}

static bool redirect(int memory, uintptr_t at, struct function *callee, uintptr_t interceptor)
{
    if (interceptor == callee->code.start || !shows_code(memory, at))
        return false;
    struct memprof_patch direct = memprof_retarget_call(at, interceptor);
    if (direct.size > 0)
        return apply(memory, direct);
    if (!callee->veneer || memprof_retarget_call(at, callee->veneer).size == 0) {
        uintptr_t page = map_near(at);
        if (!page || !apply(memory, memprof_far_jump(page, interceptor)))
            return false;
        callee->veneer = page;
    }
    return apply(memory, memprof_retarget_call(at, callee->veneer));
}

static bool redirect_in(const struct memprof_object *object, struct memprof_range code, int *memory)
{
    for (uintptr_t at = code.start; at + MEMPROF_LONGEST_CALL <= code.end; at++) {
        uintptr_t target = memprof_call_target(at);
        struct function *callee =
            memprof_range_holds(code, target) ? missed_callee(at, target) : NULL;
        if (!callee)
            continue;
        /* Another thread might run an instruction that is half changed. */
        if (*memory < 0 && (object->is_unrelocated || memprof_is_single_threaded()))
            *memory = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
        if (!redirect(*memory, at, callee,
                      object->info->dlpi_addr + object->symbols[callee->symbol].st_value))
            return false;
    }
    return true;
}

bool memprof_redirect_direct_calls(const struct memprof_object *object)
{
    int memory = -1;
    bool has_all = true;
    FOR_EACH_SEGMENT (segment, object->info, PT_LOAD) {
        uintptr_t start = memprof_segment_start(object->info, segment);
        if (function_count > 0 && has_all && !(~segment->p_flags & (PF_R | PF_X)))
            has_all = redirect_in(object, (struct memprof_range){start, start + segment->p_filesz},
                                  &memory);
    }
    if (memory >= 0)
        close(memory);
    return has_all;
}
