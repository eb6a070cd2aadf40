# SPDX-License-Identifier: GPL-3.0-or-later
# Cases that carry their expectations in dg- comments. The array ::case describes the current one.

set all_levels {-O0 -Og -O2 -O3 -Os {-O2 -flto}}

# Runs each of FILES once for each of VARIANTS, unless the board or the case has its own.
proc run-cases {files {variants -O2}} {
    if {$files eq "" || $variants eq ""} {
        error "run-cases has nothing to run"
    }
    if {![board-ready]} {
        return
    }
    foreach file $files {
        if {![selected [file tail $file]]} {
            continue
        }
        set own $variants
        foreach directive [dg-get-options $file] {
            if {[lindex $directive 0] eq "dg-variants"} {
                set own [lindex $directive 2]
            }
        }
        foreach variant [board-setting memprof,variants $own] {
            repeatedly {run-case $file $variant}
        }
    }
}

# The C and C++ files beside the running .exp file.
proc cases {{pattern *.{c,cc}}} {
    lsort [glob -directory $::testdir $pattern]
}

proc run-case {file variant} {
    array unset ::case
    array set ::case [list file $file variant $variant sources {} libraries {} \
        status 0 environment [lsearch -all -inline -regexp $variant {^\w+=}]]
    in-test-directory "[dg-trim-dirname $::srcdir $file] $variant" {
        dg-test -keep-output $file $variant ""
    }
}

proc beside-case {name} {
    file join [file dirname $::case(file)] $name
}

proc dg-variants {line variants} {}

proc dg-additional-sources {line names} {
    lappend ::case(sources) {*}[lmap name $names {beside-case $name}]
}

proc dg-shared-library {line name} {
    lappend ::case(libraries) [beside-case $name]
}

proc dg-env {line args} {
    lappend ::case(environment) {*}$args
}

proc dg-exit-status {line status} {
    set ::case(status) $status
}

proc skip-case {} {
    upvar 2 dg-do-what what
    lset what 1 N
}

proc dg-require {line args} {
    foreach feature $args {
        if {$feature eq "dynamic"} {
            set present [expr {[board-has linux] && ![string match *-static* $::case(variant)]}]
        } else {
            set present [board-has $feature]
        }
        if {!$present} {
            skip-case
        }
    }
}

proc dg-skip-variant {line pattern} {
    if {[regexp -- $pattern $::case(variant)]} {
        skip-case
    }
}

# The arguments that link the case's shared libraries, once COMPILE has built them here.
proc build-libraries {compile flags} {
    lmap source $::case(libraries) {
        set library [pwd]/lib[file rootname [file tail $source]].so
        $compile {*}$flags -fPIC -shared $source -o $library
        set library
    }
}

# dg.exp calls the next three.
proc memprof-dg-test {file action options} {
    set flags [lsearch -all -inline -not -regexp [list -g {*}$options] {^\w+=}]
    set flags [lmap flag $flags {string map [list @DIR@ [file dirname $file]] $flag}]
    set ::case(flags) $flags
    set output [dict get {preprocess case.i compile case.s assemble case.o link case run case} \
        $action]
    set step [dict get {preprocess -E compile -S assemble -c link "" run ""} $action]
    set result [build-once run $::memprof cc {*}[compile-command {*}$step $file {*}$::case(sources) \
        {*}[build-libraries compile $flags] {*}$flags -o $output]]
    set messages [dict get $result err]
    if {[dict get $result status] != 0 && $messages eq ""} {
        set messages "the compiler exited with status [dict get $result status]"
    }
    list $messages $output
}

proc memprof-dg-prune {triple text} {
    regsub -all -line {^.*: (In|At) .*[:,]$|^In file included from .*$|^ +(inlined )?from .*$} \
        $text {} text
    regsub -all -line {^memprof: first use: .*$} $text {} text
    regsub -all -line {^compilation terminated.*$|^collect2: error: ld returned .*$} $text {} text
    return $text
}

proc memprof_load {program} {
    set result [run-program $program {} $::case(environment)]
    set ::case(output) [dict get $result out]
    list [expr {[dict get $result status] == $::case(status) ? "pass" : "fail"}] \
        "[dict get $result out][dict get $result err]"
}
