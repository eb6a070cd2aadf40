/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "receive/gdb-remote.h"

#include "failure.h"
#include "receive/server.h"

#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

enum { LONGEST_REPLY = 1 << 20, MOST_STRAY_PACKETS = 1000, REPEAT_BIAS = 29 };

static bool send_text(struct gdb_remote *remote, const char *text, GError **error)
{
    return g_output_stream_write_all(g_io_stream_get_output_stream(G_IO_STREAM(remote->connection)),
                                     text, strlen(text), NULL, NULL, error);
}

static uint8_t checksum(const char *text, size_t length)
{
    uint8_t sum = 0;
    while (length > 0)
        sum = (uint8_t)(sum + text[--length]);
    return sum;
}

static bool send_packet(struct gdb_remote *remote, const char *text, GError **error)
{
    g_autofree char *packet = g_strdup_printf("$%s#%02x", text, checksum(text, strlen(text)));
    return send_text(remote, packet, error);
}

static bool read_until(struct gdb_remote *remote, char end, GString *text, GError **error)
{
    g_string_truncate(text, 0);
    for (int byte; (byte = g_buffered_input_stream_read_byte(remote->input, NULL, error)) != end;) {
        if (byte < 0)
            return !*error && FAIL(error, "it closed the connection");
        if (text->len == LONGEST_REPLY)
            return FAIL(error, "it does not speak the GDB remote protocol");
        g_string_append_c(text, (char)byte);
    }
    return true;
}

/* Or -1. */
static int hex_byte(const char *digits)
{
    return g_ascii_isxdigit(digits[0]) && g_ascii_isxdigit(digits[1])
               ? g_ascii_xdigit_value(digits[0]) << 4 | g_ascii_xdigit_value(digits[1])
               : -1;
}

static bool receive_packet(struct gdb_remote *remote, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char sum[2] = {0};
    if (!read_until(remote, '$', text, error) || !read_until(remote, '#', text, error) ||
        !g_input_stream_read_all(G_INPUT_STREAM(remote->input), sum, sizeof sum, NULL, NULL, error))
        return false;
    if (hex_byte(sum) != checksum(text->str, text->len))
        return FAIL(error, "it sent a damaged packet");
    GString *reply = g_string_truncate(remote->reply, 0);
    for (const char *next = text->str; *next; next++) {
        if (*next != '*' || !next[1] || reply->len == 0)
            g_string_append_c(reply, *next);
        else
            for (int repeats = *++next - REPEAT_BIAS; repeats > 0; repeats--)
                g_string_append_c(reply, reply->str[reply->len - 1]);
    }
    return send_text(remote, "+", error);
}

/* A server may send console output, or the news that it has halted the target, unasked. */
static bool ask(struct gdb_remote *remote, const char *question, bool wants_stop, GError **error)
{
    if (!send_packet(remote, question, error))
        return false;
    for (int i = 0; i < MOST_STRAY_PACKETS; i++) {
        if (!receive_packet(remote, error))
            return false;
        const char *reply = remote->reply->str;
        if (!*reply || !strchr(wants_stop ? "O" : "OST", *reply) || hex_byte(reply + 1) < 0)
            return true;
    }
    return FAIL(error, "it does not answer");
}

bool gdb_remote_attach(struct gdb_remote *remote, const char *address, GError **error)
{
    *remote = (struct gdb_remote){server_connect(address, error), NULL, g_string_new(NULL), 128};
    if (!remote->connection)
        return false;
    g_socket_set_option(g_socket_connection_get_socket(remote->connection), IPPROTO_TCP,
                        TCP_NODELAY, 1, NULL);
    remote->input = G_BUFFERED_INPUT_STREAM(
        g_buffered_input_stream_new(g_io_stream_get_input_stream(G_IO_STREAM(remote->connection))));
    bool answers = send_text(remote, "+", error) && ask(remote, "qSupported", false, error);
    const char *size = strstr(remote->reply->str, "PacketSize=");
    if (size)
        remote->most_bytes =
            CLAMP(g_ascii_strtoull(strchr(size, '=') + 1, NULL, 16) / 4, 16, 4096) & ~(size_t)3;
    if (answers && ask(remote, "?", true, error))
        return true;
    g_prefix_error(error, "no GDB server answers at %s: ", address);
    return false;
}

/* Servers differ in whether a detach resumes the target. */
void gdb_remote_close(struct gdb_remote *remote, bool resume)
{
    g_autoptr(GError) error = NULL;
    if (remote->input && resume && send_packet(remote, "c", &error))
        read_until(remote, '+', remote->reply, &error);
    g_clear_object(&remote->input);
    g_clear_object(&remote->connection);
    g_string_free(remote->reply, true);
}

/* Returns how many bytes the reply has. An error has an odd length. */
static size_t take_bytes(const GString *reply, size_t most, GByteArray *bytes)
{
    size_t count = 0;
    for (int value;
         reply->len % 2 == 0 && count < most && (value = hex_byte(reply->str + 2 * count)) >= 0;
         count++)
        g_byte_array_append(bytes, &(uint8_t){(uint8_t)value}, 1);
    return count;
}

bool gdb_remote_read(struct gdb_remote *remote, uint64_t address, size_t length, GByteArray *bytes,
                     GError **error)
{
    for (size_t got; length > 0; address += got, length -= got) {
        g_autofree char *question =
            g_strdup_printf("m%" PRIx64 ",%zx", address, MIN(length, remote->most_bytes));
        bool answered = ask(remote, question, false, error);
        got = answered ? take_bytes(remote->reply, length, bytes) : 0;
        if (got == 0) {
            if (answered)
                (void)FAIL(error, "it refuses");
            g_prefix_error(error, "cannot read 0x%" PRIx64 " through the server: ", address);
            return false;
        }
    }
    return true;
}

bool gdb_remote_registers(struct gdb_remote *remote, GByteArray *bytes, GError **error)
{
    if (!ask(remote, "g", false, error))
        return false;
    take_bytes(remote->reply, SIZE_MAX, bytes);
    return true;
}

bool gdb_remote_step(struct gdb_remote *remote, GError **error)
{
    return ask(remote, "s", true, error);
}
