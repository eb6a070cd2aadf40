/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof receive: records a capture that a target sends over its console, or reads it through a
   debug probe. */
#include "config.h"

#include "commands.h"
#include "failure.h"
#include "receive/ram-capture.h"
#include "receive/recording.h"
#include "receive/serial.h"
#include "receive/server.h"
#include "receive/splitter.h"

#include <argp.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

struct options {
    const char *input, *output, *gdb, *rtt, *elf;
    unsigned baud, flushes;
    bool halt;
};

enum { OPTION_GDB = 256, OPTION_RTT, OPTION_ELF, OPTION_HALT };

static void check_options(const struct options *options, struct argp_state *state)
{
    if (!!options->input + !!options->gdb + !!options->rtt > 1)
        argp_error(state, "give only one of a device, --gdb and --rtt");
    if (options->gdb && !options->elf)
        argp_error(state, "--gdb needs --elf FILE, the firmware that the board runs");
    if (options->halt && !options->gdb)
        argp_error(state, "--halt needs --gdb");
    if (options->baud && (options->gdb || options->rtt))
        argp_error(state, "--baud is for a serial device");
    if (options->flushes && options->gdb)
        argp_error(state, "--gdb reads the board once, so it takes no --flushes");
}

static unsigned parse_count(const char *text, const char *option, struct argp_state *state)
{
    guint64 count = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &count, NULL))
        argp_error(state, "%s takes a number above 0, not '%s'", option, text);
    return (unsigned)count;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct options *options = state->input;
    if (key == 'o' && strcmp(argument, "-") == 0)
        argp_error(state, "the capture needs a file: console text goes to standard output");
    else if (key == 'o')
        options->output = argument;
    else if (key == 'b')
        options->baud = parse_count(argument, "--baud", state);
    else if (key == 'n')
        options->flushes = parse_count(argument, "--flushes", state);
    else if (key == OPTION_GDB)
        options->gdb = argument;
    else if (key == OPTION_RTT)
        options->rtt = argument;
    else if (key == OPTION_ELF)
        options->elf = argument;
    else if (key == OPTION_HALT)
        options->halt = true;
    else if (key == ARGP_KEY_END)
        check_options(options, state);
    else if (key == ARGP_KEY_ARG && state->arg_num == 0)
        options->input = argument;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

/* Returns a descriptor that becomes readable when the user asks to stop. */
static int watch_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* The capture matters more than a reader of the console that has gone. */
    (void)signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static bool read_more(const struct serial *serial, int stop, struct splitter *splitter,
                      GError **error)
{
    struct pollfd sources[] = {{stop, POLLIN, 0}, {serial->descriptor, POLLIN, 0}};
    uint8_t bytes[1 << 16];
    ssize_t length = poll(sources, G_N_ELEMENTS(sources), -1);
    if (length >= 0)
        length = sources[0].revents ? 0 : read(serial->descriptor, bytes, sizeof bytes);
    if (length > 0)
        splitter_feed(splitter, bytes, (size_t)length);
    else if (length == 0 || errno == ECONNRESET ||
             (errno == EIO && serial->is_terminal)) /* unplugged */
        splitter->ended = true;
    else if (errno != EINTR && errno != EAGAIN)
        return FAIL(error, "cannot read the console: %s", g_strerror(errno));
    return true;
}

static bool record(const struct serial *serial, const struct options *options,
                   struct recording *recording, GError **error)
{
    g_autoptr(GByteArray) pending = g_byte_array_new();
    struct splitter splitter = {
        .pending = pending, .console = stdout, .console_is_terminal = isatty(STDOUT_FILENO)};
    int stop = watch_signals();
    while (!splitter.ended) {
        if (!read_more(serial, stop, &splitter, error))
            return false;
        for (const struct chunk *chunk; (chunk = splitter_next(&splitter));) {
            if (!recording_add(recording, chunk, error))
                return false;
            if (options->flushes && recording->flushes == options->flushes)
                return true;
        }
        (void)fflush(stdout);
    }
    if (recording->runs == 0 && options->rtt)
        return FAIL(error, "no capture came; check that the server has the channel named memprof, "
                           "and that the firmware links -lmemprof-rtt and calls memprof_flush");
    return recording->runs > 0 ||
           FAIL(error, "no capture came; check the baud rate, and that the firmware defines "
                       "memprof_port_emit and calls memprof_flush");
}

static bool check_output(const struct serial *serial, const char *output, GError **error)
{
    struct stat in, out;
    if (fstat(serial->descriptor, &in) == 0 && stat(output, &out) == 0 && in.st_dev == out.st_dev &&
        in.st_ino == out.st_ino)
        return FAIL(error, "%s is the input; name another file with -o", output);
    g_autofree char *directory = g_path_get_dirname(output);
    return access(directory, W_OK) == 0 || access(output, W_OK) == 0 ||
           FAIL(error, "cannot write %s: %s", output, g_strerror(errno));
}

static bool receive_stream(const struct options *options, GError **error)
{
    struct serial serial = {.descriptor = -1};
    g_autoptr(GSocketConnection) server = options->rtt ? server_connect(options->rtt, error) : NULL;
    if (server)
        serial.descriptor = dup(g_socket_get_fd(g_socket_connection_get_socket(server)));
    struct recording recording = {.name = options->output};
    bool recorded = (options->rtt ? server != NULL
                                  : serial_open(&serial, options->input ? options->input : "-",
                                                options->baud, error)) &&
                    check_output(&serial, options->output, error) &&
                    record(&serial, options, &recording, error);
    serial_close(&serial);
    recording_close(&recording);
    return recorded;
}

static int receive_main(int argc, char **argv)
{
    static const struct argp_option known[] = {
        {"output", 'o', "FILE", 0, "Write the capture here (memprof.cap)", 0},
        {"baud", 'b', "RATE", 0, "Set the device's speed (it is left as it is)", 0},
        {"flushes", 'n', "N", 0, "Stop after N flushes (at Ctrl-C or the end of the input)", 0},
        {"gdb", OPTION_GDB, "HOST:PORT", 0, "Read the capture in RAM through this GDB server", 0},
        {"elf", OPTION_ELF, "FILE", 0, "The firmware, which --gdb needs", 0},
        {"halt", OPTION_HALT, NULL, 0, "Leave the board halted after --gdb (it runs on)", 0},
        {"rtt", OPTION_RTT, "HOST:PORT", 0, "Record what this RTT server sends", 0},
        {0}};
    static const struct argp parser = {
        .options = known,
        .parser = parse_option,
        .args_doc = "[DEVICE]",
        .doc = "Record the capture that firmware sends over a serial device, a pipe or standard "
               "input, or read it through a debug probe's server. Other text goes to standard "
               "output.\v"
               "Examples:\n"
               "  memprof receive --baud 115200 -o app.cap /dev/ttyUSB0\n"
               "  memprof receive --gdb localhost:3333 --elf app.elf\n"
               "  qemu-system-arm ... -serial stdio | memprof receive --flushes 1"};
    struct options options = {.output = "memprof.cap"};
    argp_parse(&parser, argc, argv, 0, NULL, &options);

    g_autoptr(GError) error = NULL;
    bool recorded = options.gdb ? ram_capture_read(options.gdb, options.elf, options.halt,
                                                   options.output, &error)
                                : receive_stream(&options, &error);
    if (!recorded)
        g_printerr("memprof receive: %s\n", error->message);
    return recorded ? 0 : EXIT_BAD_INPUT;
}

COMMAND("receive", receive_main, "Record a capture from a serial device or a debug probe")
