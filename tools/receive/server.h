/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The connection to a debug probe's server. */
#ifndef MEMPROF_RECEIVE_SERVER_H
#define MEMPROF_RECEIVE_SERVER_H

#include <gio/gio.h>

/* ADDRESS is HOST:PORT, :PORT on this machine, or the path of a Unix socket, with a slash. */
GSocketConnection *server_connect(const char *address, GError **error);

#endif
