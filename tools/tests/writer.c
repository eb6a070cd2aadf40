/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "tests/writer.h"

#include <string.h>
#include <zlib.h>

void write_numbers(struct writer *writer, const char *sizes, const uint64_t *numbers)
{
    enum { MOST_NUMBERS = 16, LONGEST = 10 };
    uint8_t bytes[MOST_NUMBERS * LONGEST], *next = bytes;
    for (size_t count = 0; sizes[count]; count++) {
        g_assert(count < MOST_NUMBERS);
        uint64_t value = numbers[count];
        if (sizes[count] == 'u') {
            do
                *next++ = (uint8_t)((value & 127) | (value > 127 ? 128 : 0));
            while (value >>= 7);
            continue;
        }
        unsigned size = sizes[count] == 'c'   ? writer->count_size
                        : sizes[count] == 'w' ? writer->word_size
                                              : (unsigned)(sizes[count] - '0');
        for (unsigned i = 0; i < size; i++)
            *next++ = (uint8_t)(value >> 8 * (writer->big_endian ? size - 1 - i : i));
    }
    g_byte_array_append(writer->payload, bytes, (guint)(next - bytes));
}

void write_zeros(struct writer *writer, size_t count)
{
    size_t start = writer->payload->len;
    g_byte_array_set_size(writer->payload, (guint)(start + count));
    memset(writer->payload->data + start, 0, count);
}

void write_address(struct writer *writer, uint64_t address)
{
    unsigned unused_bits = 64 - 8 * writer->word_size;
    int64_t change = (int64_t)((address - writer->address) << unused_bits) >> unused_bits;
    WRITE(writer, "u", (uint64_t)change << 1 ^ (uint64_t)(change >> 63));
    writer->address = address;
}

static uint64_t adler(const GByteArray *bytes)
{
    return adler32(1, bytes->data, bytes->len);
}

void write_chunk_at(struct writer *writer, unsigned kind, uint32_t owner, uint32_t offset)
{
    g_autoptr(GByteArray) payload = writer->payload;
    GByteArray *frame = writer->payload = g_byte_array_new();
    WRITE(writer, "11111124444", 0x89, 'M', 'P', 'F', 1, writer->big_endian + 2U * writer->live,
          kind, writer->sequence++, payload->len, owner, offset);
    WRITE(writer, "44", adler(frame), writer->live ? 0 : adler(payload));
    g_byte_array_append(frame, payload->data, payload->len);
    fwrite(frame->data, 1, frame->len, writer->stream);
    g_byte_array_set_size(frame, 0);
}

void write_events(struct writer *writer)
{
    g_autoptr(GByteArray) events = writer->payload;
    writer->payload = g_byte_array_new();
    WRITE(writer, "4", events->len);
    g_byte_array_append(writer->payload, events->data, events->len);
    write_chunk_at(writer, MEMPROF_EVENTS, 0, 0);
    writer->address = 0;
}

void write_header(struct writer *writer, unsigned state, unsigned flags, uint32_t chunks_to_come)
{
    WRITE(writer, "11114", writer->word_size, writer->count_size, state, flags,
          writer->sequence + 1 + chunks_to_come);
    write_zeros(writer, 6 * sizeof(uint32_t));
    WRITE(writer, "888", 1000000, 0, 0);
    write_zeros(writer, (MEMPROF_LOSS_KINDS + 1) * sizeof(uint32_t));
    write_chunk_at(writer, MEMPROF_HEADER, 0, 0);
}
