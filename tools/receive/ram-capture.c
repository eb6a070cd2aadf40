/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "receive/ram-capture.h"

#include "capture/chunks.h"
#include "cli/output.h"
#include "failure.h"
#include "receive/gdb-remote.h"
#include "symbols/elf-file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Words of struct memprof_layout. The first two are also those of its sampling. */
enum { LAYOUT_START, LAYOUT_BYTES, LAYOUT_SAMPLING = 5, LAYOUT_WORDS };
enum { MOST_STEPS = 5000, LARGEST_CAPTURE = 256 << 20 };

struct function {
    uint64_t start;
    bool is_global, is_runtime;
};

struct firmware {
    const char *file;
    unsigned word_size, machine;
    bool big_endian;
    uint64_t layout, emit, no_transport; /* addresses, or 0 */
    GArray *functions;                   /* by address */
};

static int by_start(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void read_symbols(Elf *elf, struct firmware *firmware)
{
    Elf_Scn *section = elf_file_section(elf, ".symtab");
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!data || !gelf_getshdr(section, &header))
        return;
    for (int i = 0; i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (g_strcmp0(name, "memprof_layout") == 0)
            firmware->layout = symbol.st_value;
        if (g_strcmp0(name, "memprof_port_emit") == 0)
            firmware->emit = symbol.st_value;
        if (g_strcmp0(name, "memprof_no_transport") == 0)
            firmware->no_transport = symbol.st_value;
        if (!name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        struct function function = {symbol.st_value & ~(uint64_t)1,
                                    GELF_ST_BIND(symbol.st_info) != STB_LOCAL,
                                    g_str_has_prefix(name + strspn(name, "_"), "memprof_")};
        g_array_append_val(firmware->functions, function);
    }
    g_array_sort(firmware->functions, by_start);
}

static bool read_firmware(struct firmware *firmware, const char *output, GError **error)
{
    int descriptor = open(firmware->file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(error, "cannot open %s: %s", firmware->file, g_strerror(errno));
    struct stat in, out;
    bool is_output = fstat(descriptor, &in) == 0 && stat(output, &out) == 0 &&
                     in.st_dev == out.st_dev && in.st_ino == out.st_ino;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (gelf_getehdr(elf, &header)) {
        firmware->word_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
        firmware->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
        firmware->machine = header.e_machine;
        read_symbols(elf, firmware);
    }
    elf_end(elf);
    close(descriptor);
    if (is_output)
        return FAIL(error, "%s is the firmware; name another file with -o", output);
    return firmware->layout ||
           FAIL(error, "%s is not the unstripped ELF file of a firmware built with memprof",
                firmware->file);
}

static uint64_t word_at(const struct firmware *firmware, const GByteArray *bytes, unsigned index)
{
    const uint8_t *word = bytes->data + (size_t)index * firmware->word_size;
    uint64_t value = 0;
    for (unsigned i = 0; i < firmware->word_size; i++)
        value = value << 8 | word[firmware->big_endian ? i : firmware->word_size - 1 - i];
    return value;
}

/* The runtime's static functions lie between its global ones. */
static bool is_in_runtime(const struct firmware *firmware, uint64_t address)
{
    const struct function *own = NULL, *before = NULL;
    for (guint i = 0; i < firmware->functions->len; i++) {
        const struct function *each = &g_array_index(firmware->functions, struct function, i);
        if (each->start <= address) {
            own = each;
            before = each->is_global ? each : before;
        } else if (each->is_global) {
            return own && (own->is_runtime || (!own->is_global && before && each->is_runtime));
        }
    }
    return own && own->is_runtime;
}

/* Which word of the registers is the program counter, or 0. */
static unsigned place_of_counter(const struct firmware *firmware)
{
    switch (firmware->machine) {
    case EM_ARM:
        return 15;
    case EM_RISCV:
        return 32;
    case EM_PPC:
        return 96;
    default:
        return 0;
    }
}

/* A halt may catch the runtime half way through an update, so this steps out of it. */
static bool settle(struct gdb_remote *remote, const struct firmware *firmware, bool *is_settled,
                   GError **error)
{
    unsigned place = place_of_counter(firmware);
    for (unsigned steps = 0; place && steps < MOST_STEPS; steps++) {
        g_autoptr(GByteArray) registers = g_byte_array_new();
        if (!gdb_remote_registers(remote, registers, error))
            return false;
        if (registers->len / firmware->word_size <= place)
            break;
        *is_settled = !is_in_runtime(firmware, word_at(firmware, registers, place));
        if (*is_settled)
            break;
        if (!gdb_remote_step(remote, error))
            return false;
    }
    return true;
}

static bool is_not_recording(const struct firmware *firmware, GError **error)
{
    return FAIL(error, "the board has not begun to record, or does not run %s", firmware->file);
}

/* Appends the chunks that the layout at ADDRESS describes. */
static bool read_chunks(struct gdb_remote *remote, const struct firmware *firmware,
                        uint64_t address, GByteArray *capture, GError **error)
{
    g_autoptr(GByteArray) layout = g_byte_array_new();
    if (!gdb_remote_read(remote, address, (size_t)2 * firmware->word_size, layout, error))
        return false;
    uint64_t length = word_at(firmware, layout, LAYOUT_BYTES);
    if (length > LARGEST_CAPTURE)
        return is_not_recording(firmware, error);
    return gdb_remote_read(remote, word_at(firmware, layout, LAYOUT_START), length, capture, error);
}

static bool read_capture(struct gdb_remote *remote, const struct firmware *firmware,
                         GByteArray *capture, GError **error)
{
    g_autoptr(GByteArray) layout = g_byte_array_new();
    bool is_settled = false;
    if (!settle(remote, firmware, &is_settled, error) ||
        !gdb_remote_read(remote, firmware->layout, (size_t)LAYOUT_WORDS * firmware->word_size,
                         layout, error) ||
        !read_chunks(remote, firmware, firmware->layout, capture, error))
        return false;
    if (capture->len < sizeof(struct memprof_chunk) + sizeof(struct memprof_header) ||
        memcmp(capture->data, MEMPROF_CHUNK_MAGIC, sizeof MEMPROF_CHUNK_MAGIC - 1) != 0)
        return is_not_recording(firmware, error);
    uint8_t *header = capture->data + sizeof(struct memprof_chunk);
    if (firmware->emit != firmware->no_transport &&
        header[offsetof(struct memprof_header, flags)] & MEMPROF_HAS_EVENTS)
        return FAIL(error,
                    "%s sends its capture through a transport, so RAM has only a part; "
                    "receive that, or link without one",
                    firmware->file);
    uint8_t *state = header + offsetof(struct memprof_header, state);
    if (*state != MEMPROF_EXITED)
        *state = is_settled ? MEMPROF_FLUSHED : MEMPROF_RUNNING;
    uint64_t sampling = word_at(firmware, layout, LAYOUT_SAMPLING);
    return !sampling || read_chunks(remote, firmware, sampling, capture, error);
}

static bool write_bytes(FILE *file, void *data, GError **error G_GNUC_UNUSED)
{
    const GByteArray *bytes = data;
    (void)fwrite(bytes->data, 1, bytes->len, file);
    return true;
}

bool ram_capture_read(const char *server, const char *elf_file, bool stays_halted,
                      const char *output, GError **error)
{
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(struct function));
    struct firmware firmware = {.file = elf_file, .functions = functions};
    if (!read_firmware(&firmware, output, error))
        return false;
    g_autoptr(GByteArray) capture = g_byte_array_new();
    struct gdb_remote remote;
    bool is_attached = gdb_remote_attach(&remote, server, error);
    bool is_read = is_attached && read_capture(&remote, &firmware, capture, error);
    gdb_remote_close(&remote, is_attached && !stays_halted);
    if (!is_read || !output_write(output, write_bytes, capture, error))
        return false;
    g_printerr("memprof receive: wrote %s\n", output);
    return true;
}
