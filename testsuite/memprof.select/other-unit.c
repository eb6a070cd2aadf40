/* SPDX-License-Identifier: GPL-3.0-or-later */
/* { dg-do run } */
/* { dg-options "-fplugin-arg-memprof-exclude=by_*" } */
/* { dg-additional-sources programs/elsewhere.c } */
#include "../memprof.plugin/programs/leak.h"
#include "programs/elsewhere.h"

static void callback(void)
{
    LEAK(200);
}

int main(void)
{
    by_name(callback);
    marked();
    by_attribute_included();
}
/* { dg-final { path-is {main} live_bytes 3 } } */
/* { dg-final { path-is {callback main} live_bytes 200 } } */
/* { dg-final { path-is {by_attribute_included main} live_bytes 100 } } */
/* { dg-final { arc-is main by_attribute_included 1 } } */
/* { dg-final { jq-is {[.. | strings | select(. == "by_name" or . == "marked")] | length} 0 } } */
