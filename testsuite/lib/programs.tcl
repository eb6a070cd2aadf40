# SPDX-License-Identifier: GPL-3.0-or-later
# Building programs for the current board, running them there, and reading their captures.

proc board-setting {name {default ""}} {
    expr {[target_info exists $name] ? [target_info $name] : $default}
}

# Every word that a board's file gives as a feature.
proc known-features {} {
    set files [glob $::srcdir/boards/*.exp $::srcdir/config/*.tcl]
    set settings [regexp -all -inline -line {memprof,features .*} [join [lmap file $files {
        read-file $file
    }] \n]]
    regexp -all -inline {[\w+-]+} $settings
}

# A misspelt feature would skip its test on every board.
proc board-has {feature} {
    if {![info exists ::known_features]} {
        set ::known_features [known-features]
    }
    if {$feature ni $::known_features} {
        error "no board has the feature '$feature'"
    }
    expr {$feature in [concat {*}[board-setting memprof,features]]}
}

# Whether the board's compiler and emulator are there.
proc board-ready {} {
    have-tools [board-setting compiler] {*}[lrange [board-setting memprof,launcher] 0 0] \
        {*}[board-setting memprof,tools]
}

# The board's gcc, or its g++ if any of ARGUMENTS is a C++ source.
proc compiler-for {arguments} {
    set compiler [board-setting compiler]
    if {[lsearch -regexp $arguments {\.(cc|cpp)$}] < 0} {
        return $compiler
    }
    regsub {gcc([^/]*)$} $compiler {g++\1}
}

# The board's compiler with the board's flags, without memprof.
proc compile-command {args} {
    set command [list [compiler-for $args] -fdiagnostics-color=never \
        -fno-diagnostics-show-caret -I$::srcdir/include {*}[board-setting cflags] {*}$args]
    if {[lsearch -regexp $args {^-[cSEr]$}] < 0} {
        lappend command {*}[board-setting ldflags]
    }
    return $command
}

proc compile {args} {
    build-once must-run $::memprof cc {*}[compile-command {*}$args]
}

proc compile-plain {args} {
    build-once must-run \
        {*}[compile-command -I$::srcdir/../runtime/include -I$::srcdir/../runtime/abi {*}$args]
}

# Runs PROGRAM on the board and returns what "run" does. The capture is then ./memprof.cap.
proc run-program {program {arguments {}} {environment {}}} {
    file delete memprof.cap
    set hook [board-setting memprof,run]
    if {$hook ne ""} {
        return [{*}$hook $program $arguments $environment]
    }
    run MEMPROF_OUTPUT=memprof.cap {*}$environment {*}[board-setting memprof,launcher] \
        [file join . $program] {*}$arguments
}

# Reads a capture into ::report, a dict, and ./report.json, for the assertions.
proc load-report {{capture memprof.cap} args} {
    package require json
    set ::report_arguments [list {*}$args $capture]
    set text [must-run $::memprof report --json {*}$::report_arguments]
    write-file report.json $text
    set ::report [json::json2dict $text]
}

proc load-program-report {program} {
    set options [expr {[board-has linux] ? "" : [list --elf $program]}]
    if {[board-setting memprof,sysroot] ne ""} {
        lappend options --sysroot [board-setting memprof,sysroot]
    }
    load-report memprof.cap {*}$options
}

# Runs PROGRAM, which must end with STATUS, and returns its output.
proc must-end-with {status program {arguments {}} {environment {}}} {
    set result [run-program $program $arguments $environment]
    if {[dict get $result status] != $status} {
        error "$program exited with status [dict get $result status], not $status\n$result"
    }
    dict get $result out
}

# Runs PROGRAM, which must succeed, and loads its report. Returns its output.
proc profile {program {arguments {}} {environment {}}} {
    set output [must-end-with 0 $program $arguments $environment]
    load-program-report $program
    return $output
}

# The directory of the runtime that memprof cc gives the board's dynamic links.
proc linux-runtime {} {
    set steps [dict get [run $::memprof cc {*}[compile-command -### /dev/null]] err]
    if {![regexp {([^ "']+)/libmemprof\.so} $steps - directory]} {
        error "no runtime is linked: $steps"
    }
    return $directory
}

# Whether configure built memprof for the board. Without memprof cc, nothing else can be used.
proc built-ahead {} {
    if {[string first $::env(XDG_CACHE_HOME) [linux-runtime]] != 0} {
        return 1
    }
    unsupported "the board's runtime is built on first use"
    return 0
}
