/* SPDX-License-Identifier: 0BSD */
/* The functions of the system heap, by name. The shared runtime seeks them in every library.
   'memprof cc' seeks them in what it links, and writes a wrapper for each. */
#ifndef MEMPROF_ALLOCATORS_H
#define MEMPROF_ALLOCATORS_H

#include <memprof/abi.h>

enum memprof_effect {
    MEMPROF_ALLOCATES,
    MEMPROF_NEWS, /* may cut its block from one of malloc's */
    MEMPROF_FREES,
    MEMPROF_REALLOCATES,
    MEMPROF_REALLOCATES_OR_FREES,
    MEMPROF_RESIZES,       /* in place, or returns null */
    MEMPROF_RESIZES_UP_TO, /* in place, by up to COUNT bytes more; returns the usable size */
    /* These two return 0 for success. BLOCK points to the block's address. */
    MEMPROF_STORES,
    MEMPROF_REALLOCATES_STORED,
    MEMPROF_COPIES_STRING, /* to BLOCK, if that is not null */
    MEMPROF_COPIES_16_BIT_STRING,
    MEMPROF_STORES_STRING,
    /* mimalloc's heaps, whose own records are not the program's blocks. */
    MEMPROF_MAKES_HEAP,
    MEMPROF_DELETES_HEAP,
    MEMPROF_DESTROYS_HEAP
};

/* BLOCK, SIZE and COUNT number the arguments from 1; 0 is none. */
struct memprof_signature {
    uint8_t effect, block, size, count;
};

struct memprof_allocator {
    void (*real)(void);
    /* MEMPROF_HEAP_VISITOR, for MEMPROF_DESTROYS_HEAP. */
    void (*visit_heap)(void);
    struct memprof_signature signature;
    uint8_t is_indirect; /* REAL is an IFUNC's resolver */
};
#define MEMPROF_HEAP_VISITOR "mi_heap_visit_blocks"

uintptr_t MEMPROF_ABI(call_allocator)(const struct memprof_allocator *allocator,
                                      const uintptr_t *arguments, void *frame,
                                      void *return_address);

/* Every argument is a word. Passing on more than there are does no harm. */
#define MEMPROF_WORDS (uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f)

/* The body of a function of MEMPROF_WORDS that stands for ALLOCATOR. */
#define MEMPROF_FORWARD_TO(allocator)                                                              \
    {                                                                                              \
        const uintptr_t arguments[] = {a, b, c, d, e, f};                                          \
        return MEMPROF_ABI(call_allocator)(allocator, arguments, __builtin_dwarf_cfa(),            \
                                           __builtin_return_address(0));                           \
    }

/* A program's MEMPROF_ABI(wrappers) lists these, up to one that is zero. */
struct memprof_wrapper {
    void (*real)(void), (*wrapper)(void);
};

/* Variables in which allocators keep the addresses of blocks, or sizes that look like them. A
   program that is linked with some has the function, which visits those; one that is thread-local
   is the calling thread's. */
#define MEMPROF_ALLOCATOR_VARIABLES                                                                \
    "je_tsd_tls", "_ZN8tcmalloc6Static14central_cache_E", "_ZN8tcmalloc6Static9pageheap_E",        \
        "TCMalloc_SystemTaken", "_ZN8tcmalloc11ThreadCache22unclaimed_cache_space_E",              \
        ("_ZN61FLAG__namespace_do_not_use_directly_use_DECLARE_int64_instead43"                    \
         "FLAGS_tcmalloc_large_alloc_report_thresholdE"),                                          \
        "_mi_heap_main"
typedef void memprof_variable_visitor(const void *start, uintptr_t size, int is_thread_local);
void MEMPROF_ABI(visit_allocator_variables)(memprof_variable_visitor *visit)
    __attribute__((weak, visibility("default")));

/* Names are arrays, since pointers would have to be relocated at every start. */
struct memprof_allocator_name {
    char name[40];
    struct memprof_signature signature;
};

enum memprof_name_list {
    MEMPROF_C_NAMES,
    MEMPROF_CXX_NAMES,
    MEMPROF_JEMALLOC_NAMES,
    MEMPROF_TCMALLOC_NAMES,
    MEMPROF_MIMALLOC_NAMES,
    MEMPROF_TBB_NAMES
};

