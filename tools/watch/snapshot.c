/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof snapshot. The program's totals are in its capture at all times, so this copies them, and
   adds the copy to the file as a guest would. The program takes no part. */
#include "config.h"

#include "capture/processes.h"
#include "watch/snapshot.h"

#include "capture/records.h"
#include "cli/input.h"
#include "commands.h"
#include "core/snapshot.h"
#include "failure.h"
#include "units.h"
#include "views/terminal.h"
#include "watch/census.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FRAME_SIZE = sizeof(struct memprof_chunk), NOTICE_OFFSET = MEMPROF_FILE_SPACE + FRAME_SIZE };

struct snapshot {
    const struct target *target;
    struct capture_file file;
    struct run *run;
    uint8_t *first_page;
    uint64_t time;
    uint32_t owner;
    GByteArray *chunks;
};

static struct memprof_notice read_notice(const struct snapshot *snapshot)
{
    struct memprof_notice notice;
    const uint8_t *start = snapshot->first_page + NOTICE_OFFSET;
    struct cursor fields = {start, start + sizeof notice, snapshot->run->big_endian, false};
    notice.clock_start = cursor_number(&fields, sizeof notice.clock_start);
    notice.census_sources = cursor_number(&fields, sizeof notice.census_sources);
    return notice;
}

static bool has_host_order(const struct run *run)
{
    return run->big_endian == (G_BYTE_ORDER == G_BIG_ENDIAN);
}

