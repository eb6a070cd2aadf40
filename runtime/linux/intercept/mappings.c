/* SPDX-License-Identifier: 0BSD */
/* Calls that take memory from the system. They tell the leak check the allocator's memory from the
   program's, whatever the allocator. */
#include "heap/blocks.h"
#include "heap/heap.h"
#include "intercept/interceptor.h"
#include "leak/allocator_memory.h"
#include "sample/sampling.h"
#include "thread/frames.h"
#include "thread/stack_records.h"

#include <stdarg.h>

#ifdef MEMPROF_SHARED
#include "record/loaded_object.h"

#include <string.h>

/* The loaded object that defines malloc. */
static struct memprof_range allocator_object;

static int find_allocator_object(struct dl_phdr_info *info, size_t size, void *data)
{
    struct memprof_object object;
    (void)size;
    (void)data;
    if (!memprof_object_open(&object, info) ||
        !memprof_default_definition(&object, memprof_symbol_name("malloc")))
        return false;
    uintptr_t end = 0;
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_LOAD)
            end = info->dlpi_phdr[i].p_vaddr + info->dlpi_phdr[i].p_memsz;
    allocator_object = (struct memprof_range){info->dlpi_addr, info->dlpi_addr + end};
    const char *name = strrchr(info->dlpi_name, '/');
    const ElfW(Phdr) *tls = memprof_object_segment(&object, PT_TLS, 0);
    if (name && strstr(name, "alloc"))
        memprof_allocator_library = (struct memprof_allocator_library){
            allocator_object, (uintptr_t)info->dlpi_tls_data - (uintptr_t)&memprof_own_stack,
            tls && info->dlpi_tls_data ? tls->p_memsz : 0};
    return true;
}

static bool is_in_allocator_object(uintptr_t address)
{
    if (!allocator_object.end)
        dl_iterate_phdr(find_allocator_object, NULL);
    return memprof_range_holds(allocator_object, address);
}
#else
#define is_in_allocator_object(address) ((void)(address), true)
#endif

static bool is_allocators_call(const void *return_address)
{
    const struct memprof_context *context = memprof_running_context;
    bool has_context = context != &memprof_no_context;
    if (memprof_is_off || memprof_holds_lock())
        return false;
    bool is_allocators_code = memprof_malloc_spacing != MEMPROF_LIBC_SPACING &&
                              is_in_allocator_object((uintptr_t)return_address);
    if (has_context && context->in_allocator && !context->interrupts_allocator)
        return true;
    if (!is_allocators_code)
        return false;
    /* One that is linked into other code is known by its constructor: that has no probes, and runs
       before there is any block. */
    return memprof_allocator_library.memory.end ||
           (!memprof_all_leaves && !memprof_link_address(MEMPROF_ABI(thread).top));
}

static void *note_mapping(void *pages, size_t size, const void *return_address)
{
    if (pages != MAP_FAILED && is_allocators_call(return_address))
        memprof_allocator_mapped((uintptr_t)pages, size);
    return pages;
}

/* A program that reaches io_uring by its own instructions still has to map the ring. */
static void note_ring(int flags, int file, off64_t offset)
{
    enum { SUBMISSION_ENTRIES = 0x10000000 };
    struct stat64 status;
    if (offset == SUBMISSION_ENTRIES && flags & MAP_SHARED && fstat64(file, &status) == 0 &&
        status.st_size == 0 && !S_ISCHR(status.st_mode) && !S_ISBLK(status.st_mode))
        memprof_sampling_io_uring_seen();
}

#define MAPPER(name, offset_type)                                                                  \
    MEMPROF_INTERCEPTOR(                                                                           \
        void *, name,                                                                              \
        (void *address, size_t size, int protection, int flags, int file, offset_type offset))     \
    {                                                                                              \
        note_ring(flags, file, offset);                                                            \
        return note_mapping(real_##name(address, size, protection, flags, file, offset), size,     \
                            __builtin_return_address(0));                                          \
    }

MAPPER(mmap, __off_t)
MAPPER(mmap64, off64_t)

MEMPROF_INTERCEPTOR(int, munmap, (void *pages, size_t size))
{
    /* First, as another thread may get these pages at once. */
    memprof_pages_unmapped((uintptr_t)pages, size);
    return real_munmap(pages, size);
}

MEMPROF_INTERCEPTOR(void *, mremap, (void *pages, size_t size, size_t new_size, int flags, ...))
{
    va_list list;
    va_start(list, flags);
    void *target = va_arg(list, void *);
    va_end(list);
    memprof_pages_unmapped((uintptr_t)pages, size);
    void *moved = real_mremap(pages, size, new_size, flags, target);
    note_mapping(moved == MAP_FAILED ? pages : moved, moved == MAP_FAILED ? size : new_size,
                 __builtin_return_address(0));
    return moved;
}

MEMPROF_INTERCEPTOR(void *, sbrk, (intptr_t increment))
{
    char *old = real_sbrk(increment);
    if (old != (char *)-1 && increment != 0 && !is_allocators_call(__builtin_return_address(0)))
        memprof_program_moved_break((uintptr_t)old, (uintptr_t)(old + increment));
    return old;
}

MEMPROF_INTERCEPTOR(int, brk, (void *end))
{
    uintptr_t old = memprof_libc_break();
    int result = real_brk(end);
    if (result == 0 && !is_allocators_call(__builtin_return_address(0)))
        memprof_program_moved_break(old, memprof_libc_break());
    return result;
}
