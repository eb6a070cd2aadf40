/* SPDX-License-Identifier: GPL-3.0-or-later */
/* memprof top. It only reads the capture, again and again, so the program does no work for it. */
#include "config.h"

#include "cli/input.h"
#include "commands.h"
#include "failure.h"
#include "views/view.h"
#include "watch/census.h"
#include "watch/history.h"
#include "watch/snapshot.h"

#include <curses.h>
#include <inttypes.h>
#include <unistd.h>

enum { OPTION_COUNT = 0x100, SECOND = 1000000000, PLAIN_ROWS = 10 };
enum list { GROWING, HOLDING, LIST_COUNT };

struct top {
    struct load_options load;
    const char *argument;
    uint64_t interval;
    uint32_t screens_left, rows;

    struct target target;
    struct history *history;
    struct profile *profile;
    struct trend *trends; /* by path */
    GArray *lists[LIST_COUNT];
    uint64_t read_at, next_reading, resident_bytes;
    double allocation_rate;
    uint32_t selected; /* among the rows of both lists; PROFILE_NONE without a terminal */
    char *message;
};

static uint64_t now(void)
{
    return (uint64_t)g_get_monotonic_time() * 1000;
}

static void say(struct top *top, char *message)
{
    g_free(top->message);
    top->message = message;
}

static void forget_reading(struct top *top)
{
    g_clear_pointer(&top->profile, profile_free);
    g_clear_pointer(&top->trends, g_free);
    for (enum list list = 0; list < LIST_COUNT; list++)
        g_clear_pointer(&top->lists[list], g_array_unref);
}

static void rank_paths(struct top *top)
{
    enum { SECONDS_IN_AN_HOUR = 3600 };
    for (enum list list = 0; list < LIST_COUNT; list++)
        top->lists[list] = ranking_new();
    for (uint32_t i = 0; i < top->profile->path_count; i++) {
        ranking_add(top->lists[HOLDING], i, top->profile->paths[i].metrics[METRIC_LIVE_BYTES]);
        if (top->trends[i].rate > 0 && top->trends[i].kind != TREND_LEVELLED)
            ranking_add(top->lists[GROWING], i,
                        (uint64_t)MIN(top->trends[i].rate * SECONDS_IN_AN_HOUR, 0x1p62));
    }
    for (enum list list = 0; list < LIST_COUNT; list++)
        ranking_sort(top->lists[list], 0);
}

static uint64_t allocations_of(const struct profile *profile)
{
    return profile->heaps[0].metrics[METRIC_ALLOCATIONS];
}

static bool read_capture(struct top *top, GError **error)
{
    /* A large program is read less often, as reading takes a processor that it may need. */
    enum { REST_FACTOR = 10 };
    uint64_t start = now();
    struct profile *profile = profile_load(top->target.capture, &top->load, error);
    top->next_reading = start + MAX(top->interval, REST_FACTOR * (now() - start));
    if (!profile)
        return false;
    if (top->profile && allocations_of(profile) < allocations_of(top->profile)) {
        /* The board or the program has started again. */
        forget_reading(top);
        g_clear_pointer(&top->history, history_free);
    }
    top->history = top->history ? top->history : history_new();
    top->allocation_rate = top->profile
                               ? (double)(allocations_of(profile) - allocations_of(top->profile)) *
                                     SECOND / (double)(start - top->read_at)
                               : -1;
    forget_reading(top);
    top->profile = profile;
    top->read_at = start;
    top->trends = history_add(top->history, profile, start);
    top->resident_bytes = top->target.process ? process_resident_bytes(top->target.process) : 0;
    rank_paths(top);
    return true;
}

/* A board's capture never says that the board has stopped. */
static bool has_ended(const struct profile *profile)
{
    return g_str_equal(profile->state, "exited") || g_str_equal(profile->state, "replaced") ||
           (g_str_equal(profile->state, "unfinished") && profile->process);
}

