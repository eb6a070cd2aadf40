/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A linked ELF file, seen as the memory of a program. On ARM, the address of Thumb code is odd. */
#ifndef MEMPROF_BOUND_IMAGE_H
#define MEMPROF_BOUND_IMAGE_H

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct image_section {
    const char *name;
    uint64_t start, size;
    const uint8_t *bytes;
    bool is_code, is_constant;
    bool lists_constructors; /* or destructors */
};

enum image_symbol_kind { SYMBOL_FUNCTION, SYMBOL_OBJECT, SYMBOL_LABEL, SYMBOL_IMPORT };

struct image_symbol {
    const char *name; /* without a version, or the number that LTO adds */
    const char *full_name;
    const char *file; /* of a local symbol, or empty */
    uint64_t address, size;
    enum image_symbol_kind kind;
    bool is_local, is_weak;
    bool is_resolver; /* an IFUNC: its code only chooses the real function */
    const struct image_symbol *namesake, *alias; /* the next with its name, and at its address */
};

/* The code at one address, whatever its names. */
struct image_function {
    const struct image_symbol *symbol; /* the best known of them, which leads to the others */
    uint64_t address;
    uint64_t start, end;
    bool is_part; /* of another function, which jumps to it with its frame in place */
};

/* A word that the loader fills in. */
struct loader_word {
    const char *import; /* or null */
    uint64_t value;
    bool is_for_calls; /* only a stub reads it */
    bool is_unknown;   /* the address of a library's variable */
    bool is_resolver;  /* the value is that of a function which returns the real one */
};

struct image {
    char *path;
    Elf *elf;
    GElf_Ehdr header;
    unsigned word_size;
    bool big_endian;
    bool binds_lazily;          /* the loader then runs on the stack of a stub's first caller */
    bool needs_other_libraries; /* than those of the C library and the compiler */
    bool names_files;           /* it has symbols for its sources */
    uint64_t thumb_bit;         /* 1 on ARM, otherwise 0 */
    GArray *sections;           /* those that are loaded and have contents, by address */
    GArray *zeroed;             /* those that have none */
    GArray *symbols;
    GArray *functions; /* by address */
    GArray *objects;   /* symbols, by address */
    GArray *data_marks;
    GHashTable *by_name, *by_address, *loader_words;
    GHashTable *exports; /* the set of the names that other files may use */
    GStringChunk *names;
};

struct image *image_open(const char *path, GError **error);
/* Takes ELF over, even if it fails. */
struct image *image_adopt(Elf *elf, const char *path, GError **error);
void image_close(struct image *image);

/* For image_adopt, in loader.c. */
void image_read_relocations(struct image *image, Elf_Scn *table, const GElf_Shdr *header);
void image_read_exports(struct image *image, Elf_Scn *table, const GElf_Shdr *header);
void image_read_dynamic(struct image *image, Elf_Scn *dynamic, const GElf_Shdr *header);

/* As an image_symbol has it. Free it with g_free. */
char *image_plain_name(const char *name);

/* These return null if there is none. */
const struct image_section *image_section_at(const struct image *image, uint64_t address);
const struct image_symbol *image_symbol_named(const struct image *image, const char *name);
const struct image_function *image_function_at(const struct image *image, uint64_t address);
const struct image_function *image_function_around(const struct image *image, uint64_t address);
const struct image_symbol *image_object_around(const struct image *image, uint64_t address);
const struct loader_word *image_loader_word(const struct image *image, uint64_t address);

/* A library whose static functions have lost their symbols leaves gaps between the others. A
 * function without a size seems to fill such a gap. */
bool image_may_start_function(const struct image *image, uint64_t address);
/* Whether the program has memory there, with or without contents. */
bool image_has_memory(const struct image *image, uint64_t address);
/* What is there at the start of a run. */
bool image_read(const struct image *image, uint64_t address, unsigned size, uint64_t *value);

/* Where the data among the code at ADDRESS ends; ADDRESS itself if there is none. */
uint64_t image_skip_data(const struct image *image, uint64_t address);
/* The address of the instruction that lies at ADDRESS, in a function that starts at FUNCTION. */
uint64_t image_code_address(const struct image *image, uint64_t address, uint64_t function);

#endif
