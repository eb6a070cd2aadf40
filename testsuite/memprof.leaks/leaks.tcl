# SPDX-License-Identifier: GPL-3.0-or-later

# What memcheck finds lost, of both kinds, in a build without memprof.
proc leaked-under-memcheck {args} {
    set messages [string map {, ""} [dict get [run valgrind --run-libc-freeres=no {*}$args] err]]
    regexp {definitely lost: (\d+).*indirectly lost: (\d+)} $messages - direct indirect
    expr {$direct + $indirect}
}