/* An empty name ends each list. In C++'s, '#' stands for size_t's letter. */
static const struct memprof_allocator_name memprof_allocator_names[] = {
    {"malloc", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"calloc", {MEMPROF_ALLOCATES, 0, 2, 1}},
    {"memalign", {MEMPROF_ALLOCATES, 0, 2, 0}},
    {"aligned_alloc", {MEMPROF_ALLOCATES, 0, 2, 0}},
    {"valloc", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"pvalloc", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"_aligned_malloc", {MEMPROF_ALLOCATES, 0, 2, 0}},
    {"posix_memalign", {MEMPROF_STORES, 1, 3, 0}},
    {"__posix_memalign", {MEMPROF_STORES, 1, 3, 0}},
    {"realloc", {MEMPROF_REALLOCATES, 1, 2, 0}},
    {"reallocarray", {MEMPROF_REALLOCATES, 1, 3, 2}},
    {"reallocf", {MEMPROF_REALLOCATES_OR_FREES, 1, 2, 0}},
    {"reallocarr", {MEMPROF_REALLOCATES_STORED, 1, 3, 2}},
    {"free", {MEMPROF_FREES, 1, 0, 0}},
    {"cfree", {MEMPROF_FREES, 1, 0, 0}},
    {"vfree", {MEMPROF_FREES, 1, 0, 0}},
    {"free_sized", {MEMPROF_FREES, 1, 0, 0}},
    {"free_aligned_sized", {MEMPROF_FREES, 1, 0, 0}},
    {"", {0, 0, 0, 0}},

    {"nw#", {MEMPROF_NEWS, 0, 1, 0}},
    {"nw#RKSt9nothrow_t", {MEMPROF_NEWS, 0, 1, 0}},
    {"nw#St11align_val_t", {MEMPROF_NEWS, 0, 1, 0}},
    {"nw#St11align_val_tRKSt9nothrow_t", {MEMPROF_NEWS, 0, 1, 0}},
    {"na#", {MEMPROF_NEWS, 0, 1, 0}},
    {"na#RKSt9nothrow_t", {MEMPROF_NEWS, 0, 1, 0}},
    {"na#St11align_val_t", {MEMPROF_NEWS, 0, 1, 0}},
    {"na#St11align_val_tRKSt9nothrow_t", {MEMPROF_NEWS, 0, 1, 0}},
    {"dlPv", {MEMPROF_FREES, 1, 0, 0}},
    {"dlPv#", {MEMPROF_FREES, 1, 0, 0}},
    {"dlPvRKSt9nothrow_t", {MEMPROF_FREES, 1, 0, 0}},
    {"dlPvSt11align_val_t", {MEMPROF_FREES, 1, 0, 0}},
    {"dlPv#St11align_val_t", {MEMPROF_FREES, 1, 0, 0}},
    {"dlPvSt11align_val_tRKSt9nothrow_t", {MEMPROF_FREES, 1, 0, 0}},
    {"daPv", {MEMPROF_FREES, 1, 0, 0}},
    {"daPv#", {MEMPROF_FREES, 1, 0, 0}},
    {"daPvRKSt9nothrow_t", {MEMPROF_FREES, 1, 0, 0}},
    {"daPvSt11align_val_t", {MEMPROF_FREES, 1, 0, 0}},
    {"daPv#St11align_val_t", {MEMPROF_FREES, 1, 0, 0}},
    {"daPvSt11align_val_tRKSt9nothrow_t", {MEMPROF_FREES, 1, 0, 0}},
    {"", {0, 0, 0, 0}},

    {"mallocx", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"rallocx", {MEMPROF_REALLOCATES, 1, 2, 0}},
    {"xallocx", {MEMPROF_RESIZES_UP_TO, 1, 2, 3}},
    {"dallocx", {MEMPROF_FREES, 1, 0, 0}},
    {"sdallocx", {MEMPROF_FREES, 1, 0, 0}},
    {"", {0, 0, 0, 0}},

    {"malloc_skip_new_handler", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"new", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"new_nothrow", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"new_aligned", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"new_aligned_nothrow", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"newarray", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"newarray_nothrow", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"newarray_aligned", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"newarray_aligned_nothrow", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"delete", {MEMPROF_FREES, 1, 0, 0}},
    {"delete_sized", {MEMPROF_FREES, 1, 0, 0}},
    {"delete_nothrow", {MEMPROF_FREES, 1, 0, 0}},
    {"delete_aligned", {MEMPROF_FREES, 1, 0, 0}},
    {"delete_sized_aligned", {MEMPROF_FREES, 1, 0, 0}},
    {"delete_aligned_nothrow", {MEMPROF_FREES, 1, 0, 0}},
    {"deletearray", {MEMPROF_FREES, 1, 0, 0}},
    {"deletearray_sized", {MEMPROF_FREES, 1, 0, 0}},
    {"deletearray_nothrow", {MEMPROF_FREES, 1, 0, 0}},
    {"deletearray_aligned", {MEMPROF_FREES, 1, 0, 0}},
    {"deletearray_sized_aligned", {MEMPROF_FREES, 1, 0, 0}},
    {"deletearray_aligned_nothrow", {MEMPROF_FREES, 1, 0, 0}},
    {"", {0, 0, 0, 0}},

    {"heap_malloc", {MEMPROF_ALLOCATES, 0, 2, 0}},
    {"zalloc", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"heap_zalloc", {MEMPROF_ALLOCATES, 0, 2, 0}},
    {"heap_calloc", {MEMPROF_ALLOCATES, 0, 3, 2}},
    {"heap_realloc", {MEMPROF_REALLOCATES, 2, 3, 0}},
    {"rezalloc", {MEMPROF_REALLOCATES, 1, 2, 0}},
    {"heap_rezalloc", {MEMPROF_REALLOCATES, 2, 3, 0}},
    {"recalloc", {MEMPROF_REALLOCATES, 1, 3, 2}},
    {"heap_recalloc", {MEMPROF_REALLOCATES, 2, 4, 3}},
    {"malloc_aligned", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"heap_malloc_aligned", {MEMPROF_ALLOCATES, 0, 2, 0}},
    {"zalloc_aligned", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"heap_zalloc_aligned", {MEMPROF_ALLOCATES, 0, 2, 0}},
    {"calloc_aligned", {MEMPROF_ALLOCATES, 0, 2, 1}},
    {"heap_calloc_aligned", {MEMPROF_ALLOCATES, 0, 3, 2}},
    {"realloc_aligned", {MEMPROF_REALLOCATES, 1, 2, 0}},
    {"heap_realloc_aligned", {MEMPROF_REALLOCATES, 2, 3, 0}},
    {"rezalloc_aligned", {MEMPROF_REALLOCATES, 1, 2, 0}},
    {"heap_rezalloc_aligned", {MEMPROF_REALLOCATES, 2, 3, 0}},
    {"recalloc_aligned", {MEMPROF_REALLOCATES, 1, 3, 2}},
    {"heap_recalloc_aligned", {MEMPROF_REALLOCATES, 2, 4, 3}},
    {"malloc_aligned_at", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"heap_malloc_aligned_at", {MEMPROF_ALLOCATES, 0, 2, 0}},
    {"zalloc_aligned_at", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"heap_zalloc_aligned_at", {MEMPROF_ALLOCATES, 0, 2, 0}},
    {"calloc_aligned_at", {MEMPROF_ALLOCATES, 0, 2, 1}},
    {"heap_calloc_aligned_at", {MEMPROF_ALLOCATES, 0, 3, 2}},
    {"realloc_aligned_at", {MEMPROF_REALLOCATES, 1, 2, 0}},
    {"heap_realloc_aligned_at", {MEMPROF_REALLOCATES, 2, 3, 0}},
    {"rezalloc_aligned_at", {MEMPROF_REALLOCATES, 1, 2, 0}},
    {"heap_rezalloc_aligned_at", {MEMPROF_REALLOCATES, 2, 3, 0}},
    {"recalloc_aligned_at", {MEMPROF_REALLOCATES, 1, 3, 2}},
    {"heap_recalloc_aligned_at", {MEMPROF_REALLOCATES, 2, 4, 3}},
    {"malloc_small", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"heap_malloc_small", {MEMPROF_ALLOCATES, 0, 2, 0}},
    {"zalloc_small", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"heap_zalloc_small", {MEMPROF_ALLOCATES, 0, 2, 0}},
    {"mallocn", {MEMPROF_ALLOCATES, 0, 2, 1}},
    {"heap_mallocn", {MEMPROF_ALLOCATES, 0, 3, 2}},
    {"reallocn", {MEMPROF_REALLOCATES, 1, 3, 2}},
    {"heap_reallocn", {MEMPROF_REALLOCATES, 2, 4, 3}},
    {"heap_reallocf", {MEMPROF_REALLOCATES_OR_FREES, 2, 3, 0}},
    {"strdup", {MEMPROF_COPIES_STRING, 0, 0, 0}},
    {"heap_strdup", {MEMPROF_COPIES_STRING, 0, 0, 0}},
    {"strndup", {MEMPROF_COPIES_STRING, 0, 0, 0}},
    {"heap_strndup", {MEMPROF_COPIES_STRING, 0, 0, 0}},
    {"realpath", {MEMPROF_COPIES_STRING, 2, 0, 0}},
    {"heap_realpath", {MEMPROF_COPIES_STRING, 3, 0, 0}},
    {"mbsdup", {MEMPROF_COPIES_STRING, 0, 0, 0}},
    {"wcsdup", {MEMPROF_COPIES_16_BIT_STRING, 0, 0, 0}},
    {"dupenv_s", {MEMPROF_STORES_STRING, 1, 0, 0}},
    {"aligned_recalloc", {MEMPROF_REALLOCATES, 1, 3, 2}},
    {"aligned_offset_recalloc", {MEMPROF_REALLOCATES, 1, 3, 2}},
    {"expand", {MEMPROF_RESIZES, 1, 2, 0}},
    {"_expand", {MEMPROF_RESIZES, 1, 2, 0}},
    {"new", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"new_nothrow", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"new_aligned", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"new_aligned_nothrow", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"new_n", {MEMPROF_ALLOCATES, 0, 2, 1}},
    {"new_realloc", {MEMPROF_REALLOCATES, 1, 2, 0}},
    {"new_reallocn", {MEMPROF_REALLOCATES, 1, 3, 2}},
    {"heap_alloc_new", {MEMPROF_ALLOCATES, 0, 2, 0}},
    {"heap_alloc_new_n", {MEMPROF_ALLOCATES, 0, 3, 2}},
    {"free_size", {MEMPROF_FREES, 1, 0, 0}},
    {"free_size_aligned", {MEMPROF_FREES, 1, 0, 0}},
    {"free_aligned", {MEMPROF_FREES, 1, 0, 0}},
    {"heap_new", {MEMPROF_MAKES_HEAP, 0, 0, 0}},
    {"heap_new_in_arena", {MEMPROF_MAKES_HEAP, 0, 0, 0}},
    {"heap_new_ex", {MEMPROF_MAKES_HEAP, 0, 0, 0}},
    {"heap_delete", {MEMPROF_DELETES_HEAP, 1, 0, 0}},
    {"heap_destroy", {MEMPROF_DESTROYS_HEAP, 1, 0, 0}},
    {"", {0, 0, 0, 0}},

    {"aligned_malloc", {MEMPROF_ALLOCATES, 0, 1, 0}},
    {"aligned_realloc", {MEMPROF_REALLOCATES, 1, 2, 0}},
    {"aligned_free", {MEMPROF_FREES, 1, 0, 0}},
    {"", {0, 0, 0, 0}},
};

