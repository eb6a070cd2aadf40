# SPDX-License-Identifier: GPL-3.0-or-later

set parts $testdir/parts

proc plain-library {name args} {
    compile-plain -O2 -fno-builtin -fPIC -shared {*}$args -o lib$name.so
}

proc no-bad-frees {} {
    check "no free is reported as bad" \
        {![regexp -nocase {unknown|double} [must-run memprof report memprof.cap]]}
}

# What parts/work.c and parts/wrapped.c do, under FUNCTION.
proc work-is-counted {{function main} {environment {}}} {
    profile app {} $environment
    complete-is true
    path-is [list ... $function ...] allocations 2 bytes_allocated 107 live_bytes 7
}