static void show_totals(const struct top *top, struct terminal *terminal)
{
    const struct profile *profile = top->profile;
    const uint64_t *metrics = profile->heaps[0].metrics;
    put_name(terminal, STYLE_PLAIN, *profile->command ? profile->command : top->target.capture, 40);
    if (profile->process)
        put(terminal, STYLE_PLAIN, ", process %" PRIu32 ", %s", profile->process, profile->state);
    end_line(terminal);
    put(terminal, STYLE_PLAIN, "  %s live, %s peak", BYTES(metrics[METRIC_LIVE_BYTES]),
        BYTES(metrics[METRIC_PEAK_BYTES]));
    if (top->resident_bytes)
        put(terminal, STYLE_PLAIN, ", %s resident", BYTES(top->resident_bytes));
    if (top->allocation_rate >= 0)
        put(terminal, STYLE_PLAIN, ", %s allocations/s", NUMBER((uint64_t)top->allocation_rate));
    end_line(terminal);
}

static void show_row(const struct top *top, struct view *view, uint32_t index, bool is_selected)
{
    const struct profile *profile = top->profile;
    const struct path *path = &profile->paths[index];
    const struct trend *trend = &top->trends[index];
    put(view->terminal, STYLE_PLAIN, "%c%13s %14s  %-12s  ", is_selected ? '>' : ' ',
        BYTES(path->metrics[METRIC_LIVE_BYTES]), trend->rate ? format_growth(trend->rate).text : "",
        trend_names[trend->kind]);
    if (path->heap)
        put(view->terminal, STYLE_PLAIN, "[%s] ", profile->heaps[path->heap].name);
    put_location(view, path_location(profile, path));
    show_outline(view, profile->nodes[path->node].parent);
}

/* Each list gets ROWS, and the second also what the first leaves of them if FILLS is set. */
static void show_screen(struct top *top, struct terminal *terminal, uint32_t rows, bool fills)
{
    static const char *const titles[] = {"Growing fastest", "Holding most"};
    struct view view = {terminal, top->profile, .all_frames = top->load.all_frames};
    uint32_t shown[] = {MIN(top->lists[GROWING]->len, rows), 0}, row = 0, chosen = PROFILE_NONE;
    shown[HOLDING] = MIN(top->lists[HOLDING]->len, fills ? 2 * rows - shown[GROWING] : rows);
    if (top->selected != PROFILE_NONE)
        top->selected = MIN(top->selected, MAX(shown[GROWING] + shown[HOLDING], 1) - 1);
    show_totals(top, terminal);
    for (enum list list = 0; list < LIST_COUNT; list++) {
        heading(terminal, "%s%s", titles[list], shown[list] ? "" : ": nothing yet");
        for (uint32_t i = 0; i < shown[list]; i++, row++) {
            show_row(top, &view, RANKED(top->lists[list], i).index, row == top->selected);
            chosen = row == top->selected ? RANKED(top->lists[list], i).index : chosen;
        }
    }
    if (chosen != PROFILE_NONE) {
        uint64_t blocks = top->profile->paths[chosen].metrics[METRIC_LIVE_BLOCKS];
        end_line(terminal);
        put(terminal, STYLE_PLAIN, "Selected: %s block%s", NUMBER(blocks), plural(blocks));
        show_path(&view, chosen);
    }
    view_clear(&view);
}

static int watch_plainly(struct top *top)
{
    for (struct terminal terminal = terminal_for(stdout);; end_line(&terminal)) {
        show_screen(top, &terminal, top->rows ? top->rows : PLAIN_ROWS, false);
        top->screens_left -= top->screens_left != UINT32_MAX;
        if (fflush(stdout) != 0 || top->screens_left == 0 || has_ended(top->profile))
            return 0;
        g_usleep((top->next_reading - MIN(top->next_reading, now())) / 1000);
        GError *error = NULL;
        if (!read_capture(top, &error))
            return command_fail(error);
    }
}

static void draw(struct top *top)
{
    enum { OTHER_LINES = 9, SELECTED_SHARE = 4 };
    g_autofree char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    struct terminal terminal = {stream, (unsigned)MAX(COLS, 20), .unicode = g_get_charset(NULL)};
    int rows = (LINES - LINES / SELECTED_SHARE - OTHER_LINES) / LIST_COUNT;
    show_screen(top, &terminal, MIN((uint32_t)MAX(rows, 1), top->rows ? top->rows : UINT32_MAX),
                !top->rows);
    fclose(stream);
    erase();
    char *rest = text;
    for (int y = 0; y < LINES - 1 && rest; y++) {
        const char *line = strsep(&rest, "\n");
        attrset(*line == '>' ? A_REVERSE : *line == ' ' ? A_NORMAL : A_BOLD);
        mvaddstr(y, 0, line);
        clrtoeol();
    }
    const struct profile *profile = top->profile;
    g_autofree char *footer =
        terminal_safe(top->message ? top->message
                      : profile->problem_count > 0 && profile->process
                          ? profile->problems[0]
                          : "Up and down: choose a path    s: take a snapshot    q: quit");
    attrset(A_DIM);
    move(LINES - 1, 0);
    clrtoeol();
    addstr(footer);
    refresh();
}

