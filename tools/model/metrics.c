/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "model/metrics.h"

#include <glib.h>

const char *const unit_names[] = {
    [UNIT_COUNT] = "count", [UNIT_BYTES] = "bytes", [UNIT_NANOSECONDS] = "nanoseconds"};

#define METRIC_DESCRIPTION(id, ...) {__VA_ARGS__},
const struct metric_description metric_descriptions[METRIC_COUNT] = {
    METRIC_TABLE(METRIC_DESCRIPTION)};

enum metric metric_named(const char *name)
{
    g_autofree char *plain = g_strdelimit(g_strstrip(g_ascii_strdown(name, -1)), "-", '_');
    enum metric metric = 0;
    while (metric < METRIC_COUNT && g_strcmp0(plain, metric_descriptions[metric].name) != 0 &&
           g_strcmp0(plain, metric_descriptions[metric].title) != 0 &&
           g_strcmp0(plain, metric_descriptions[metric].short_form) != 0)
        metric++;
    return metric;
}

enum metric metric_of_rank(unsigned rank)
{
    enum metric metric = 0;
    while (metric < METRIC_COUNT && metric_descriptions[metric].rank != rank)
        metric++;
    return metric;
}

void derive_metrics(uint64_t *metrics)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        uint32_t parts = metric_descriptions[metric].sum_of;
        if (!parts)
            continue;
        metrics[metric] = 0;
        for (enum metric part = 0; part < metric; part++)
            if (parts & METRIC_BIT(part))
                metrics[metric] += metrics[part];
    }
}
