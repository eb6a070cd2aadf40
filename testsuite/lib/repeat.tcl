# SPDX-License-Identifier: GPL-3.0-or-later
# make check REPEAT=N: later rounds of a test get copies of what its first round compiled.

# Runs the script of one test REPEAT times.
proc repeatedly {test} {
    for {set round 0} {$round < $::env(MEMPROF_REPEAT)} {incr round} {
        set ::build_counts {}
        if {$round > 0} {
            unset -nocomplain ::verdicts ;# Valgrind's can vary too
        }
        uplevel 1 $test
    }
    unset -nocomplain ::builds ::build_counts
    file delete -force $::work_root/builds
}

# Evaluates a command that makes files in the current directory, unless an earlier round has.
proc build-once {args} {
    if {$::env(MEMPROF_REPEAT) == 1 || ![info exists ::build_counts] ||
        [string first $::work_root/ $args] >= 0} {
        return [{*}$args]
    }
    set key [list $args [dict get [dict incr ::build_counts $args] $args]]
    if {![info exists ::builds($key)]} {
        set copies $::work_root/builds/[array size ::builds]
        file mkdir $copies
        set ::builds($key) [list $copies [{*}$args]]
        exec find . -type f -newer $copies -exec cp -p --parents -t $copies {{}} +
    } else {
        exec cp -R --remove-destination [lindex $::builds($key) 0]/. .
    }
    lindex $::builds($key) 1
}