static void take_snapshot(struct top *top)
{
    g_autoptr(GError) error = NULL;
    char *outcome = snapshot_take(&top->target, NULL, &error);
    say(top, outcome ? outcome : g_strdup(error->message));
}

/* Until it is time to read again. False if the user has had enough. */
static bool follow_keys(struct top *top)
{
    for (uint64_t time; (time = now()) < top->next_reading;) {
        timeout((int)MIN((top->next_reading - time) / 1000000 + 1, INT_MAX));
        int key = getch();
        if (key == 'q' || key == 'Q' || (key == ERR && !isatty(STDIN_FILENO)))
            return false;
        if (key == ERR)
            continue;
        say(top, NULL);
        if (key == KEY_DOWN || key == 'j')
            top->selected++;
        else if (key == KEY_UP || key == 'k')
            top->selected -= top->selected > 0;
        else if (key == 's')
            take_snapshot(top);
        draw(top);
    }
    return true;
}

static void watch_on_screen(struct top *top)
{
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    top->selected = 0;
    for (;;) {
        draw(top);
        if (has_ended(top->profile))
            top->next_reading = UINT64_MAX;
        if (!follow_keys(top))
            break;
        g_autoptr(GError) error = NULL;
        if (!read_capture(top, &error))
            say(top, g_strdup(error->message));
    }
    endwin();
}

static int watch(struct top *top)
{
    GError *error = NULL;
    if (!target_find(&top->target, top->argument, &error) || !read_capture(top, &error))
        return command_fail(error);
    bool is_interactive = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
                          g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
                          top->screens_left == UINT32_MAX;
    SCREEN *screen = is_interactive ? newterm(NULL, stdout, stdin) : NULL;
    if (!screen)
        return watch_plainly(top);
    watch_on_screen(top);
    delscreen(screen);
    return 0;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct top *top = state->input;
    if (key == 'i' &&
        (!parse_quantity(argument, UNIT_NANOSECONDS, &top->interval) || top->interval > INT64_MAX))
        argp_error(state, "'%s' is not a time such as 500ms or 5s", argument);
    else if (key == OPTION_COUNT)
        top->screens_left = input_parse_count(state, argument);
    else if (key == 'n')
        top->rows = input_parse_count(state, argument);
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "give the number of a process, or a capture");
    else if (key != 'i')
        return input_parse_captures(key, argument, state, &top->load, &top->argument, 1);
    return 0;
}

static int top_main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"interval", 'i', "TIME", .doc = "Between two screens (default 1s)"},
        {"count", OPTION_COUNT, "N", .doc = "Print N screens, one below the other, and end"},
        {"top", 'n', "N", .doc = "Rows in each list; 0 for all"},
        {0}};
    const struct argp parser = {
        options, parse_option, "PID|CAPTURE",
        "Show, live, the paths that hold most and grow fastest. The capture may be that of a "
        "running program, or one that 'memprof receive' is writing. Without a terminal, screens "
        "are printed one below the other.\v"
        "Examples:\n"
        "  memprof top 1234\n"
        "  memprof top --elf firmware.elf board.cap",
        .children = (const struct argp_child[]){{.argp = &input_options}, {0}}};
    struct top top = {.interval = SECOND, .screens_left = UINT32_MAX, .selected = PROFILE_NONE};
    argp_parse(&parser, argc, argv, 0, NULL, &top);
    int status = watch(&top);
    forget_reading(&top);
    g_clear_pointer(&top.history, history_free);
    target_clear(&top.target);
    g_free(top.message);
    return status;
}

COMMAND("top", top_main, "Watch a running program's memory")