#define DEFINE_FETCH_ADD(bits)                                                                     \
    static uint64_t fetch_add_##bits(void *place, uint64_t amount, bool is_swapped)                \
    {                                                                                              \
        uint##bits##_t *word = place, old = __atomic_load_n(word, __ATOMIC_SEQ_CST), value, new;   \
        do {                                                                                       \
            value = is_swapped ? __builtin_bswap##bits(old) : old;                                 \
            new = (uint##bits##_t)(value + amount);                                                \
        } while (!__atomic_compare_exchange_n(word, &old,                                          \
                                              is_swapped ? __builtin_bswap##bits(new) : new,       \
                                              false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));         \
        return value;                                                                              \
    }
DEFINE_FETCH_ADD(32)
DEFINE_FETCH_ADD(64)

enum space_field { FRAMES_USED, PAGES_WRITTEN, GUESTS };

/* Returns the field's old value. */
static uint64_t add_to_space(const struct snapshot *snapshot, enum space_field field,
                             uint64_t amount)
{
    size_t word = snapshot->run->header.word_size;
    return (word == sizeof(uint32_t) || field == GUESTS ? fetch_add_32 : fetch_add_64)(
        snapshot->first_page + NOTICE_OFFSET + sizeof(struct memprof_notice) + field * word, amount,
        !has_host_order(snapshot->run));
}

static bool join_file(struct snapshot *snapshot, GError **error)
{
    int descriptor = snapshot->file.descriptor;
    uint8_t bytes[FRAME_SIZE];
    struct chunk_frame frame;
    struct chunk chunk = {0};
    if (pread(descriptor, bytes, sizeof bytes, MEMPROF_FILE_SPACE) != sizeof bytes ||
        !chunk_decode_frame(bytes, &frame, &chunk) || chunk.kind != MEMPROF_GUEST)
        return FAIL(error, "its runtime is too old for this, or its file system cannot map files");
    void *page = mmap(NULL, MEMPROF_GUESTS_SIGN, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (page == MAP_FAILED)
        return FAIL(error, "%s", g_strerror(errno));
    snapshot->first_page = page;
    if (add_to_space(snapshot, PAGES_WRITTEN, 0) != 0)
        return FAIL(error, "its seccomp filter forbids pwrite64, so no other may add to its file");
    snapshot->owner = MEMPROF_EXTERNAL_OWNER | (uint32_t)add_to_space(snapshot, GUESTS, 1);
    return true;
}

static void add_chunk(struct snapshot *snapshot, uint32_t kind, const uint8_t *payload, size_t size)
{
    static const uint8_t padding[FRAME_SIZE];
    chunk_put_frame(snapshot->chunks, &(struct chunk){kind, MEMPROF_NO_SEQUENCE, snapshot->owner,
                                                      .payload = {payload, payload + size,
                                                                  snapshot->run->big_endian}});
    g_byte_array_append(snapshot->chunks, payload, (guint)size);
    g_byte_array_append(snapshot->chunks, padding, (guint)(-size % FRAME_SIZE));
}

static void add_holdings(struct snapshot *snapshot, const char *name)
{
    const struct run *run = snapshot->run;
    char padded[MEMPROF_LONGEST_SNAPSHOT_NAME + 1] = "";
    g_strlcpy(padded, name, sizeof padded);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    put_number(bytes, snapshot->time, sizeof snapshot->time, run->big_endian);
    uint64_t allocations = 0;
    for (struct cursor table = run_table(run, MEMPROF_TOTALS, 0); cursor_left(&table) > 0;)
        allocations += record_totals(run, &table).allocations;
    put_number(bytes, allocations, sizeof allocations, run->big_endian);
    g_byte_array_append(bytes, (const uint8_t *)padded, sizeof padded);
    for (struct cursor table = run_table(run, MEMPROF_TOTALS, 0); cursor_left(&table) > 0;) {
        const struct memprof_totals totals = record_totals(run, &table);
        const struct memprof_holding holding = memprof_holding_of(&totals);
        if (!memprof_holds_blocks(&totals))
            continue;
        put_number(bytes, holding.path, sizeof holding.path, run->big_endian);
        put_number(bytes, holding.caller, sizeof holding.caller, run->big_endian);
        put_number(bytes, holding.live_bytes, run->header.count_size, run->big_endian);
        put_number(bytes, holding.live_blocks, run->header.count_size, run->big_endian);
    }
    add_chunk(snapshot, MEMPROF_EXTERNAL_SNAPSHOT, bytes->data, bytes->len);
}

static bool add_census(struct snapshot *snapshot, GError **error)
{
    const struct run *run = snapshot->run;
    if (!snapshot->target->process)
        return FAIL(error, "its process was not found, or may not be read");
    if (run->header.word_size != sizeof(void *) || !has_host_order(run))
        return FAIL(error, "it is for another processor than this memprof");
    g_autoptr(GBytes) payload = process_census(
        snapshot->target->process, read_notice(snapshot).census_sources, snapshot->time, error);
    if (payload)
        add_chunk(snapshot, MEMPROF_CENSUS, g_bytes_get_data(payload, NULL),
                  g_bytes_get_size(payload));
    return payload != NULL;
}

static bool write_chunks(const struct snapshot *snapshot, GError **error)
{
    const GByteArray *chunks = snapshot->chunks;
    off_t offset =
        (off_t)add_to_space(snapshot, FRAMES_USED, chunks->len / FRAME_SIZE) * FRAME_SIZE;
    for (ssize_t done = 0, count; done < chunks->len; done += count)
        if ((count = pwrite(snapshot->file.descriptor, chunks->data + done,
                            chunks->len - (size_t)done, offset + done)) < 0)
            return FAIL(error, "%s", g_strerror(errno));
    return true;
}

static bool read_run(struct snapshot *snapshot, GError **error)
{
    struct chunk_reader reader = {0};
    source_open(&reader.source, &snapshot->file);
    snapshot->run = run_read(&reader, error);
    source_close(&reader.source);
    return snapshot->run != NULL;
}

static char *take(struct snapshot *snapshot, const char *name, GError **error)
{
    if (snapshot->target->is_guest) {
        (void)FAIL(error, "the process could make no capture of its own, and writes into this one; "
                          "start the program with a capture in a folder that it may write to");
        return NULL;
    }
    if ((snapshot->file.descriptor = open(snapshot->target->capture, O_RDWR | O_CLOEXEC)) < 0) {
        (void)FAIL(error, "%s", g_strerror(errno));
        return NULL;
    }
    uint64_t now = (uint64_t)g_get_monotonic_time() * 1000;
    snapshot->file.size = (uint64_t)lseek(snapshot->file.descriptor, 0, SEEK_END);
    if (!read_run(snapshot, error))
        return NULL;
    if (!capture_host_is_running(snapshot->file.descriptor)) {
        (void)FAIL(error, "no running Linux program is writing this capture");
        return NULL;
    }
    if (!join_file(snapshot, error))
        return NULL;
    snapshot->time = now - MIN(now, read_notice(snapshot).clock_start);
    g_autoptr(GArray) earlier = run_owners(snapshot->run, MEMPROF_EXTERNAL_SNAPSHOT);
    g_autofree char *numbered = g_strdup_printf("snapshot-%u", earlier->len + 1);
    add_holdings(snapshot, name ? name : numbered);
    g_autoptr(GError) no_census = NULL;
    add_census(snapshot, &no_census);
    if (!write_chunks(snapshot, error))
        return NULL;
    return g_strdup_printf(
        "added '%s' to %s%s%s", name ? name : numbered, snapshot->target->capture,
        no_census ? ", without resident memory: " : "", no_census ? no_census->message : "");
}

char *snapshot_take(const struct target *target, const char *name, GError **error)
{
    g_autoptr(GByteArray) chunks = g_byte_array_new();
    struct snapshot snapshot = {target, .file.descriptor = -1, .chunks = chunks};
    char *outcome = take(&snapshot, name, error);
    if (!outcome)
        g_prefix_error(error, "%s: ", target->capture);
    if (snapshot.first_page)
        munmap(snapshot.first_page, MEMPROF_GUESTS_SIGN);
    g_clear_pointer(&snapshot.run, run_free);
    if (snapshot.file.descriptor >= 0)
        close(snapshot.file.descriptor);
    return outcome;
}

struct request {
    const char *name, *target;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == 'n' && (!*argument || strlen(argument) > MEMPROF_LONGEST_SNAPSHOT_NAME))
        argp_error(state, "a name has from 1 to %d bytes", MEMPROF_LONGEST_SNAPSHOT_NAME);
    else if (key == 'n' && (strchr(argument, ',') || g_str_equal(argument, "end")))
        argp_error(state,
                   "a name cannot be 'end' or have a comma, as --snapshots could not choose it");
    else if (key == 'n')
        request->name = argument;
    else if (key == ARGP_KEY_ARG && state->arg_num == 0)
        request->target = argument;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "give the number of a process, or its capture");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static int snapshot_main(int argc, char **argv)
{
    const struct argp parser = {
        (const struct argp_option[]){
            {"name", 'n', "NAME", .doc = "By default snapshot-1, snapshot-2 and so on"}, {0}},
        parse_option, "PID|CAPTURE",
        .doc = "Add to the capture of a running program what each path holds now, and what its "
               "resident memory is. The program gets no signal, and is not stopped.\v"
               "Example:\n"
               "  memprof snapshot --name warm 1234\n"
               "  memprof snapshot --name later 1234\n"
               "  memprof report --view growth,resident server.cap"};
    struct request request = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &request);
    g_auto(Target) target = {0};
    GError *error = NULL;
    g_autofree char *outcome = target_find(&target, request.target, &error)
                                   ? snapshot_take(&target, request.name, &error)
                                   : NULL;
    if (!outcome)
        return command_fail(error);
    g_autofree char *shown = terminal_safe(outcome);
    fprintf(stderr, "memprof: %s\n", shown);
    return 0;
}

COMMAND("snapshot", snapshot_main, "Note what a running program holds now")
