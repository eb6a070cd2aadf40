# SPDX-License-Identifier: GPL-3.0-or-later
# Settings, directories and small helpers. Loads the rest of the library and the programs.
package require Tcl 8.6
package require fileutil
package require json

proc setting {name default} {
    expr {[info exists ::env($name)] && $::env($name) ne "" ? $::env($name) : $default}
}

set bench_dir [file dirname [file dirname [file normalize [info script]]]]
set stage [file normalize [setting MEMPROF_STAGE stage]]
set memprof $stage/bin/memprof
# What depends on memprof stays with this build tree; the rest is shared in the cache.
set work_dir [file normalize bench-work]
set cache_dir [file normalize [setting MEMPROF_WORKLOADS \
    [setting XDG_CACHE_HOME [setting HOME .]/.cache]/memprof-workloads]]
set compilers [dict create c [setting BENCH_CC gcc] c++ [setting BENCH_CXX g++]]

# The caller's environment must not change what a program allocates or what is recorded.
foreach name [array names env MEMPROF_*] {
    unset env($name)
}
set env(MEMPROF_WORKLOADS) $cache_dir
set env(LC_ALL) C
set env(DEBUGINFOD_URLS) ""

proc die {message} {
    puts stderr "[file rootname [file tail $::argv0]]: $message"
    exit 2
}

proc progress {message} {
    puts stderr "  $message"
}

# Takes pairs of a command and the Debian package that has it.
proc require_tools {args} {
    foreach {tool package} $args {
        if {[auto_execok $tool] eq ""} {
            die "$tool is missing; install the package $package"
        }
    }
}

proc require_stage {} {
    if {![file executable $::memprof]} {
        die "$::memprof is missing; run 'make stage', or name a prefix in MEMPROF_STAGE"
    }
}

proc in_directory {directory script} {
    set previous [pwd]
    cd $directory
    try {
        uplevel 1 $script
    } finally {
        cd $previous
    }
}

proc fresh_directory {directory} {
    file delete -force $directory
    file mkdir $directory
    return $directory
}

proc matches_any {patterns name} {
    foreach pattern $patterns {
        if {[string match $pattern $name]} {
            return 1
        }
    }
    return 0
}

proc load_all {pattern} {
    foreach file [lsort [glob -directory $::bench_dir $pattern]] {
        uplevel #0 [list source $file]
    }
}

foreach part {cache build package run report valgrind calls verify} {
    source $bench_dir/lib/$part.tcl
}
load_all programs/*.tcl
