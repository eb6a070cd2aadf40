/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "watch/target.h"

#include "capture/processes.h"
#include "failure.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

char *process_file(uint32_t process, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%" PRIu32 "/%s", process, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

static void clear_mapping(gpointer mapping)
{
    g_free(((struct process_mapping *)mapping)->name);
}

GArray *process_mappings(uint32_t process)
{
    g_autofree char *text = process_file(process, "maps");
    if (!text)
        return NULL;
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(struct process_mapping));
    g_array_set_clear_func(mappings, clear_mapping);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
        struct process_mapping mapping = {.start = g_ascii_strtoull(line, &line, 16)};
        mapping.end = g_ascii_strtoull(line + 1, &line, 16);
        g_strlcpy(mapping.rights, ++line, sizeof mapping.rights);
        mapping.offset = g_ascii_strtoull(line + strlen(mapping.rights), &line, 16);
        mapping.inode = g_ascii_strtoull(line + 1 + strcspn(line + 1, " "), &line, 10);
        mapping.name = g_strdup(line + strspn(line, " "));
        g_array_append_val(mappings, mapping);
    }
    return mappings;
}

static bool has_inode(const char *path, uint64_t inode)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_ino == inode;
}

/* The process may have another root, and the file may have been removed. */
static char *path_of_mapping(uint32_t process, const struct process_mapping *mapping)
{
    if (has_inode(mapping->name, mapping->inode))
        return g_strdup(mapping->name);
    g_autofree char *path = g_strdup_printf("/proc/%" PRIu32 "/root%s", process, mapping->name);
    return has_inode(path, mapping->inode)
               ? g_steal_pointer(&path)
               : g_strdup_printf("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, process,
                                 mapping->start, mapping->end);
}

/* In a container, a process knows itself by another number. */
static uint32_t own_number(uint32_t process)
{
    g_autofree char *status = process_file(process, "status");
    g_auto(GStrv) parts = g_regex_split_simple("^NSpid:.*\\t(\\d+)$", status ? status : "",
                                               G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    return parts[0] && parts[1] ? (uint32_t)g_ascii_strtoull(parts[1], NULL, 10) : process;
}

/* A capture's first page is always mapped. A child may still have its parent's. */
static bool find_capture(struct target *target, uint32_t process)
{
    g_autoptr(GArray) mappings = process_mappings(process);
    for (uint32_t i = 0; mappings && i < mappings->len; i++) {
        const struct process_mapping *mapping = &g_array_index(mappings, struct process_mapping, i);
        if (!g_str_equal(mapping->rights, "rw-s") || mapping->offset != 0 || *mapping->name != '/')
            continue;
        g_autofree char *path = path_of_mapping(process, mapping);
        struct capture_origin origin;
        if (!capture_read_origin(path, &origin))
            continue;
        g_free(target->capture);
        *target =
            (struct target){g_steal_pointer(&path), process, origin.process != own_number(process)};
        if (!target->is_guest)
            break;
    }
    return target->capture != NULL;
}

static bool has_probes(const char *capture)
{
    struct capture_origin origin;
    return capture_read_origin(capture, &origin) && !origin.is_preloaded;
}

static bool find_in_descendants(struct target *target, uint32_t process, bool needs_probes)
{
    g_autofree char *name = g_strdup_printf("task/%" PRIu32 "/children", process);
    g_autofree char *children = process_file(process, name);
    uint32_t child;
    for (char *next = children; next && (child = (uint32_t)g_ascii_strtoull(next, &next, 10));) {
        if (find_capture(target, child) && (!needs_probes || has_probes(target->capture)))
            return true;
        target_clear(target);
        if (find_in_descendants(target, child, needs_probes))
            return true;
    }
    return false;
}

/* Where one has probes, 'memprof run' deletes the captures of the shells that started it. */
static bool find_in_family(struct target *target, uint32_t process)
{
    return find_capture(target, process) || find_in_descendants(target, process, true) ||
           find_in_descendants(target, process, false);
}

static void find_writer(struct target *target)
{
    struct capture_origin origin;
    struct stat status;
    g_auto(Target) writer = {0};
    if (capture_read_origin(target->capture, &origin) && origin.process &&
        find_capture(&writer, origin.process) && stat(writer.capture, &status) == 0 &&
        has_inode(target->capture, status.st_ino))
        target->process = origin.process;
}

bool target_find(struct target *target, const char *text, GError **error)
{
    guint64 process;
    if (g_file_test(text, G_FILE_TEST_EXISTS) ||
        !g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &process, NULL)) {
        target->capture = g_strdup(text);
        if (!g_file_test(text, G_FILE_TEST_IS_REGULAR))
            return FAIL(error, "%s is neither a capture file nor the number of a process", text);
        find_writer(target);
        return true;
    }
    if (find_in_family(target, (uint32_t)process))
        return true;
    g_autofree char *status = process_file((uint32_t)process, "status");
    g_autofree char *mappings = process_file((uint32_t)process, "maps");
    if (!status)
        return FAIL(error, "there is no process %s", text);
    if (!mappings)
        return FAIL(error, "process %s may not be read; be its user or root, or name its capture",
                    text);
    return FAIL(error,
                "process %s is not writing a capture; start it with 'memprof run', or build it "
                "with 'memprof cc'",
                text);
}

void target_clear(struct target *target)
{
    g_clear_pointer(&target->capture, g_free);
}
