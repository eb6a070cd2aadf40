/* SPDX-License-Identifier: 0BSD */
/* An interceptor on dlopen would come too late for constructors, and would be taken for the
   caller, whose search path and namespace count. But the loader calls malloc after it has mapped
   a library's last dependency, and before it relocates any. */
#include "bind/new_objects.h"

#include "record/modules.h"

/* The debuggers' interface of <link.h>. Version 2 chains the namespaces. */
struct link_namespace {
    struct r_debug base;
    const struct link_namespace *next;
};

static const struct link_namespace *first_namespace;
static void *(*next_malloc)(size_t size);
static memprof_object_visitor *visit_object;
static unsigned long long adds_seen;

static const struct link_namespace *growing_namespace(void)
{
    const struct link_namespace *space = first_namespace;
    while (space && space->base.r_state != RT_ADD)
        space = space->base.r_version >= 2 ? space->next : NULL;
    return space;
}

static int meet_if_at(struct dl_phdr_info *info, MEMPROF_UNUSED size_t size, void *map)
{
    bool is_found = info->dlpi_name == ((const struct link_map *)map)->l_name;
    if (is_found)
        memprof_visit_object(info, visit_object, NULL);
    return is_found;
}

/* dl_iterate_phdr shows only its caller's namespace. */
static void meet_by_header(const struct link_map *map)
{
    struct dl_phdr_info info;
    if (memprof_describe_library(map, &info))
        memprof_visit_object(&info, visit_object, NULL);
}

/* As a callback of dl_iterate_phdr, it holds the lock of the loader's lists. */
static int meet_newest(struct dl_phdr_info *info, MEMPROF_UNUSED size_t size,
                       MEMPROF_UNUSED void *data)
{
    const struct link_namespace *space = growing_namespace();
    struct link_map *map = space && info->dlpi_adds != adds_seen ? space->base.r_map : NULL;
    if (!map)
        return 1;
    while (map->l_next)
        map = map->l_next;
    for (; map && adds_seen < info->dlpi_adds; map = map->l_prev, adds_seen++)
        if (!dl_iterate_phdr(meet_if_at, map))
            meet_by_header(map);
    adds_seen = info->dlpi_adds;
    /* They may lie where one was that libc has unloaded by itself. */
    memprof_modules_refresh();
    return 1;
}

static void *loader_malloc(size_t size)
{
    if (growing_namespace())
        dl_iterate_phdr(meet_newest, NULL);
    return next_malloc(size);
}

void memprof_watch_new_objects(struct memprof_object *loader, uintptr_t *malloc,
                               memprof_object_visitor *visit)
{
    /* The program may have a copy of the variable, which the loader does not keep up. */
    first_namespace = (const void *)memprof_object_find(loader, "_r_debug");
    next_malloc = (void *(*)(size_t)) * malloc;
    visit_object = visit;
    adds_seen = loader->info->dlpi_adds;
    memprof_object_write(loader, malloc, (uintptr_t)loader_malloc);
}
