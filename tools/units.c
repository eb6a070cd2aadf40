/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Returns what follows the number, or null if TEXT is not a number and a unit. */
static char *split_quantity(const char *text, long double *number)
{
    g_autoptr(GRegex) pattern = g_regex_new(
        "^\\s*\\+?((?:\\d{1,3}(?:,\\d{3})+|\\d[\\d_]*)(?:\\.\\d*)?|\\.\\d+)\\s*(\\S*)\\s*$",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, text, 0, &match))
        return NULL;
    g_autofree char *digits = g_match_info_fetch(match, 1);
    g_auto(GStrv) groups = g_strsplit_set(digits, ",_", -1);
    g_autofree char *plain = g_strjoinv("", groups);
    *number = strtold(plain, NULL);
    return g_match_info_fetch(match, 2);
}

/* Or 0 for a suffix that the unit does not have. */
static long double scale_of(const char *suffix, enum unit unit)
{
    static const struct {
        const char *name;
        double scale;
    } times[] = {{"ns", 1},  {"us", 1e3},   {"µs", 1e3}, {"ms", 1e6},
                 {"s", 1e9}, {"min", 6e10}, {"h", 36e11}};
    if (unit == UNIT_NANOSECONDS) {
        for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
            if (strcmp(suffix, times[i].name) == 0)
                return times[i].scale;
        return 0;
    }
    static const char prefixes[] = "kmgt";
    const char *prefix = *suffix ? strchr(prefixes, g_ascii_tolower(*suffix)) : NULL;
    long double scale = 1;
    for (ptrdiff_t i = 0; prefix && i <= prefix - prefixes; i++)
        scale *= unit == UNIT_BYTES ? 1024 : 1000;
    suffix += prefix != NULL;
    bool says_bytes =
        !g_ascii_strcasecmp(suffix, "b") || !g_ascii_strcasecmp(suffix, prefix ? "ib" : "bytes");
    return !*suffix || (unit == UNIT_BYTES && says_bytes) ? scale : 0;
}

bool parse_quantity(const char *text, enum unit unit, uint64_t *value)
{
    long double number = 0;
    g_autofree char *suffix = split_quantity(text, &number);
    long double scale = suffix ? scale_of(suffix, unit) : 0;
    if (scale == 0 || number * scale >= 0x1p64L)
        return false;
    *value = (uint64_t)(number * scale + 1e-6L);
    return true;
}

bool parse_percentage(const char *text, double *percent)
{
    long double number = 0;
    g_autofree char *suffix = split_quantity(text, &number);
    *percent = (double)number;
    return g_strcmp0(suffix, "%") == 0;
}

static struct short_text with_separators(uint64_t value)
{
    char digits[24];
    int count = g_snprintf(digits, sizeof digits, "%" PRIu64, value);
    struct short_text result = {0};
    char *next = result.text;
    for (int i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return result;
}

struct short_text format_quantity(uint64_t value, enum unit unit)
{
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};
    static const char *const times[] = {"ns", "us", "ms", "s", NULL};
    if (unit == UNIT_COUNT)
        return with_separators(value);
    const char *const *name = unit == UNIT_BYTES ? sizes : times;
    double step = unit == UNIT_BYTES ? 1024 : 1000, scaled = (double)value;
    int decimals = 0;
    for (; scaled >= step && name[1]; name++) {
        scaled /= step;
        decimals = scaled < 10 ? 2 : 1;
    }
    struct short_text result;
    g_snprintf(result.text, sizeof result.text, "%.*f %s", decimals, scaled, *name);
    return result;
}

struct short_text format_growth(double bytes_a_second)
{
    static const char *const periods[] = {"s", "min", "h"};
    double amount = MIN(ABS(bytes_a_second), 0x1p62);
    size_t period = 0;
    for (; amount < 10 && period + 1 < G_N_ELEMENTS(periods); period++)
        amount *= 60;
    struct short_text growth;
    g_snprintf(growth.text, sizeof growth.text, "%c%s/%s", bytes_a_second < 0 ? '-' : '+',
               BYTES((uint64_t)amount), periods[period]);
    return growth;
}
