/* SPDX-License-Identifier: 0BSD */
#include "record/modules.h"

#include "containers/hash.h"
#include "record/arcs.h"
#include "sys/proc.h"
#include "sys/runtime_stack.h"
#include "sys/segments.h"
#include "thread/frames.h"
#include "unwind/steps.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

/* A file at one address. Loading it elsewhere makes another, of the same index. */
struct placement {
    struct placement *next;
    uintptr_t bias, start, end;
    atomic_uint seen; /* the latest walk that met it; 0 once it is unloaded */
    uint16_t index, segment_count;
    const ElfW(Phdr) * segments;
    bool came_later; /* than the program */
};

struct function {
    struct memprof_link link; /* its module and half of its key */
    const struct memprof_function *record;
};

atomic_uint memprof_unloads;

struct memprof_table memprof_modules_table = {
    .kind = MEMPROF_MODULES, .capacity = 4 << 20, .is_inherited = true};
static struct memprof_table functions = {
    .kind = MEMPROF_FUNCTIONS, .capacity = 64 << 20, .is_inherited = true};
static _Atomic(struct placement *) placements;
static struct memprof_hash registered;
static unsigned walks;
static bool has_looked;
static atomic_uint closings;
static _Atomic uint32_t process_that_closed;

static void read_build_id(struct memprof_module *module, const char *notes,
                          const ElfW(Phdr) * segment)
{
    size_t padding = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t content = (at + sizeof *note + note->n_namesz + padding) & ~padding;
        at = (content + note->n_descsz + padding) & ~padding;
        if (at > segment->p_memsz || note->n_type != NT_GNU_BUILD_ID || note->n_namesz != 4 ||
            memcmp(note + 1, "GNU", 4) != 0 || note->n_descsz > sizeof module->build_id)
            continue;
        module->build_id_size = note->n_descsz;
        memcpy(module->build_id, notes + content, note->n_descsz);
    }
}

static uint32_t name_file(const char *name, uintptr_t start)
{
    static char path[2 * PATH_MAX];
    /* Not every libc has a name for it. */
    if (start == getauxval(AT_SYSINFO_EHDR))
        return memprof_name("linux-vdso.so.1");
    if (memprof_libc_names_program(name))
        name = "";
    if (*name == '/')
        return memprof_name(name);
    /* If the loader was run as a command, it is the kernel's idea of the program. */
    bool by_loader = !getauxval(AT_BASE) && memprof_libc_loader()->r_ldbase;
    /* The directory may have changed since a library was loaded. */
    if ((*name || by_loader) && memprof_mapped_file(start, path, PATH_MAX))
        return memprof_name(path);
    if (!*name) {
        ssize_t length = readlink("/proc/self/exe", path, PATH_MAX);
        if (length > 0) {
            path[length] = '\0';
            return memprof_name(path);
        }
        name = (const char *)getauxval(AT_EXECFN);
    }
    if (!name || *name == '/' || strlen(name) >= PATH_MAX - 1 || !getcwd(path, PATH_MAX))
        return memprof_name(name);
    char *end = path + strlen(path);
    *end++ = '/';
    memcpy(end, name, strlen(name) + 1);
    return memprof_name(path);
}

static struct memprof_module describe(const struct dl_phdr_info *info)
{
    struct memprof_range range = memprof_loaded_range(info);
    struct memprof_module module = {
        .bias = info->dlpi_addr, .start = range.start, .end = range.end};
    FOR_EACH_SEGMENT (segment, info, PT_NOTE)
        read_build_id(&module, (const char *)memprof_segment_start(info, segment), segment);
    return module;
}

static struct memprof_module *record_of(size_t index)
{
    return (struct memprof_module *)memprof_modules_table.base + index;
}

void memprof_modules_after_fork(void)
{
    for (size_t i = 0; i < memprof_modules_table.used / sizeof(struct memprof_module); i++)
        record_of(i)->path = memprof_name_inherit(record_of(i)->path);
}

