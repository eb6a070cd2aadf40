/* SPDX-License-Identifier: 0BSD */
#include "bind/thread_storage.h"

#include "record/loaded_object.h"
#include "thread/thread_state.h"

#include <string.h>

static const char name[] = MEMPROF_ABI_NAME(thread);

static void shift(struct memprof_object *object, uintptr_t *place, uintptr_t distance)
{
    if (!memprof_object_write(object, place, *place + distance))
        memprof_lose(MEMPROF_LOST_PATHS);
}

/* Every relocation that names the state holds its offset from the thread pointer. */
static void shift_references(struct memprof_object *object, int table, int size, size_t step,
                             uintptr_t distance)
{
    const char *entries = memprof_object_table(object, table);
    for (size_t at = 0; entries && at < object->tags[size]; at += step) {
        const ElfW(Rel) *entry = (const void *)(entries + at);
        size_t index = entry->r_info >> (sizeof entry->r_info == 8 ? 32 : 8);
        const ElfW(Sym) *symbol = memprof_object_symbol(object, index);
        if (ELF32_ST_TYPE(symbol->st_info) == STT_TLS &&
            strcmp(memprof_symbol_text(object, symbol), name) == 0)
            shift(object, (uintptr_t *)(object->info->dlpi_addr + entry->r_offset), distance);
    }
}

/* How far the executable's state is from the one in use; 0 if it has none. */
static uintptr_t distance_to_programs(const struct memprof_object *object)
{
    static const struct memprof_thread fresh = MEMPROF_NEW_THREAD_STATE;
    const struct dl_phdr_info *info = object->info;
    const ElfW(Phdr) *segment = memprof_object_segment(object, PT_TLS, 0);
    const char *image = segment ? (const char *)(info->dlpi_addr + segment->p_vaddr) : NULL;
    const char *found = image ? memmem(image, segment->p_filesz, &fresh, sizeof fresh) : NULL;
    return found && info->dlpi_tls_data ? (uintptr_t)info->dlpi_tls_data + (size_t)(found - image) -
                                              (uintptr_t)&MEMPROF_ABI(thread)
                                        : 0;
}

static int rebind(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    uintptr_t *distance = data;
    struct memprof_object object;
    if (!memprof_object_open(&object, info))
        return !*distance;
    /* The program comes first. */
    if (!*distance && !(*distance = distance_to_programs(&object)))
        return true;
    shift_references(&object, DT_RELA, DT_RELASZ, sizeof(ElfW(Rela)), *distance);
    shift_references(&object, DT_REL, DT_RELSZ, sizeof(ElfW(Rel)), *distance);
    /* For the libraries that are loaded later. */
    size_t index = memprof_default_definition(&object, memprof_symbol_name(name));
    ElfW(Sym) *symbol = index ? memprof_object_writable_symbol(&object, index) : NULL;
    if (symbol)
        symbol->st_value += *distance;
    else if (index)
        memprof_lose(MEMPROF_LOST_PATHS);
    memprof_object_close(&object);
    return false;
}

void memprof_bind_thread_state(void)
{
    dl_iterate_phdr(rebind, &(uintptr_t){0});
}
