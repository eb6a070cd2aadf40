/* SPDX-License-Identifier: 0BSD */
/* A static program registers its unwind tables with libgcc, which allocates when it first searches
   them. The leak check may not allocate, so it gets its answers from the linker's sorted index. */
#include "intercept/interceptor.h"
#include "leak/exit_frames.h"
#include "registers.h"

#include <link.h>
#include <sys/auxv.h>

#if defined MEMPROF_PRESERVED_REGISTERS && MEMPROF_LIBC_HAS_UNWIND_TABLES

/* .eh_frame_hdr, with the encodings that all linkers use. Offsets count from its start. */
struct frame_index {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
    struct {
        int32_t function, description;
    } entries[];
};
enum { INDEX_VERSION = 1, OFFSET_FROM_INDEX = 0x3b };

struct frame_description {
    uint32_t length, common_part, function, function_size;
};

struct bases {
    void *text, *data, *function;
};

static const struct frame_index *find_index(void)
{
    extern const char __ehdr_start[] MEMPROF_HIDDEN __attribute__((weak));
    const ElfW(Phdr) *segments = (const void *)getauxval(AT_PHDR), *index = NULL, *first = NULL;
    for (size_t i = getauxval(AT_PHNUM); i-- > 0;) {
        index = segments[i].p_type == PT_GNU_EH_FRAME ? &segments[i] : index;
        first = segments[i].p_type == PT_LOAD ? &segments[i] : first;
    }
    return index && first && __ehdr_start
               ? (const void *)((uintptr_t)__ehdr_start + index->p_vaddr - first->p_vaddr)
               : NULL;
}

MEMPROF_INTERCEPTOR(const void *, _Unwind_Find_FDE, (void *address, struct bases *bases))
{
    if (!memprof_is_unwinding)
        return real__Unwind_Find_FDE(address, bases);
    const struct frame_index *index = find_index();
    if (!index || index->version != INDEX_VERSION || index->entry_encoding != OFFSET_FROM_INDEX ||
        index->count == 0)
        return NULL;
    intptr_t offset = (intptr_t)address - (intptr_t)index;
    size_t low = 0;
    for (size_t high = index->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(index->entries[middle].function <= offset ? &low : &high) = middle;
    }
    const struct frame_description *description =
        (const void *)((const char *)index + index->entries[low].description);
    *bases = (struct bases){.function = (char *)index + index->entries[low].function};
    return (uintptr_t)(offset - index->entries[low].function) < description->function_size
               ? description
               : NULL;
}

#endif
