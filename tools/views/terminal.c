/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "views/terminal.h"

#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { NARROWEST = 20, SHORTEST_NAME = 16 };
static const char ellipsis[] = "...";

struct terminal terminal_for(FILE *stream)
{
    struct terminal terminal = {
        .stream = stream, .width = UINT_MAX, .unicode = g_get_charset(NULL)};
    const char *no_colour = g_getenv("NO_COLOR"), *columns = g_getenv("COLUMNS");
    terminal.colour = isatty(fileno(stream)) && !(no_colour && *no_colour) &&
                      g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    struct winsize size;
    guint64 number;
    if (columns && g_ascii_string_to_unsigned(columns, 10, 1, UINT_MAX, &number, NULL))
        terminal.width = MAX((unsigned)number, NARROWEST);
    else if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        terminal.width = MAX(size.ws_col, NARROWEST);
    return terminal;
}

char *terminal_safe(const char *text)
{
    const char *plain_end = text;
    while (*plain_end >= ' ' && *plain_end <= '~')
        plain_end++;
    if (!*plain_end)
        return g_strdup(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new("");
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar c = g_utf8_get_char(next);
        if (g_unichar_isprint(c))
            g_string_append_unichar(safe, c);
        else
            g_string_append_printf(safe, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
    }
    return g_string_free(safe, FALSE);
}

static unsigned character_width(const char *text)
{
    gunichar c = g_utf8_get_char(text);
    return c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

unsigned text_width(const char *text)
{
    unsigned width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

/* The end of the longest start of TEXT that fits. */
static const char *fitting_end(const char *text, unsigned room)
{
    for (; *text && character_width(text) <= room; text = g_utf8_next_char(text))
        room -= character_width(text);
    return text;
}

static void put_safe(struct terminal *terminal, enum style style, const char *text)
{
    static const char *const codes[] = {[STYLE_HEADING] = "1",
                                        [STYLE_FIGURE] = "36",
                                        [STYLE_DIM] = "2",
                                        [STYLE_BAD] = "1;31",
                                        [STYLE_GOOD] = "32"};
    unsigned room = terminal->width - terminal->column, width = text_width(text);
    bool coloured = terminal->colour && style != STYLE_PLAIN && room > 0 && *text;
    if (coloured)
        fprintf(terminal->stream, "\033[%sm", codes[style]);
    if (width <= room) {
        fputs(text, terminal->stream);
    } else {
        unsigned dots = MIN(room, sizeof ellipsis - 1);
        fprintf(terminal->stream, "%.*s%.*s", (int)(fitting_end(text, room - dots) - text), text,
                (int)dots, ellipsis);
    }
    if (coloured)
        fputs("\033[m", terminal->stream);
    terminal->column += MIN(width, room);
}

static G_GNUC_PRINTF(1, 0) char *format_safely(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return terminal_safe(text);
}

#define FORMATTED(text)                                                                            \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    g_autofree char *text = format_safely(format, arguments);                                      \
    va_end(arguments)

void put(struct terminal *terminal, enum style style, const char *format, ...)
{
    FORMATTED(text);
    put_safe(terminal, style, text);
}

void put_name(struct terminal *terminal, enum style style, const char *name, unsigned reserved)
{
    g_autofree char *text = terminal_safe(name);
    unsigned room = terminal->width - terminal->column, width = text_width(text);
    room = MAX(room - MIN(room, reserved), SHORTEST_NAME);
    if (width <= room) {
        put_safe(terminal, style, text);
        return;
    }
    /* A template is known by its start, and a member by its end. */
    unsigned kept = room - (unsigned)strlen(ellipsis);
    unsigned head = g_str_has_suffix(text, ">") ? kept : strstr(text, "::") ? 0 : kept / 3;
    g_autofree char *shortened =
        g_strdup_printf("%.*s%s%s", (int)(fitting_end(text, head) - text), text, ellipsis,
                        fitting_end(text, width - (kept - head)));
    put_safe(terminal, style, shortened);
}

void end_line(struct terminal *terminal)
{
    fputc('\n', terminal->stream);
    terminal->column = 0;
    terminal->has_output = true;
}

static void wrap(struct terminal *terminal, enum style style, char *text)
{
    while (*text) {
        char *end = (char *)fitting_end(text, terminal->width - terminal->column);
        char *space = *end ? g_strrstr_len(text, end - text + 1, " ") : NULL;
        end = space && space > text ? space : end;
        g_autofree char *line = g_strndup(text, (size_t)(end - text));
        put_safe(terminal, style, line);
        end_line(terminal);
        text = end + strspn(end, " ");
        if (*text)
            put_safe(terminal, STYLE_PLAIN, "  ");
    }
}

void heading(struct terminal *terminal, const char *format, ...)
{
    FORMATTED(text);
    if (terminal->has_output)
        end_line(terminal);
    wrap(terminal, STYLE_HEADING, text);
}

void paragraph(struct terminal *terminal, enum style style, const char *format, ...)
{
    FORMATTED(text);
    wrap(terminal, style, text);
}

void put_bar(struct terminal *terminal, double fraction, unsigned width)
{
    width = MIN(width, terminal->width - terminal->column);
    g_autoptr(GString) bar = g_string_new("");
    for (unsigned i = 0; i < width && i < fraction * width; i++)
        g_string_append(bar, terminal->unicode ? "█" : "#");
    put_safe(terminal, STYLE_FIGURE, bar->str);
}
