/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "iberty.h"

#include "site-table.h"

#include <stdbool.h>

enum { SCOPE_FIELDS = 4, SITE_FIELDS = 7, SITE_FLAGS_FIELD = 1, BYTES_PER_LINE = 64 };

struct bytes {
    char *data;
    size_t size, capacity;
};

struct table_string {
    const char *text;
    unsigned index;
};

static htab_t string_indexes;
static struct bytes strings, functions;
static unsigned function_count;

/* The function in hand. Its scopes and sites are arrays of unsigned until it is finished. */
static struct {
    bool open;
    struct md5_ctx hash;
    unsigned symbol, flags;
    struct bytes scopes, sites;
} current;

static void append(struct bytes *bytes, const void *data, size_t size)
{
    if (bytes->size + size >= bytes->capacity) {
        bytes->capacity = 2 * (bytes->size + size) + 1;
        bytes->data = xrealloc(bytes->data, bytes->capacity);
    }
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
}

static void append_number(struct bytes *bytes, size_t number)
{
    do {
        unsigned char byte = (unsigned char)((number & 0x7f) | (number > 0x7f ? 0x80 : 0));
        append(bytes, &byte, 1);
        number >>= 7;
    } while (number);
}

static hashval_t hash_string(const void *entry)
{
    return htab_hash_string(((const struct table_string *)entry)->text);
}

static int equal_strings(const void *left, const void *right)
{
    return strcmp(((const struct table_string *)left)->text,
                  ((const struct table_string *)right)->text) == 0;
}

static unsigned intern(const char *text)
{
    struct table_string wanted = {text, (unsigned)htab_elements(string_indexes)};
    void **slot = htab_find_slot(string_indexes, &wanted, INSERT);
    if (!*slot) {
        wanted.text = xstrdup(text);
        *slot = xmemdup(&wanted, sizeof wanted, sizeof wanted);
        append(&strings, text, strlen(text) + 1);
    }
    return ((struct table_string *)*slot)->index;
}

/* The key covers a string's text, since its index differs from unit to unit. */
static unsigned name_field(const char *text)
{
    if (!text)
        text = "";
    md5_process_bytes(text, strlen(text) + 1, &current.hash);
    return intern(text);
}

static unsigned number_field(unsigned number)
{
    unsigned char bytes[] = {(unsigned char)number, (unsigned char)(number >> 8),
                             (unsigned char)(number >> 16), (unsigned char)(number >> 24)};
    md5_process_bytes(bytes, sizeof bytes, &current.hash);
    return number;
}

static void add_field(struct bytes *records, unsigned value)
{
    append(records, &value, sizeof value);
}

static unsigned record_count(const struct bytes *records, size_t fields)
{
    return (unsigned)(records->size / (fields * sizeof(unsigned)));
}

static void finish_records(struct bytes *records, size_t fields)
{
    append_number(&functions, record_count(records, fields));
    for (size_t i = 0; i < records->size / sizeof(unsigned); i++)
        append_number(&functions, ((unsigned *)records->data)[i]);
    records->size = 0;
}

static void finish_function(void)
{
    if (!current.open)
        return;
    uint64_t key = site_table_key();
    for (unsigned shift = 0; shift < 64; shift += 8)
        append(&functions, &(unsigned char){(unsigned char)(key >> shift)}, 1);
    append_number(&functions, current.symbol);
    append_number(&functions, current.flags);
    finish_records(&current.scopes, SCOPE_FIELDS);
    finish_records(&current.sites, SITE_FIELDS);
    function_count++;
    current.open = false;
}

void site_table_begin(const char *symbol, unsigned flags, const char *unit)
{
    finish_function();
    if (!string_indexes) {
        string_indexes = htab_create(1024, hash_string, equal_strings, NULL);
        intern("");
    }
    current.open = true;
    md5_init_ctx(&current.hash);
    md5_process_bytes(unit, strlen(unit) + 1, &current.hash);
    current.symbol = name_field(symbol);
    current.flags = number_field(flags);
}

static void add_place(struct bytes *records, struct source_place place)
{
    add_field(records, name_field(place.file));
    add_field(records, number_field(place.line));
}

unsigned site_table_add_scope(unsigned parent, const char *name, struct source_place place)
{
    add_field(&current.scopes, number_field(parent));
    add_field(&current.scopes, name_field(name));
    add_place(&current.scopes, place);
    return record_count(&current.scopes, SCOPE_FIELDS) - 1;
}

unsigned site_table_add_site(unsigned counter, unsigned flags, unsigned scope,
                             struct source_place place, const char *callee, const char *type)
{
    add_field(&current.sites, number_field(counter));
    add_field(&current.sites, number_field(flags));
    add_field(&current.sites, number_field(scope));
    add_place(&current.sites, place);
    add_field(&current.sites, name_field(callee));
    add_field(&current.sites, name_field(type));
    return record_count(&current.sites, SITE_FIELDS) - 1;
}

uint64_t site_table_key(void)
{
    struct md5_ctx hash = current.hash;
    unsigned char digest[16];
    md5_finish_ctx(&hash, digest);
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof key; i++)
        key = key << 8 | digest[i];
    return key;
}

void site_table_flag_function(unsigned flags)
{
    current.flags |= flags;
}

void site_table_flag_site(unsigned site, unsigned flags)
{
    ((unsigned *)current.sites.data)[site * SITE_FIELDS + SITE_FLAGS_FIELD] |= flags;
}

static void write_bytes(FILE *assembly, const struct bytes *bytes)
{
    for (size_t start = 0; start < bytes->size; start += BYTES_PER_LINE) {
        fputs("\t.ascii\t\"", assembly);
        for (size_t i = start; i < bytes->size && i < start + BYTES_PER_LINE; i++) {
            unsigned char byte = (unsigned char)bytes->data[i];
            if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
                putc_unlocked(byte, assembly);
            else
                fprintf(assembly, "\\%03o", byte);
        }
        fputs("\"\n", assembly);
    }
}

void site_table_write(FILE *assembly)
{
    finish_function();
    if (!function_count)
        return;
    struct bytes body = {0};
    append_number(&body, htab_elements(string_indexes));
    append(&body, strings.data, strings.size);
    append_number(&body, function_count);
    append(&body, functions.data, functions.size);
    struct bytes head = {0};
    append(&head, MEMPROF_SITES_MAGIC, strlen(MEMPROF_SITES_MAGIC));
    append_number(&head, body.size);

    /* Linkers collect no section that is neither loaded nor relocated. */
    fputs("\t.pushsection\t" MEMPROF_SITES_SECTION ",\"\",%progbits\n", assembly);
    write_bytes(assembly, &head);
    write_bytes(assembly, &body);
    fputs("\t.popsection\n", assembly);
    free(head.data);
    free(body.data);
}