static bool same_build(const struct memprof_module *one, const struct memprof_module *other)
{
    return memcmp(one->build_id, other->build_id, sizeof one->build_id) == 0;
}

static struct placement *place(const struct dl_phdr_info *info)
{
    struct memprof_module module = describe(info);
    for (struct placement *old = placements; old; old = old->next)
        if (old->seen && old->start == module.start && old->end == module.end &&
            same_build(record_of(old->index), &module))
            return old;
    module.path = name_file(info->dlpi_name, (uintptr_t)module.start);
    size_t index = 0, count = memprof_modules_table.used / sizeof module;
    while (index < count &&
           (record_of(index)->path != module.path || !same_build(record_of(index), &module)))
        index++;
    if (index == count && !memprof_table_append(&memprof_modules_table, sizeof module))
        return NULL;
    *record_of(index) = module;
    memprof_steps_forget((uintptr_t)module.start, (uintptr_t)module.end);
    for (struct placement *old = placements; old; old = old->next) {
        if (old->start == module.start && old->end == module.end && old->index == index) {
            old->segments = info->dlpi_phdr;
            return old;
        }
    }
    struct placement *placement = memprof_arena_take(&memprof_common_arena, sizeof *placement);
    if (!placement)
        return NULL;
    *placement = (struct placement){.next = placements,
                                    .bias = (uintptr_t)module.bias,
                                    .start = (uintptr_t)module.start,
                                    .end = (uintptr_t)module.end,
                                    .index = (uint16_t)index,
                                    .segment_count = info->dlpi_phnum,
                                    .segments = info->dlpi_phdr,
                                    .came_later = has_looked};
    placements = placement;
    return placement;
}

/* Takes the lock at the first module and keeps it. */
static int note_module(struct dl_phdr_info *info, MEMPROF_UNUSED size_t size, void *data)
{
    unsigned *walk = data;
    if (!*walk) {
        memprof_lock();
        *walk = ++walks;
    }
    /* A static libc allocates before it has filled this in. */
    struct dl_phdr_info program = {.dlpi_addr = info->dlpi_addr,
                                   .dlpi_name = "",
                                   .dlpi_phdr = (const void *)getauxval(AT_PHDR),
                                   .dlpi_phnum = (uint16_t)getauxval(AT_PHNUM)};
    struct placement *placement = place(info->dlpi_phnum ? info : &program);
    if (placement)
        placement->seen = *walk;
    return 0;
}

static const struct placement *find_placement(uintptr_t address)
{
    const struct placement *placement = placements;
    while (placement &&
           (address < placement->start || address >= placement->end || !placement->seen))
        placement = placement->next;
    return placement;
}

static void note_new_libraries(void)
{
    memprof_lock();
    for (const struct link_map *map = memprof_libc_loader()->r_map; map; map = map->l_next) {
        struct dl_phdr_info info;
        if (find_placement((uintptr_t)map->l_ld) || !memprof_describe_library(map, &info))
            continue;
        struct placement *placement = place(&info);
        if (placement)
            placement->seen = walks;
    }
    memprof_unlock();
}

void memprof_modules_refresh(void)
{
    /* The loader's lock stays held for ever in a child, if another thread had it
       at the fork. One that unloads a library needs that lock itself. */
    if ((memprof_header->flags & MEMPROF_FORKED) &&
        process_that_closed != memprof_header->process) {
        note_new_libraries();
        return;
    }
    unsigned walk = 0;
    dl_iterate_phdr(note_module, &walk);
    if (!walk)
        return;
    for (struct placement *placement = placements; placement; placement = placement->next) {
        if (!placement->seen || placement->seen == walk)
            continue;
        placement->seen = 0;
        memprof_unloads++;
        memprof_arcs_forget(placement->start, placement->end);
        memprof_steps_forget(placement->start, placement->end);
    }
    has_looked = true;
    memprof_unlock();
}

