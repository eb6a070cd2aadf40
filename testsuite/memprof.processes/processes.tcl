# SPDX-License-Identifier: GPL-3.0-or-later

# The captures beside the first process's, oldest process first.
proc descendants {} {
    lsort -dictionary [glob -nocomplain memprof.cap.*]
}

proc load-merged {} {
    must-run memprof merge -o all.cap memprof.cap {*}[descendants]
    load-report all.cap
}

# Runs it with no earlier capture about. SETTINGS are NAME=VALUE.
proc run-afresh {settings args} {
    file delete memprof.cap {*}[descendants]
    run -timeout 60 MEMPROF_OUTPUT=memprof.cap {*}$settings {*}$args
}

proc succeeds {result} {
    check-equal "it runs, and says nothing" [dict remove $result out] {status 0 err {}}
}
