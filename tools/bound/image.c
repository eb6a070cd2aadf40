/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "bound/image.h"

#include "failure.h"
#include "symbols/symbol-table.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* A mapping symbol, which says what follows it: 'd' for data, 't' for Thumb, or other code. */
struct data_mark {
    uint64_t address;
    char kind;
};

#define AT(array, type, index) (&g_array_index(array, type, index))
#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

/* How many of the sorted elements have a key, at OFFSET, of at most ADDRESS. */
static guint count_up_to(GArray *array, size_t offset, uint64_t address)
{
    guint low = 0, high = array->len, size = g_array_get_element_size(array);
    while (low < high) {
        guint middle = low + (high - low) / 2;
        uint64_t key;
        memcpy(&key, array->data + (size_t)middle * size + offset, sizeof key);
        if (key <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct image_section *image_section_at(const struct image *image, uint64_t address)
{
    guint count = count_up_to(image->sections, offsetof(struct image_section, start), address);
    const struct image_section *section =
        count ? AT(image->sections, struct image_section, count - 1) : NULL;
    return section && address - section->start < section->size ? section : NULL;
}

const struct image_symbol *image_symbol_named(const struct image *image, const char *name)
{
    return g_hash_table_lookup(image->by_name, name);
}

const struct image_function *image_function_at(const struct image *image, uint64_t address)
{
    return g_hash_table_lookup(image->by_address, GSIZE_TO_POINTER(address));
}

const struct image_function *image_function_around(const struct image *image, uint64_t address)
{
    address &= ~image->thumb_bit;
    guint count = count_up_to(image->functions, offsetof(struct image_function, start), address);
    const struct image_function *function =
        count ? AT(image->functions, struct image_function, count - 1) : NULL;
    return function && address < function->end ? function : NULL;
}

const struct image_symbol *image_object_around(const struct image *image, uint64_t address)
{
    guint count = count_up_to(image->objects, offsetof(struct image_symbol, address), address);
    const struct image_symbol *object =
        count ? AT(image->objects, struct image_symbol, count - 1) : NULL;
    return object && address - object->address < object->size ? object : NULL;
}

const struct loader_word *image_loader_word(const struct image *image, uint64_t address)
{
    return g_hash_table_lookup(image->loader_words, GSIZE_TO_POINTER(address));
}

/* The nop that aligns a Thumb function. */
static bool is_padding(const struct image *image, uint64_t place)
{
    enum { NOP = 0xbf00, OLD_NOP = 0x46c0 };
    const struct image_function *next = image_function_around(image, place + 2);
    uint64_t instruction = 0;
    return image->thumb_bit && next && next->start == place + 2 &&
           image_read(image, place, 2, &instruction) &&
           (instruction == NOP || instruction == OLD_NOP);
}

bool image_may_start_function(const struct image *image, uint64_t address)
{
    if (image_function_at(image, address))
        return true;
    uint64_t place = address & ~image->thumb_bit;
    const struct image_section *section = image_section_at(image, place);
    const struct image_function *around = image_function_around(image, place);
    if (!section || !section->is_code || is_padding(image, place) ||
        (around && (around->symbol->size || around->start == place)))
        return false;
    guint next = count_up_to(image->functions, offsetof(struct image_function, start), place);
    uint64_t word = 0;
    return next < image->functions->len &&
           AT(image->functions, struct image_function, next)->start - section->start <
               section->size &&
           !image_object_around(image, place) && image_skip_data(image, place) == place &&
           image_code_address(image, place, address) == address &&
           (image->header.e_machine == EM_X86_64 || image->header.e_machine == EM_386 ||
            place % 2 == 0) &&
           image_read(image, place, 4, &word) && word != 0;
}

bool image_has_memory(const struct image *image, uint64_t address)
{
    for (guint i = 0; i < image->zeroed->len; i++) {
        const struct image_section *section = AT(image->zeroed, struct image_section, i);
        if (address - section->start < section->size)
            return true;
    }
    return image_section_at(image, address);
}

bool image_read(const struct image *image, uint64_t address, unsigned size, uint64_t *value)
{
    const struct image_section *section = image_section_at(image, address);
    if (!section || size > section->size - (address - section->start))
        return false;
    const uint8_t *bytes = section->bytes + (address - section->start);
    *value = 0;
    for (unsigned i = 0; i < size; i++)
        *value = *value << 8 | bytes[image->big_endian ? i : size - 1 - i];
    return true;
}

uint64_t image_skip_data(const struct image *image, uint64_t address)
{
    GArray *marks = image->data_marks;
    guint next = count_up_to(marks, 0, address);
    if (next == 0 || AT(marks, struct data_mark, next - 1)->kind != 'd')
        return address;
    return next < marks->len ? AT(marks, struct data_mark, next)->address : UINT64_MAX;
}

uint64_t image_code_address(const struct image *image, uint64_t address, uint64_t function)
{
    guint next = count_up_to(image->data_marks, 0, address);
    bool is_thumb =
        next ? AT(image->data_marks, struct data_mark, next - 1)->kind == 't' : function & 1;
    return address | (is_thumb ? image->thumb_bit : 0);
}

static int by_section_start(const void *left, const void *right)
{
    return ORDER(((const struct image_section *)left)->start,
                 ((const struct image_section *)right)->start);
}

static bool read_sections(struct image *image, GError **error)
{
    size_t names = 0;
    GElf_Shdr header;
    (void)elf_getshdrstrndx(image->elf, &names);
    for (Elf_Scn *next = NULL; (next = elf_nextscn(image->elf, next));) {
        if (!gelf_getshdr(next, &header) || !(header.sh_flags & SHF_ALLOC) || !header.sh_size)
            continue;
        bool lists = header.sh_type == SHT_INIT_ARRAY || header.sh_type == SHT_FINI_ARRAY ||
                     header.sh_type == SHT_PREINIT_ARRAY;
        if (header.sh_type == SHT_NOBITS)
            g_array_append_val(image->zeroed, ((struct image_section){.start = header.sh_addr,
                                                                      .size = header.sh_size}));
        if (header.sh_type != SHT_PROGBITS && !lists)
            continue;
        const char *name = elf_strptr(image->elf, names, header.sh_name);
        Elf_Data *data = elf_rawdata(next, NULL);
        if (!name || !data || !data->d_buf || header.sh_addr + data->d_size < header.sh_addr)
            return FAIL(error, "is damaged: a section cannot be read");
        struct image_section section = {
            name,
            header.sh_addr,
            data->d_size,
            data->d_buf,
            .is_code = header.sh_flags & SHF_EXECINSTR,
            .is_constant = !(header.sh_flags & SHF_WRITE) || g_str_has_prefix(name, ".got") ||
                           g_str_equal(name, ".plt") || g_str_equal(name, ".data.rel.ro"),
            .lists_constructors = lists};
        g_array_append_val(image->sections, section);
    }
    g_array_sort(image->sections, by_section_start);
    for (guint i = 1; i < image->sections->len; i++) {
        const struct image_section *section = AT(image->sections, struct image_section, i);
        if (section->start - section[-1].start < section[-1].size)
            return FAIL(error, "has overlays: %s and %s share addresses, so calls are ambiguous",
                        section[-1].name, section->name);
    }
    return true;
}

char *image_plain_name(const char *name)
{
    const char *private = strstr(name, ".lto_priv.");
    if (!private)
        return g_strndup(name, strcspn(name, "@"));
    const char *rest = private + strlen(".lto_priv.");
    return g_strdup_printf("%.*s%s", (int)(private - name), name, rest + strcspn(rest, "."));
}

/* Assembly often leaves a function's type out, but linker scripts put labels among code too. */
static bool may_be_untyped_function(const struct image *image, const struct image_symbol *label)
{
    const struct image_section *section = image_section_at(image, label->address);
    return section && section->is_code && !label->is_local && !image->thumb_bit &&
           (label->address == image->header.e_entry ||
            !g_regex_match_simple("^_.*(start|end|etext|source|size)_*$", label->name, 0, 0));
}

static void read_symbols(struct image *image, Elf_Scn *table, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(table, NULL);
    const char *file = "";
    GElf_Sym entry;
    for (int i = 0; data && i < INT_MAX && gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(image->elf, header->sh_link, entry.st_name);
        int type = GELF_ST_TYPE(entry.st_info), binding = GELF_ST_BIND(entry.st_info);
        if (name && type == STT_FILE)
            file = base_name(name);
        image->names_files |= *file != '\0';
        if (!name || !*name || type == STT_FILE || type == STT_SECTION)
            continue;
        if (*name == '$' && type == STT_NOTYPE) {
            const struct image_section *section = image_section_at(image, entry.st_value);
            GElf_Shdr home;
            if (section && section->is_code &&
                gelf_getshdr(elf_getscn(image->elf, entry.st_shndx), &home) &&
                home.sh_flags & SHF_EXECINSTR)
                g_array_append_val(image->data_marks,
                                   ((struct data_mark){entry.st_value, name[1]}));
            continue;
        }
        g_autofree char *plain = image_plain_name(name);
        struct image_symbol symbol = {g_string_chunk_insert(image->names, plain),
                                      name,
                                      binding == STB_LOCAL ? file : "",
                                      entry.st_value,
                                      entry.st_size,
                                      SYMBOL_LABEL,
                                      .is_local = binding == STB_LOCAL,
                                      .is_weak = binding == STB_WEAK,
                                      .is_resolver = type == STT_GNU_IFUNC};
        if (entry.st_shndx == SHN_UNDEF)
            symbol.kind = SYMBOL_IMPORT;
        else if (type == STT_OBJECT || type == STT_TLS)
            symbol.kind = strchr(name, '@') ? SYMBOL_IMPORT : SYMBOL_OBJECT; /* a copy */
        else if (type == STT_FUNC || type == STT_GNU_IFUNC ||
                 (entry.st_shndx != SHN_ABS && may_be_untyped_function(image, &symbol)))
            symbol.kind = SYMBOL_FUNCTION;
        g_array_append_val(image->symbols, symbol);
    }
}

static unsigned obscurity(const struct image_symbol *symbol)
{
    return (symbol->size ? 0 : 1U << 16) + (symbol->is_local ? 1U << 9 : 0) +
           2 * (unsigned)strspn(symbol->name, "_") + symbol->is_weak;
}

static int by_function_start(const void *left_pointer, const void *right_pointer)
{
    const struct image_function *left = left_pointer, *right = right_pointer;
    return left->start != right->start ? ORDER(left->start, right->start)
                                       : ORDER(obscurity(left->symbol), obscurity(right->symbol));
}

/* At one address, code wins over the data of an empty section before it. */
static int by_mark_address(const void *left_pointer, const void *right_pointer)
{
    const struct data_mark *left = left_pointer, *right = right_pointer;
    return left->address != right->address ? ORDER(left->address, right->address)
                                           : ORDER(left->kind != 'd', right->kind != 'd');
}

static int by_symbol_address(const void *left, const void *right)
{
    return ORDER(((const struct image_symbol *)left)->address,
                 ((const struct image_symbol *)right)->address);
}

static void index_symbols(struct image *image)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct image_function));
    for (guint i = 0; i < image->symbols->len; i++) {
        struct image_symbol *symbol = AT(image->symbols, struct image_symbol, i);
        symbol->namesake = g_hash_table_lookup(image->by_name, symbol->name);
        g_hash_table_insert(image->by_name, (char *)symbol->name, symbol);
        uint64_t start = symbol->address & ~image->thumb_bit;
        struct image_function function = {symbol, symbol->address, start, start + symbol->size,
                                          strstr(symbol->name, ".cold") ||
                                              g_str_has_prefix(symbol->name, "__memprof_stub.")};
        if (symbol->kind == SYMBOL_FUNCTION && image_section_at(image, start))
            g_array_append_val(all, function);
        if (symbol->kind == SYMBOL_OBJECT && symbol->size > 0)
            g_array_append_val(image->objects, *symbol);
    }
    g_array_sort(all, by_function_start);
    g_array_sort(image->objects, by_symbol_address);
    g_array_sort(image->data_marks, by_mark_address);
    for (guint i = 0, next; i < all->len; i = next) {
        struct image_function function = *AT(all, struct image_function, i);
        for (next = i + 1;
             next < all->len && AT(all, struct image_function, next)->start == function.start;
             next++)
            ((struct image_symbol *)AT(all, struct image_function, next - 1)->symbol)->alias =
                AT(all, struct image_function, next)->symbol;
        const struct image_section *section = image_section_at(image, function.start);
        if (function.end <= function.start)
            function.end =
                next < all->len ? AT(all, struct image_function, next)->start : UINT64_MAX;
        function.end = MIN(function.end, section->start + section->size);
        g_array_append_val(image->functions, function);
    }
    for (guint i = 0; i < image->functions->len; i++) {
        struct image_function *function = AT(image->functions, struct image_function, i);
        g_hash_table_insert(image->by_address, GSIZE_TO_POINTER(function->address), function);
    }
}

