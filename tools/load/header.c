/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a run's header says, and why the run may be incomplete. */
#include "config.h"

#include "load/firmware.h"

#include <inttypes.h>

/* Each follows the number of times that it happened, unless it has a capital. */
static const char *const losses[MEMPROF_LOSS_KINDS] = {
    [MEMPROF_LOST_STORAGE] = "attempts to grow the capture failed; free some disk space, raise "
                             "the file size limit, or let a seccomp filter allow mmap and pwrite64",
    [MEMPROF_LOST_BLOCKS] = "heap operations were not counted, so heap totals are inexact",
    [MEMPROF_LOST_PATHS] = "operations were counted under a shortened path; heap totals are "
                           "still exact",
    [MEMPROF_LOST_CALLS] = "calls were not counted, so call counts are too low",
    [MEMPROF_LOST_EVENTS] = "events were not kept, so whatever comes from events is inexact",
    [MEMPROF_LOST_OWN_MALLOC] = "The program's own malloc has no probes, so its blocks were not "
                                "counted; link with 'memprof cc', or compile that malloc "
                                "with the plugin",
    [MEMPROF_LOST_INTERCEPTORS] =
        "The allocator could not be intercepted, so blocks were not counted; "
        "link statically with 'memprof cc', or build with it any library that has its own",
    [MEMPROF_LOST_OVERFLOW] =
        "threads or fibers write call counts or stacks only at exit, as there "
        "are too many for vm.max_map_count or for 1 GiB of counters",
    [MEMPROF_LOST_CARRIES] = "wraps of 32-bit counts were not kept, so some counts are too low",
    [MEMPROF_LOST_JUMPS] = "calls of longjmp were not followed, as this C library hides where they "
                           "land, so paths and declared heaps may be wrong",
    [MEMPROF_LOST_FREES] = "Blocks went back to the allocator by a way that was not seen, so live "
                           "bytes, the peak and leaks may be too high",
};

const char *reading_name(struct reading *reading, uint32_t name)
{
    return builder_take_string(reading->builder, run_name(reading->run, name));
}

uint64_t reading_time(const struct reading *reading, uint64_t ticks)
{
    uint64_t rate = reading->run->header.clock_rate;
    double time = (double)ticks * (rate ? 1e9 / (double)rate : 1);
    return time < 0x1p63 ? (uint64_t)time : INT64_MAX;
}

static void state_losses(struct builder *builder, const struct memprof_header *header)
{
    for (size_t i = 0; i < MEMPROF_LOSS_KINDS; i++) {
        const char *text = losses[i] ? losses[i] : "records of an unknown kind were lost";
        if (i == MEMPROF_LOST_STORAGE && header->flags & MEMPROF_SHORT_RECORDS)
            text = "times, a context, marker, snapshot or name found no room";
        if (header->lost[i] && g_ascii_isupper(*text))
            builder_say(builder, LIST_PROBLEMS, "%s.", text);
        else if (header->lost[i])
            builder_say(builder, LIST_PROBLEMS, "%" PRIu32 "%s %s.", header->lost[i],
                        header->lost[i] == UINT32_MAX ? " or more" : "", text);
    }
}

static void state_damage(struct builder *builder, const struct run *run)
{
    const struct damage *damage = &run->damage;
    if (run_is_damaged(run))
        builder_say(builder, LIST_PROBLEMS,
                    "The capture is %s (chunks missing: %" PRIu64 ", chunks damaged: %" PRIu64
                    ", stray bytes: %" PRIu64 "); the rest was read.",
                    damage->cut ? "cut short" : "cut short or damaged", damage->missing_chunks,
                    damage->damaged_chunks, damage->stray_bytes);
}

static const char *state_name(unsigned state)
{
    switch (state) {
    case MEMPROF_EXITED:
        return "exited";
    case MEMPROF_FLUSHED:
        return "flushed";
    case MEMPROF_REPLACED:
        return "replaced";
    default:
        return NULL;
    }
}

bool reading_is_running(const struct reading *reading)
{
    return reading->builder->file.is_running && reading->run->index == 0 &&
           reading->run->header.state == MEMPROF_RUNNING;
}

static void state_unfinished(struct builder *builder, const struct memprof_header *header)
{
    builder->profile.state = builder_string(builder, "unfinished");
    builder_say(builder, LIST_PROBLEMS, "%s",
                builder->profile.is_firmware
                    ? "The capture ends without a whole flush; call memprof_flush() when the "
                      "firmware has done its work."
                : header->state == MEMPROF_UNWRITTEN
                    ? "The run has not ended normally, and its file system cannot map files: the "
                      "capture is written only at exit, exec and memprof_flush."
                    : "The run did not end normally: it was killed or crashed, it left by a direct "
                      "system call, or its capture was copied while it ran.");
}

void read_header(struct reading *reading)
{
    struct builder *builder = reading->builder;
    struct profile *profile = &builder->profile;
    const struct memprof_header *header = &reading->run->header;
    bool is_running = reading_is_running(reading);
    const char *state = is_running ? "running" : state_name(header->state);
    if (profile->run_count++ == 0) {
        profile->command = reading_name(reading, header->command);
        profile->target = reading_name(reading, header->target);
        profile->toolchain = reading_name(reading, header->toolchain);
        profile->state = builder_string(builder, state ? state : "");
        profile->process = header->process;
        profile->is_firmware = header->process == 0;
        profile->parent_process = header->parent_process;
        profile->word_size = header->word_size;
        profile->big_endian = reading->run->big_endian;
        profile->start_date = header->start_date;
        profile->has_clock = header->clock_rate != 0;
        profile->leaks_checked = true;
    }
    profile->has_events = profile->run_count == 1 && header->flags & MEMPROF_HAS_EVENTS;
    profile->leaks_checked &= (header->flags & MEMPROF_LEAKS_CHECKED) != 0;
    profile->duration = MAX(profile->duration, reading_time(reading, header->duration));

    if (!state)
        state_unfinished(builder, header);
    if (is_running || builder->file.has_running_guest)
        builder_say(builder, LIST_NOTES, "The program is still running; this is its run so far.");
    state_damage(builder, reading->run);
    state_losses(builder, header);
    state_full_tables(reading);
    /* Version 1 has the shorter header, and its children began as copies. */
    struct cursor record = run_table(reading->run, MEMPROF_HEADER, 0);
    bool starts_empty = cursor_left(&record) > sizeof *header;
    record.next +=
        MIN(cursor_left(&record), offsetof(struct memprof_process_header, children_lost));
    uint32_t children_lost = cursor_u32(&record);
    uint32_t process_flags = cursor_u32(&record);
    if (process_flags & MEMPROF_PRELOADED)
        builder_say(builder, LIST_NOTES, NOT_REBUILT);
    if (process_flags & MEMPROF_UNSEEN_FORK)
        builder_say(builder, LIST_PROBLEMS,
                    "It forked in assembly code, so the child's figures are mixed with its own; "
                    "call fork or syscall instead.");
    if (children_lost > 0)
        builder_say(builder, LIST_PROBLEMS,
                    "%" PRIu32 " of its forked children could write no capture; give "
                    "MEMPROF_OUTPUT a folder that they may write to.",
                    children_lost);
    profile->has_inheritance |= header->flags & MEMPROF_FORKED && starts_empty;
    if (header->flags & MEMPROF_FORKED && !starts_empty)
        builder_say(builder, LIST_NOTES,
                    "This process was forked; totals start from its parent's.");
    if (header->flags & MEMPROF_JOINED_LATE)
        builder_say(builder, LIST_NOTES,
                    "Recording began when a library was loaded; earlier blocks are unknown.");
}
