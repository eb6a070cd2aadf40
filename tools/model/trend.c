/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "model/trend.h"

#include <glib.h>
#include <stdbool.h>

const char *const trend_names[] = {"steady", "uneven", "slowing", "levelled off", ""};

static double rate_between(const uint64_t *times, const uint64_t *bytes, uint32_t from, uint32_t to)
{
    return ((double)bytes[to] - (double)bytes[from]) * 1e9 /
           (double)MAX(times[to] - times[from], 1);
}

static struct trend trend_against(const uint64_t *times, const uint64_t *bytes, uint32_t count)
{
    if (count < TREND_FEWEST_MOMENTS)
        return (struct trend){TREND_NONE, count > 1 ? rate_between(times, bytes, 0, 1) : 0};
    /* The late stretch has two steps if it can, so that it shows whether each of them grew. */
    uint32_t last = count - 1, late = count > 4 ? last - 2 : last - 1;
    while (late > 1 && times[last] - times[late - 1] <= (times[last] - times[0]) / 3)
        late--;
    struct trend trend = {TREND_NONE, rate_between(times, bytes, late, last)};
    if (bytes[last] <= bytes[0])
        return trend;
    /* The least that was held from each moment on. Blocks that come and go do not raise it. */
    uint64_t floors[TREND_MOST_MOMENTS] = {0};
    for (uint32_t i = count; i-- > 0;)
        floors[i] = i < last ? MIN(bytes[i], floors[i + 1]) : bytes[i];
    double whole = rate_between(times, floors, 0, last);
    uint64_t earlier_high = 0;
    bool always_rises = true;
    for (uint32_t i = 0; i < last; i++) {
        earlier_high = i <= late ? MAX(earlier_high, bytes[i]) : earlier_high;
        always_rises &= i < late || bytes[i + 1] > bytes[i];
    }
    /* A cache that is full still wavers, as its entries differ in size. */
    bool creeps = always_rises && last - late > 1;
    if (bytes[last] <= earlier_high || (trend.rate < whole / 10 && !creeps))
        trend.kind = TREND_LEVELLED;
    else if (floors[late] == floors[0])
        trend.kind = TREND_UNEVEN;
    else
        trend.kind = trend.rate >= whole * 2 / 3 ? TREND_STEADY : TREND_SLOWING;
    return trend;
}

/* A leak slows down when the program has less to do, but keeps step with its other allocations. */
struct trend trend_of(const struct moments *moments, const uint64_t *bytes, uint64_t blocks)
{
    struct trend trend = trend_against(moments->times, bytes, moments->count);
    if (trend.kind == TREND_NONE || trend.rate <= 0)
        return trend;
    uint64_t work = moments->allocations[moments->count - 1] - moments->allocations[0];
    if (blocks < work - work / 4 &&
        trend_against(moments->allocations, bytes, moments->count).kind == TREND_STEADY)
        trend.kind = TREND_STEADY;
    return trend;
}
