/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Both ends of a TLS handshake on a Cortex-M3. It prints its instructions, which a timer counts
   under QEMU's -icount shift=0. With COUNTED, it also counts its own heap.
   lint: GCC only, and with mbedTLS's headers. */
#include "board.h"
#include "check.h"

#include <mbedtls/certs.h>
#include <mbedtls/platform.h>
#include <mbedtls/ssl.h>
#include <memprof.h>
#include <stdlib.h>
#include <string.h>

#define TIMER ((volatile uint32_t *)0x40000000)
enum { INSTRUCTIONS_A_TICK = 40 };

static struct end {
    mbedtls_ssl_context ssl;
    mbedtls_ssl_config config;
    struct end *peer;
    unsigned char inbox[2048];
    size_t waiting;
} client, server;

#ifdef COUNTED
static uint32_t allocations, frees, bytes, live, peak;

static void *counted_calloc(size_t count, size_t size)
{
    uint64_t *block = calloc(1, sizeof *block + count * size);
    CHECK(block);
    *block = count * size;
    allocations++;
    bytes += count * size;
    live += count * size;
    peak = live > peak ? live : peak;
    return block + 1;
}

static void counted_free(void *address)
{
    if (address) {
        uint64_t *block = (uint64_t *)address - 1;
        frees++;
        live -= (uint32_t)*block;
        free(block);
    }
}
#endif

/* Every run must be the same. */
static int fill_randomly(void *unused, unsigned char *out, size_t length)
{
    static uint32_t state = 1;
    KEEP(unused);
    while (length--)
        *out++ = (unsigned char)((state = state * 1664525 + 1013904223) >> 24);
    return 0;
}

static int send_bytes(void *own, const unsigned char *data, size_t length)
{
    struct end *peer = ((struct end *)own)->peer;
    CHECK(peer->waiting + length <= sizeof peer->inbox);
    memcpy(peer->inbox + peer->waiting, data, length);
    peer->waiting += length;
    return (int)length;
}

static int receive_bytes(void *own, unsigned char *data, size_t length)
{
    struct end *end = own;
    length = length < end->waiting ? length : end->waiting;
    memcpy(data, end->inbox, length);
    memmove(end->inbox, end->inbox + length, end->waiting -= length);
    return length ? (int)length : MBEDTLS_ERR_SSL_WANT_READ;
}

static void set_up(struct end *end, struct end *peer, int role)
{
    end->peer = peer;
    CHECK(!mbedtls_ssl_config_defaults(&end->config, role, MBEDTLS_SSL_TRANSPORT_STREAM,
                                       MBEDTLS_SSL_PRESET_DEFAULT));
    mbedtls_ssl_conf_rng(&end->config, fill_randomly, NULL);
    mbedtls_ssl_conf_authmode(&end->config, MBEDTLS_SSL_VERIFY_NONE);
    CHECK(!mbedtls_ssl_setup(&end->ssl, &end->config));
    mbedtls_ssl_set_bio(&end->ssl, end, send_bytes, receive_bytes, NULL);
}

static int is_done(struct end *end)
{
    int status = mbedtls_ssl_handshake(&end->ssl);
    CHECK(status == 0 || status == MBEDTLS_ERR_SSL_WANT_READ);
    return status == 0;
}

int main(void)
{
    static mbedtls_x509_crt certificate;
    static mbedtls_pk_context key;
    TIMER[2] = TIMER[1] = UINT32_MAX;
    TIMER[0] = 1;
#ifdef COUNTED
    mbedtls_platform_set_calloc_free(counted_calloc, counted_free);
#endif
    CHECK(!mbedtls_x509_crt_parse_der(&certificate, mbedtls_test_srv_crt_ec_der,
                                      mbedtls_test_srv_crt_ec_der_len));
    CHECK(!mbedtls_pk_parse_key(&key, mbedtls_test_srv_key_ec_der, mbedtls_test_srv_key_ec_der_len,
                                NULL, 0));
    set_up(&client, &server, MBEDTLS_SSL_IS_CLIENT);
    set_up(&server, &client, MBEDTLS_SSL_IS_SERVER);
    CHECK(!mbedtls_ssl_conf_own_cert(&server.config, &certificate, &key));
    while (is_done(&client) + is_done(&server) < 2)
        continue;
    mbedtls_ssl_free(&client.ssl);
    mbedtls_ssl_free(&server.ssl);
    memprof_flush();
    board_print_number("instructions", ~TIMER[1] * INSTRUCTIONS_A_TICK);
#ifdef COUNTED
    board_print_number("allocations", allocations);
    board_print_number("frees", frees);
    board_print_number("bytes_allocated", bytes);
    board_print_number("peak_bytes", peak);
    board_print_number("live_bytes", live);
#endif
    return 0;
}
