/* SPDX-License-Identifier: 0BSD */
#include "sys/proc.h"

#include "sys/descriptors.h"

#include <errno.h>
#include <string.h>

static size_t read_text(int file, char *text, size_t size)
{
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (length < 0)
        length = 0;
    text[length] = '\0';
    return (size_t)length;
}

size_t memprof_read_file(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = read_text(file, text, size);
    if (file >= 0)
        close(file);
    return length;
}

size_t memprof_read_status(const char *path, char *text, size_t size)
{
    static const char title[] = "\nGroups:";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = read_text(file, text, size);
    for (char *groups; length == size - 1 && (groups = strstr(text, title));) {
        groups += strlen(title);
        size_t cut = strcspn(groups, "\n");
        if (cut == 0)
            break;
        length -= cut;
        memmove(groups, groups + cut, length - (size_t)(groups - text));
        length += read_text(file, text + length, size - length);
    }
    if (file >= 0)
        close(file);
    return length;
}

size_t memprof_read_thread_file(int thread, const char *name, char *text, size_t size)
{
    char bytes[64];
    struct memprof_text path = MEMPROF_TEXT_IN(bytes);
    memprof_text_add(&path, "/proc/self/task/");
    memprof_text_add_number(&path, (unsigned)thread, 10);
    memprof_text_add_byte(&path, '/');
    memprof_text_add(&path, name);
    return memprof_read_file(bytes, text, size);
}

/* The line has the call's number or -1, its arguments, the stack pointer and the address. */
bool memprof_find_sleeper(int thread, struct memprof_sleeper *sleeper)
{
    static const char between[] = " 0x";
    char line[256];
    const char *rest = line;
    memprof_read_thread_file(thread, "syscall", line, sizeof line);
    *sleeper =
        (struct memprof_sleeper){.call = *line == '-' ? -1 : (long)memprof_take_digits(&rest, 10)};
    for (int i = 0; (rest = strstr(rest, between)); i++) {
        rest += strlen(between);
        sleeper->stack_pointer = sleeper->address;
        sleeper->address = (uintptr_t)memprof_take_digits(&rest, 16);
        if (i == 0)
            sleeper->first_argument = sleeper->address;
    }
    return sleeper->address != 0;
}

/* A line of the map is "START-END RIGHTS OFFSET DEVICE INODE   NAME". */
enum { START, END, RIGHTS, INODE = 5, NAME };

struct line {
    struct memprof_mapping mapping;
    unsigned field;
    size_t length;        /* of the field so far */
    bool is_out_of_reach; /* an emulator's own, above the address space of its guest */
};

static void add_byte(struct line *line, char byte)
{
    struct memprof_mapping *mapping = &line->mapping;
    if (byte == (line->field == START ? '-' : ' ')) {
        line->field += line->length > 0;
        line->length = 0;
        return;
    }
    uintptr_t *bound = line->field == START ? &mapping->start : &mapping->end;
    line->is_out_of_reach |= line->field <= END && *bound > UINTPTR_MAX / 16;
    if (line->field <= END)
        *bound = *bound * 16 + (uintptr_t)(byte - (byte < 'a' ? '0' : 'a' - 10));
    else if (line->field == RIGHTS && line->length < sizeof mapping->rights - 1)
        mapping->rights[line->length] = byte;
    else if (line->field == INODE)
        mapping->inode = mapping->inode * 10 + (uint64_t)(byte - '0');
    else if (line->field == NAME && line->length < sizeof mapping->name - 1)
        mapping->name[line->length] = byte;
    line->length++;
}

static int pinned = -1;
static struct stat64 pinned_identity;

/* The program may have closed it. A filter may forbid the check. */
static bool is_still_pinned(void)
{
    errno = 0;
    if (pinned >= 0 && !memprof_is_open_as(&pinned_identity, pinned) && errno != EPERM)
        pinned = -1;
    return pinned >= 0;
}

void memprof_mappings_pin(void)
{
    int maps = is_still_pinned() ? -1 : open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return;
    if (memprof_identify_file(maps, &pinned_identity) == 0)
        pinned = memprof_pin_descriptor(maps);
    close(maps);
}

void memprof_mappings_unpin(void)
{
    if (is_still_pinned())
        close(pinned);
    pinned = -1;
}

/* Of the ways to read a file again, a filter may allow only one. */
static ssize_t read_on(int maps, char *text, size_t size, long *offset)
{
    ssize_t length = -1;
    if (maps == pinned && sizeof(long) == sizeof(off64_t) &&
        memprof_may_call(SYS_pread64, maps, text, size))
        length = syscall(SYS_pread64, maps, text, size, *offset);
    else if (maps != pinned || *offset > 0 || syscall(SYS_lseek, maps, 0, SEEK_SET) == 0)
        length = read(maps, text, size);
    *offset += length;
    return length;
}

static bool visit_lines(int maps, memprof_mapping_visitor *visit, void *data)
{
    static char text[4096];
    struct line line = {0};
    bool goes_on = true;
    long offset = 0;
    for (ssize_t length; goes_on && (length = read_on(maps, text, sizeof text, &offset)) > 0;) {
        for (const char *at = text; goes_on && at < text + length; at++) {
            if (*at != '\n') {
                add_byte(&line, *at);
                continue;
            }
            goes_on = line.is_out_of_reach || visit(&line.mapping, data);
            line = (struct line){.mapping.previous_end = line.is_out_of_reach
                                                             ? line.mapping.previous_end
                                                             : line.mapping.end};
        }
    }
    return line.mapping.previous_end != 0;
}

static bool visit_file(const char *path, memprof_mapping_visitor *visit, void *data)
{
    int maps = open(path, O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return false;
    bool has_lines = visit_lines(maps, visit, data);
    close(maps);
    return has_lines;
}

bool memprof_visit_mappings(memprof_mapping_visitor *visit, void *data)
{
    /* The first is empty once the main thread has ended; emulators translate no other. */
    return visit_file("/proc/self/maps", visit, data) ||
           visit_file("/proc/thread-self/maps", visit, data) ||
           (is_still_pinned() && visit_lines(pinned, visit, data));
}

static bool is_below(const struct memprof_mapping *mapping, void *data)
{
    struct memprof_mapping *sought = data;
    if (mapping->end <= sought->start)
        return true;
    if (mapping->start <= sought->start)
        *sought = *mapping;
    return false;
}

bool memprof_find_mapping(uintptr_t address, struct memprof_mapping *mapping)
{
    *mapping = (struct memprof_mapping){.start = address};
    return memprof_visit_mappings(is_below, mapping) && mapping->end;
}

size_t memprof_mapped_file(uintptr_t address, char *name, size_t size)
{
    struct memprof_mapping mapping;
    if (!memprof_find_mapping(address, &mapping))
        return 0;
    char link[64];
    struct memprof_text path = MEMPROF_TEXT_IN(link);
    memprof_text_add(&path, "/proc/self/map_files/");
    memprof_text_add_number(&path, mapping.start, 16);
    memprof_text_add_byte(&path, '-');
    memprof_text_add_number(&path, mapping.end, 16);
    ssize_t length = readlink(link, name, size - 1);
    if (length <= 0)
        return 0;
    name[length] = '\0';
    return (size_t)length;
}
