/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A client of the GDB remote protocol. The target is halted while it is attached. */
#ifndef MEMPROF_RECEIVE_GDB_REMOTE_H
#define MEMPROF_RECEIVE_GDB_REMOTE_H

#include <gio/gio.h>
#include <stdbool.h>
#include <stdint.h>

struct gdb_remote {
    GSocketConnection *connection;
    GBufferedInputStream *input;
    GString *reply;
    size_t most_bytes; /* of one read */
};

/* Close it even if this fails. */
bool gdb_remote_attach(struct gdb_remote *remote, const char *address, GError **error);
void gdb_remote_close(struct gdb_remote *remote, bool resume);

/* These two append to BYTES. */
bool gdb_remote_read(struct gdb_remote *remote, uint64_t address, size_t length, GByteArray *bytes,
                     GError **error);
/* Up to the first register that the server does not have. */
bool gdb_remote_registers(struct gdb_remote *remote, GByteArray *bytes, GError **error);

bool gdb_remote_step(struct gdb_remote *remote, GError **error);

#endif
