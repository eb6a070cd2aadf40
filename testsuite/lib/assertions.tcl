# SPDX-License-Identifier: GPL-3.0-or-later
# Assertions on the report and on the compiler's output, for dg-final and for scenarios.

# A case's report is loaded on first use, and must be complete unless the case says otherwise.
proc report-field {args} {
    if {![info exists ::report]} {
        load-program-report case
        complete-is true
    }
    dict get $::report {*}$args
}

proc complete-is {expected} {
    if {![info exists ::report]} {
        load-program-report case
    }
    check-equal "complete" [dict get $::report complete] $expected
}

proc pick {record keys} {
    if {$keys eq ""} {
        error "an assertion needs a key and its value"
    }
    concat {*}[lmap key $keys {list $key [dict get $record $key]}]
}

proc heap-is {args} {
    check-equal "heap $args" [pick [report-field heap] [dict keys $args]] [list {*}$args]
}

# A frame is named FUNCTION or FUNCTION:LINE; C++ names may leave out their parameters.
proc frame-matches {frame wanted} {
    if {[regexp {^(.*[^:]):(\d+)$} $wanted - wanted line] && [dict get $frame line] != $line} {
        return 0
    }
    name-matches [dict get $frame function] $wanted
}

proc name-matches {name wanted} {
    expr {$name eq $wanted || [string first "${wanted}(" $name] == 0}
}

# WANTED may start or end with "...", for any frames there.
proc frames-match {frames wanted} {
    if {[lindex $wanted 0] eq "..."} {
        set wanted [lrange $wanted 1 end]
        for {set skip 0} {$skip <= [llength $frames]} {incr skip} {
            if {[frames-match [lrange $frames $skip end] $wanted]} {
                return 1
            }
        }
        return 0
    }
    if {[lindex $wanted end] eq "..."} {
        set wanted [lrange $wanted 0 end-1]
        set frames [lrange $frames 0 [llength $wanted]-1]
    }
    if {[llength $frames] != [llength $wanted]} {
        return 0
    }
    foreach frame $frames name $wanted {
        if {![frame-matches $frame $name]} {
            return 0
        }
    }
    return 1
}

proc describe-paths {} {
    join [lmap path [report-field paths] {
        list [lmap frame [dict get $path frames] {dict get $frame function}] \
            [dict remove $path frames]
    }] \n
}

proc matching-paths {frames} {
    lmap path [report-field paths] {
        if {![frames-match [dict get $path frames] $frames]} continue
        set path
    }
}

# Compares the sums over the paths that have these frames, innermost first. There must be one.
proc path-is {frames args} {
    set sums {}
    foreach path [matching-paths $frames] {
        foreach {key value} [pick $path [dict keys $args]] {
            dict incr sums $key $value
        }
    }
    check "path {$frames} $args" {$sums ne "" && $sums eq [list {*}$args]} \
        "got: [expr {$sums eq "" ? "no such path; no-path asserts that" : $sums}]\n[describe-paths]"
}

# FRAMES, on a board whose compiler and C library have unwind tables; otherwise none.
proc if-unwound {args} {
    expr {[board-has linux] && [board-setting memprof,no_unwind_tables] eq "" ? $args : ""}
}

proc no-path {frames} {
    check "no path {$frames}" {[matching-paths $frames] eq ""} [describe-paths]
}

# The sum of "calls" over the records of TABLE whose fields have these names.
proc count-calls {table args} {
    set calls 0
    foreach record [report-field $table] {
        set matches [lmap {field name} $args {name-matches [dict get $record $field] $name}]
        if {0 ni $matches} {
            incr calls [dict get $record calls]
        }
    }
    return $calls
}

# A count of 0 says nothing of a name that the report has never heard of.
proc is-function {name} {
    foreach function [concat [report-field functions] [report-field unused_functions]] {
        if {[name-matches [dict get $function name] $name]} {
            return 1
        }
    }
    return 0
}

proc no-function {name} {
    check "there is no function $name" {![is-function $name]}
}

proc check-calls {what actual expected names} {
    foreach name $names {
        if {$expected == 0 && ![is-function $name]} {
            return [check $what 0 "the report has no function $name; no-function asserts that"]
        }
    }
    check-equal $what $actual $expected
}

proc type-is {type bytes} {
    jq-is "\[.paths\[\] | select(.type == \"$type\") | .live_bytes\] | add" $bytes
}

proc calls-are {args} {
    if {$args eq ""} {
        error "calls-are needs a name and its count"
    }
    foreach {name calls} $args {
        check-calls "$name is called $calls times" [count-calls functions name $name] $calls \
            [list $name]
    }
}

proc arc-is {caller callee calls} {
    check-calls "$caller calls $callee $calls times" \
        [count-calls arcs caller $caller callee $callee] $calls [list $caller $callee]
}

# In jq, "all" holds of nothing, and null is less than any number. Here both are errors.
# It compiles "a < b" to _less(a; b), and so on.
set strict_jq {
    def all(values; condition):
        [values | condition] | if . == [] then error("all of nothing") else any(not) | not end;
    def all(condition): all(.[]; condition);
    def all: all(.);
    def present: if . == null then error("a comparison with null") else . end;
    def less(a; b): a < b;
    def at_most(a; b): a <= b;
    def _less(a; b): less(a | present; b);
    def _lesseq(a; b): at_most(a | present; b);
    def _greater(a; b): less(b | present; a);
    def _greatereq(a; b): at_most(b | present; a);
}

proc jq-is {filter expected} {
    report-field complete
    if {[have-tools jq]} {
        set result [run jq -cr "$::strict_jq $filter" report.json]
        check "$filter is $expected" \
            {[dict get $result status] == 0 && [string trimright [dict get $result out] \n] eq $expected} \
            "got: $result"
    }
}

proc jq-true {filter} {
    jq-is $filter true
}

# Matches the text report, made with these options.
proc scan-report {pattern args} {
    report-field complete
    check-match "report $args matches $pattern" \
        [must-run $::memprof report {*}$args {*}$::report_arguments] $pattern
}

# COUNT is a number, or + for at least one.
proc scan-file {glob pattern {count +}} {
    set found [regexp -all -line -- $pattern [join [lmap file [glob $glob] {read-file $file}]]]
    check "$glob has $count of $pattern" {$count eq "+" ? $found > 0 : $found == $count} \
        "found $found"
}

proc scan-assembler {pattern {count +}} {
    scan-file case.s $pattern $count
}
