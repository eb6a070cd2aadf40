/* SPDX-License-Identifier: 0BSD */
/* Calls that take memory from the system. They tell the allocator's memory from the program's,
   whatever the allocator. */
#include "heap/mappings.h"
#include "heap/blocks.h"
#include "heap/heap.h"
#include "intercept/interceptor.h"
#include "leak/allocator_memory.h"
#include "resident/resident.h"
#include "sample/sampling.h"
#include "thread/frames.h"
#include "thread/stack_records.h"

#include <stdarg.h>

#ifdef MEMPROF_SHARED
#include "record/loaded_object.h"

#include <string.h>

/* The loaded object that defines malloc. */
static struct memprof_range allocator_object;

static bool find_allocator_object(struct memprof_object *object, MEMPROF_UNUSED void *data)
{
    if (!memprof_default_definition(object, memprof_symbol_name("malloc")))
        return false;
    const struct dl_phdr_info *info = object->info;
    allocator_object = memprof_loaded_range(info);
    const char *name = strrchr(info->dlpi_name, '/');
    const ElfW(Phdr) *tls = memprof_find_segment(info, PT_TLS, 0);
    if (name && strstr(name, "alloc"))
        memprof_allocator_library = (struct memprof_allocator_library){
            allocator_object, (uintptr_t)info->dlpi_tls_data - memprof_own_stack_address(),
            tls && info->dlpi_tls_data ? tls->p_memsz : 0};
    return true;
}

static bool is_in_allocator_object(uintptr_t address)
{
    if (!allocator_object.end)
        memprof_visit_objects(find_allocator_object, NULL);
    return memprof_range_holds(allocator_object, address);
}
#else
#define is_in_allocator_object(address) ((void)(address), true)
#endif

static bool is_allocators_call(const void *return_address)
{
    const struct memprof_context *context = memprof_running_context;
    bool has_context = context != &memprof_no_context;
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

static bool is_watching(void)
{
    return !memprof_is_off && !memprof_holds_lock();
}

static struct memprof_region pages_at(const void *start, size_t size)
{
    return (struct memprof_region){.start = (uintptr_t)start,
                                   .end = (uintptr_t)start + memprof_whole_pages(size)};
}

/* Sparse arenas and virtual machines take far more addresses than they will fill. */
static bool is_reservation(size_t size, int protection, int flags)
{
    enum { GIB = 1 << 30, LEAST_GIB = 4 };
    return size / GIB >= LEAST_GIB && (protection == PROT_NONE || flags & MAP_NORESERVE);
}

/* REGION has the kind that it is if the program made it. */
static void note_mapping(struct memprof_region region, const void *pages, size_t size,
                         struct memprof_caller caller)
{
    region.start = (uintptr_t)pages;
    region.end = pages_at(pages, size).end;
    region.totals = NULL;
    if (is_allocators_call((const void *)caller.address))
        region.kind = MEMPROF_ALLOCATOR_REGION;
    bool is_counted = region.kind == MEMPROF_ANONYMOUS_REGION;
    if (is_counted)
        region.totals = memprof_mapping_totals(caller);
    memprof_mappings_replace(&region);
    if (is_counted)
        memprof_resident_poll();
}

/* Comes before the call, as another thread may get these pages at once. Returns what was there. */
static struct memprof_region note_unmapping(const void *pages, size_t size)
{
    struct memprof_region region = pages_at(pages, size);
    if (region.start != memprof_whole_pages(region.start))
        return (struct memprof_region){0};
    memprof_mappings_replace(&region);
    return region;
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
        void *pages = real_##name(address, size, protection, flags, file, offset);                 \
        if (pages != MAP_FAILED && is_watching())                                                  \
            note_mapping((struct memprof_region){.kind = flags & MAP_ANONYMOUS                     \
                                                             ? MEMPROF_ANONYMOUS_REGION            \
                                                             : MEMPROF_FILE_REGION,                \
                                                 .is_shared = flags & MAP_SHARED,                  \
                                                 .is_reservation =                                 \
                                                     is_reservation(size, protection, flags)},     \
                         pages, size, MEMPROF_CALLER());                                           \
        return pages;                                                                              \
    }

#if MEMPROF_LIBC_HAS_GNU_NAMES
MAPPER(mmap, __off_t)
MAPPER(mmap64, off64_t)
#else
MAPPER(mmap, off_t)
#endif

MEMPROF_INTERCEPTOR(int, munmap, (void *pages, size_t size))
{
    if (is_watching()) {
        if (!is_allocators_call(__builtin_return_address(0)))
            memprof_resident_unmapping(size);
        note_unmapping(pages, size);
    }
    return real_munmap(pages, size);
}

MEMPROF_INTERCEPTOR(void *, mremap, (void *pages, size_t size, size_t new_size, int flags, ...))
{
    enum { KEEPS_OLD_MAPPING = 4 }; /* MREMAP_DONTUNMAP */
    va_list list;
    va_start(list, flags);
    void *target = va_arg(list, void *);
    va_end(list);
    if (!is_watching())
        return real_mremap(pages, size, new_size, flags, target);
    struct memprof_region old = note_unmapping(pages, size);
    const struct memprof_region was = old;
    void *moved = real_mremap(pages, size, new_size, flags, target);
    if (moved == MAP_FAILED || flags & KEEPS_OLD_MAPPING) {
        old.start = (uintptr_t)pages;
        old.end = pages_at(pages, size).end < old.end ? pages_at(pages, size).end : old.end;
        memprof_mappings_replace(&old);
    }
    if (moved != MAP_FAILED)
        note_mapping(was, moved, new_size, MEMPROF_CALLER());
    return moved;
}

static void note_break(uintptr_t from, uintptr_t to, const void *return_address)
{
    if (!is_watching() || is_allocators_call(return_address))
        return;
    memprof_mappings_replace(
        &(struct memprof_region){.start = MIN(from, to),
                                 .end = MAX(from, to),
                                 .kind = from < to ? MEMPROF_BREAK_REGION : MEMPROF_NO_REGION});
}

MEMPROF_INTERCEPTOR(void *, sbrk, (intptr_t increment))
{
    char *old = real_sbrk(increment);
    if (old != (char *)-1 && increment != 0)
        note_break((uintptr_t)old, (uintptr_t)(old + increment), __builtin_return_address(0));
    return old;
}

MEMPROF_INTERCEPTOR(int, brk, (void *end))
{
    uintptr_t old = memprof_libc_break();
    int result = real_brk(end);
    if (result == 0)
        note_break(old, memprof_libc_break(), __builtin_return_address(0));
    return result;
}
