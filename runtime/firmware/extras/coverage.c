/* SPDX-License-Identifier: 0BSD */
/* Sends gcov's counters, as the .gcda files that libgcov would write. */
#include "state.h"

struct gcov_info;
void __gcov_info_to_gcda(const struct gcov_info *unit, void (*name)(const char *, void *),
                         void (*dump)(const void *, unsigned, void *),
                         void *(*allocate)(unsigned, void *), void *data);

/* The first two are from the linker script that GCC's manual shows. The linker
   itself defines the others, for -fprofile-info-section=gcov_info. */
extern const struct gcov_info *const __gcov_info_start[] __attribute__((weak));
extern const struct gcov_info *const __gcov_info_end[] __attribute__((weak));
extern const struct gcov_info *const __start_gcov_info[] __attribute__((weak));
extern const struct gcov_info *const __stop_gcov_info[] __attribute__((weak));

struct file {
    struct memprof_chunk table;
    uint32_t sent, waiting;
};

static void send_piece(struct file *file)
{
    memprof_send_chunk(&file->table, memprof_piece, file->waiting, file->sent);
    file->sent += file->waiting;
    file->waiting = 0;
}

static void put_bytes(const void *bytes, unsigned length, void *data)
{
    struct file *file = data;
    for (const uint8_t *byte = bytes; length > 0; length--) {
        if (file->waiting == MEMPROF_PIECE_BYTES)
            send_piece(file);
        ((uint8_t *)memprof_piece)[file->waiting++] = *byte++;
    }
}

static void put_name(const char *name, void *file)
{
    for (; name && *name; name++)
        put_bytes(name, 1, file);
    put_bytes("", 1, file);
}

static void send_units(struct file *file, const struct gcov_info *const *volatile unit,
                       const struct gcov_info *const *end)
{
    for (; unit != end; unit++) {
        file->sent = file->waiting = 0;
        __gcov_info_to_gcda(*unit, put_name, put_bytes, NULL, file);
        put_bytes(MEMPROF_COVERAGE_END, sizeof MEMPROF_COVERAGE_END - 1, file);
        send_piece(file);
        file->table.owner++;
    }
}

void MEMPROF_ABI(send_coverage)(void)
{
    struct file file;
    file.table.kind = MEMPROF_COVERAGE;
    file.table.owner = file.table.offset = 0;
    send_units(&file, __gcov_info_start, __gcov_info_end);
    send_units(&file, __start_gcov_info, __stop_gcov_info);
}