/* A list of names with a prefix. It is sought only in a file that defines one of its signs, since
   other code may have a "cfree" or an "mi_new" too. */
struct memprof_allocator_family {
    char prefix[12];
    char signs[2][20];
    uint8_t list;
    uint8_t is_standard; /* memprof.specs wraps what a static link needs of it */
};

static const struct memprof_allocator_family memprof_allocator_families[] = {
    {"", {"malloc"}, MEMPROF_C_NAMES, 1},
    {"__libc_", {"__libc_malloc"}, MEMPROF_C_NAMES, 1},
    {"_Z", {"_Znwm", "_Znwj"}, MEMPROF_CXX_NAMES, 1},
    {"", {"mallocx", "sdallocx"}, MEMPROF_JEMALLOC_NAMES, 0},
    {"je_", {"je_malloc", "je_free"}, MEMPROF_C_NAMES, 0},
    {"je_", {"je_mallocx"}, MEMPROF_JEMALLOC_NAMES, 0},
    {"tc_", {"tc_malloc"}, MEMPROF_C_NAMES, 0},
    {"tc_", {"tc_malloc"}, MEMPROF_TCMALLOC_NAMES, 0},
    {"mi_", {"mi_malloc", "_mi_malloc_generic"}, MEMPROF_C_NAMES, 0},
    {"mi_", {"mi_malloc", "_mi_malloc_generic"}, MEMPROF_MIMALLOC_NAMES, 0},
    {"scalable_", {"scalable_malloc"}, MEMPROF_C_NAMES, 0},
    {"scalable_", {"scalable_malloc"}, MEMPROF_TBB_NAMES, 0},
};

enum {
    MEMPROF_ALLOCATOR_FAMILIES =
        sizeof memprof_allocator_families / sizeof *memprof_allocator_families,
    MEMPROF_ALLOCATOR_SYMBOL_SIZE = 48
};

static inline const struct memprof_allocator_name *
memprof_first_allocator(const struct memprof_allocator_family *family)
{
    const struct memprof_allocator_name *entry = memprof_allocator_names;
    for (unsigned list = 0; list < family->list; entry++)
        list += !entry->name[0];
    return entry;
}

static inline void memprof_allocator_symbol(char symbol[MEMPROF_ALLOCATOR_SYMBOL_SIZE],
                                            const struct memprof_allocator_family *family,
                                            const struct memprof_allocator_name *entry,
                                            char size_letter)
{
    for (const char *letter = family->prefix; *letter; letter++)
        *symbol++ = *letter;
    for (const char *letter = entry->name; *letter; letter++)
        *symbol++ = (char)(*letter == '#' ? size_letter : *letter);
    *symbol = '\0';
}

#endif
