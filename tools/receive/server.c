/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "receive/server.h"

#include "failure.h"

#include <gio/gunixsocketaddress.h>

enum { PATIENCE_SECONDS = 10 };

static GSocketConnectable *parse_address(const char *address)
{
    if (strchr(address, '/'))
        return G_SOCKET_CONNECTABLE(g_unix_socket_address_new(address));
    g_autofree char *whole = g_strconcat(*address == ':' ? "localhost" : "", address, NULL);
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(whole, 0, NULL);
    return parsed && g_network_address_get_port(G_NETWORK_ADDRESS(parsed))
               ? g_steal_pointer(&parsed)
               : NULL;
}

GSocketConnection *server_connect(const char *address, GError **error)
{
    g_autoptr(GSocketConnectable) server = parse_address(address);
    if (!server) {
        (void)FAIL(error, "'%s' is not HOST:PORT, as in localhost:3333", address);
        return NULL;
    }
    g_autoptr(GSocketClient) client = g_socket_client_new();
    g_socket_client_set_enable_proxy(client, false);
    g_socket_client_set_timeout(client, PATIENCE_SECONDS);
    GSocketConnection *connection = g_socket_client_connect(client, server, NULL, error);
    if (!connection)
        g_prefix_error(error, "no server at %s: ", address);
    return connection;
}
