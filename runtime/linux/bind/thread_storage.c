/* SPDX-License-Identifier: 0BSD */
#include "bind/thread_storage.h"

#include "record/loaded_object.h"
#include "thread/thread_state.h"

#include <string.h>

static const char name[] = MEMPROF_ABI_NAME(thread);

/* Every relocation that names the state holds its offset from the thread pointer. */
static void shift(struct memprof_object *object, uintptr_t *place, const ElfW(Sym) * symbol,
                  void *distance)
{
    if (ELF32_ST_TYPE(symbol->st_info) == STT_TLS &&
        strcmp(memprof_symbol_text(object, symbol), name) == 0 &&
        !memprof_object_write(object, place, *place + *(const uintptr_t *)distance))
        memprof_lose(MEMPROF_LOST_PATHS);
}

/* How far the executable's state is from the one in use; 0 if it has none. */
static uintptr_t distance_to_programs(const struct memprof_object *object)
{
    static const struct memprof_thread fresh = MEMPROF_NEW_THREAD_STATE;
    const struct dl_phdr_info *info = object->info;
    const ElfW(Phdr) *segment = memprof_find_segment(object->info, PT_TLS, 0);
    const char *image = segment ? (const char *)memprof_segment_start(info, segment) : NULL;
    const char *found = image ? memmem(image, segment->p_filesz, &fresh, sizeof fresh) : NULL;
    return found && info->dlpi_tls_data ? (uintptr_t)info->dlpi_tls_data + (size_t)(found - image) -
                                              (uintptr_t)&MEMPROF_ABI(thread)
                                        : 0;
}

static bool rebind(struct memprof_object *object, void *data)
{
    uintptr_t *distance = data;
    /* The program comes first. */
    if (!*distance && !(*distance = distance_to_programs(object)))
        return true;
    memprof_visit_relocations(object, DT_RELA, shift, distance);
    memprof_visit_relocations(object, DT_REL, shift, distance);
    /* For the libraries that are loaded later. */
    size_t index = memprof_default_definition(object, memprof_symbol_name(name));
    ElfW(Sym) *symbol = index ? memprof_object_writable_symbol(object, index) : NULL;
    if (symbol)
        symbol->st_value += *distance;
    else if (index)
        memprof_lose(MEMPROF_LOST_PATHS);
    return false;
}

void memprof_bind_thread_state(void)
{
    memprof_visit_objects(rebind, &(uintptr_t){0});
}