static bool read_file(struct image *image, GError **error)
{
    if (!image->elf || elf_kind(image->elf) != ELF_K_ELF ||
        !gelf_getehdr(image->elf, &image->header))
        return FAIL(error, "is not an ELF file");
    if (image->header.e_type != ET_EXEC && image->header.e_type != ET_DYN)
        return FAIL(error, "is not linked; give the program, not an object file");
    size_t size = 0;
    if (elf_rawfile(image->elf, &size) &&
        (image->header.e_shoff > size ||
         size - image->header.e_shoff < (size_t)image->header.e_shnum * image->header.e_shentsize))
        return FAIL(error, "is cut short: its table of sections is missing");
    image->word_size = image->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    image->big_endian = image->header.e_ident[EI_DATA] == ELFDATA2MSB;
    image->thumb_bit = image->header.e_machine == EM_ARM;
    if (!read_sections(image, error))
        return false;
    GElf_Shdr header;
    for (Elf_Scn *next = NULL; (next = elf_nextscn(image->elf, next));) {
        if (!gelf_getshdr(next, &header))
            continue;
        if (header.sh_type == SHT_SYMTAB)
            read_symbols(image, next, &header);
        if ((header.sh_type == SHT_RELA || header.sh_type == SHT_REL) &&
            header.sh_flags & SHF_ALLOC)
            image_read_relocations(image, next, &header);
        if (header.sh_type == SHT_DYNSYM)
            image_read_exports(image, next, &header);
        if (header.sh_type == SHT_DYNAMIC)
            image_read_dynamic(image, next, &header);
    }
    index_symbols(image);
    return image->functions->len > 0 ||
           FAIL(error, "has no functions with symbols; give the whole file, before it is stripped");
}

