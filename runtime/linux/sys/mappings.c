/* SPDX-License-Identifier: 0BSD */
#include "sys/mappings.h"

#include "sys/descriptors.h"

#include <errno.h>
#include <string.h>

/* A line is "START-END RIGHTS OFFSET DEVICE INODE   NAME". */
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
    struct memprof_mapping previous = {0};
    struct line line = {0};
    bool goes_on = true;
    long offset = 0;
    for (ssize_t length; goes_on && (length = read_on(maps, text, sizeof text, &offset)) > 0;) {
        for (const char *at = text; goes_on && at < text + length; at++) {
            if (*at != '\n') {
                add_byte(&line, *at);
                continue;
            }
            if (!line.is_out_of_reach) {
                goes_on = visit(&line.mapping, &previous, data);
                previous = line.mapping;
            }
            line = (struct line){0};
        }
    }
    return previous.end != 0;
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

static bool is_below(const struct memprof_mapping *mapping, const struct memprof_mapping *previous,
                     void *data)
{
    struct memprof_place *place = data;
    if (mapping->end <= place->start)
        return true;
    if (mapping->start <= place->start)
        *place = (struct memprof_place){previous->end, mapping->start, mapping->end};
    return false;
}

bool memprof_find_place(uintptr_t address, struct memprof_place *place)
{
    *place = (struct memprof_place){.start = address};
    return memprof_visit_mappings(is_below, place) && place->end;
}

static char *put_hex(char *out, uintptr_t number)
{
    if (number >= 16)
        out = put_hex(out, number / 16);
    *out = "0123456789abcdef"[number % 16];
    return out + 1;
}

size_t memprof_mapped_file(uintptr_t address, char *name, size_t size)
{
    struct memprof_place place;
    if (!memprof_find_place(address, &place))
        return 0;
    char link[64] = "/proc/self/map_files/";
    char *end = put_hex(link + strlen(link), place.start);
    *end = '-';
    put_hex(end + 1, place.end);
    ssize_t length = readlink(link, name, size - 1);
    if (length <= 0)
        return 0;
    name[length] = '\0';
    return (size_t)length;
}