void memprof_modules_closing(void)
{
    process_that_closed = memprof_header->process;
    /* The holder of the lock may be reading the loader's list. */
    memprof_lock();
    closings++;
    memprof_unlock();
}

void memprof_modules_closed(void)
{
    memprof_modules_refresh();
    closings--;
}

/* libc unloads some libraries by itself, as when dlopen fails. */
static bool is_gone(const struct placement *placement)
{
    const void *header = (const void *)placement->start;
    return placement->came_later && (memprof_access(header, SELFMAG) == MEMPROF_FAULTS ||
                                     memcmp(header, ELFMAG, SELFMAG) != 0);
}

bool memprof_find_module(uintptr_t address, struct dl_phdr_info *module)
{
    if (!find_placement(address) && closings == 0)
        note_new_libraries();
    const struct placement *placement = find_placement(address);
    if (!placement || is_gone(placement))
        return false;
    *module = (struct dl_phdr_info){.dlpi_addr = placement->bias,
                                    .dlpi_phdr = placement->segments,
                                    .dlpi_phnum = placement->segment_count};
    return true;
}

struct memprof_frame_key memprof_known_address_key(uintptr_t address, enum memprof_key_kind kind)
{
    const struct placement *placement = find_placement(address);
    if (!placement)
        return (struct memprof_frame_key){.kind = (uint16_t)kind};
    return (struct memprof_frame_key){(uint32_t)(address - placement->bias), placement->index,
                                      (uint16_t)kind};
}

static uintptr_t refresh(MEMPROF_UNUSED uintptr_t first, MEMPROF_UNUSED uintptr_t second)
{
    memprof_modules_refresh();
    return 0;
}

struct memprof_frame_key memprof_address_key(uintptr_t address, enum memprof_key_kind kind)
{
    if (!find_placement(address))
        memprof_on_runtime_stack(refresh, 0, 0);
    return memprof_known_address_key(address, kind);
}

/* A library that is loaded again gets its old counters back. */
static uint32_t find_counters(const struct memprof_function_descriptor *descriptor, uint32_t module)
{
    const struct function *known = memprof_hash_find(&registered, module, descriptor->key_low);
    if (known && known->record->key_high == descriptor->key_high)
        return known->record->offset;
    uint32_t offset = memprof_counter_bytes_in_use,
             size = (descriptor->counters & MEMPROF_DESCRIPTOR_COUNT_MASK) * MEMPROF_COUNTER_SIZE;
    if (size > memprof_header->site_mask - offset || !memprof_counters_admit(offset + size))
        return 0;
    struct memprof_function *record = memprof_table_append(&functions, sizeof *record);
    if (!record)
        return 0;
    memprof_counter_bytes_in_use += size;
    *record = (struct memprof_function){descriptor->key_low, descriptor->key_high, module, 0};
    memprof_keep_order();
    record->offset = offset;
    /* The program itself is loaded only once. */
    struct function *function =
        module ? memprof_arena_take(&memprof_common_arena, sizeof *function) : NULL;
    if (function) {
        *function = (struct function){{module, descriptor->key_low, NULL}, record};
        memprof_hash_insert(&registered, &memprof_common_arena, &function->link);
    }
    return offset;
}

void memprof_function_register(struct memprof_function_descriptor *descriptor)
{
    if (closings > 0)
        memprof_modules_refresh();
    memprof_function_register_as(
        descriptor, memprof_address_key((uintptr_t)descriptor, MEMPROF_KEY_FUNCTION).module);
}

void memprof_function_register_as(struct memprof_function_descriptor *descriptor, uint32_t module)
{
    memprof_lock();
    uint32_t offset = descriptor->offset == MEMPROF_NOT_YET ? find_counters(descriptor, module) : 0;
    if (offset && memprof_frames_admit(descriptor, offset))
        __atomic_store_n(&descriptor->offset,
                         (int32_t)(offset | (descriptor->counters & MEMPROF_DESCRIPTOR_HEAP_ONLY)),
                         __ATOMIC_RELEASE);
    memprof_unlock();
}