struct image *image_open(const char *path, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        (void)FAIL(error, "cannot open %s: %s", path, g_strerror(errno));
        return NULL;
    }
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf && elf_cntl(elf, ELF_C_FDREAD) != 0)
        g_clear_pointer(&elf, elf_end);
    close(descriptor);
    return image_adopt(elf, path, error);
}

struct image *image_adopt(Elf *elf, const char *path, GError **error)
{
    struct image *image = g_new0(struct image, 1);
    image->path = g_strdup(path);
    image->elf = elf;
    image->sections = g_array_new(FALSE, FALSE, sizeof(struct image_section));
    image->zeroed = g_array_new(FALSE, FALSE, sizeof(struct image_section));
    image->symbols = g_array_new(FALSE, FALSE, sizeof(struct image_symbol));
    image->functions = g_array_new(FALSE, FALSE, sizeof(struct image_function));
    image->objects = g_array_new(FALSE, FALSE, sizeof(struct image_symbol));
    image->data_marks = g_array_new(FALSE, FALSE, sizeof(struct data_mark));
    image->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    image->by_address = g_hash_table_new(NULL, NULL);
    image->loader_words = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    image->exports = g_hash_table_new(g_str_hash, g_str_equal);
    image->names = g_string_chunk_new(4096);
    if (read_file(image, error))
        return image;
    g_prefix_error(error, "%s ", path);
    image_close(image);
    return NULL;
}

void image_close(struct image *image)
{
    g_array_unref(image->sections);
    g_array_unref(image->zeroed);
    g_array_unref(image->symbols);
    g_array_unref(image->functions);
    g_array_unref(image->objects);
    g_array_unref(image->data_marks);
    g_hash_table_unref(image->by_name);
    g_hash_table_unref(image->by_address);
    g_hash_table_unref(image->loader_words);
    g_hash_table_unref(image->exports);
    g_string_chunk_free(image->names);
    elf_end(image->elf);
    g_free(image->path);
    g_free(image);
}
