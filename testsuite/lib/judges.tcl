# SPDX-License-Identifier: GPL-3.0-or-later
# Valgrind's tools, run on a build of the case without memprof, judge the report.

# Runs a tool and returns its messages and its output file; or nothing, if it cannot judge here.
# Variants that differ only in memprof's own options share one verdict.
proc ask-valgrind {tool args} {
    if {![board-has valgrind] || [string match *-static* $::case(flags)]} {
        unsupported "$::test_name: $tool judges only dynamic programs on this machine"
        return
    }
    if {![have-tools valgrind]} {
        return
    }
    set flags [lsearch -all -inline -not -glob $::case(flags) -fplugin-arg-*]
    set key [list $tool $::case(file) $flags]
    if {![info exists ::verdicts($key)]} {
        file mkdir plain
        cd plain
        try {
            compile-plain $::case(file) {*}$::case(sources) \
                {*}[build-libraries compile-plain $flags] {*}$flags -o case
            write-file verdict ""
            set result [run valgrind --tool=$tool --run-libc-freeres=no --run-cxx-freeres=no \
                --read-inline-info=no {*}$args ./case]
            dict set result file [read-file verdict]
            set ::verdicts($key) $result
        } finally {
            cd ..
        }
    }
    set verdict $::verdicts($key)
    if {[dict get $verdict err] eq "" || [dict get $verdict status] != $::case(status)} {
        error "$tool gave no verdict\n$verdict"
    }
    check-equal "output as without memprof, under $tool" $::case(output) [dict get $verdict out]
    list [string map {, ""} [dict get $verdict err]] [dict get $verdict file]
}

proc judge-memcheck {} {
    lassign [ask-valgrind memcheck --leak-check=no --undef-value-errors=no] messages
    if {$messages eq ""} {
        return
    }
    regexp {in use at exit: (\d+) bytes in (\d+) blocks} $messages - live_bytes live_blocks
    regexp {usage: (\d+) allocs (\d+) frees (\d+) bytes} $messages - allocations frees bytes
    heap-is allocations $allocations frees $frees bytes_allocated $bytes \
        live_bytes $live_bytes live_blocks $live_blocks
}

# DHAT counts an empty block as one byte, so a case that uses it has none at its peak.
proc judge-dhat {} {
    lassign [ask-valgrind dhat --dhat-out-file=verdict] messages
    if {$messages ne ""} {
        regexp {At t-gmax: (\d+) bytes} $messages - peak
        heap-is peak_bytes $peak
    }
}

proc judge-callgrind {args} {
    lassign [ask-valgrind callgrind --callgrind-out-file=verdict --compress-strings=no \
        --separate-recs=1] messages profile
    if {$messages eq ""} {
        return
    }
    set calls [regexp -all -inline -line {^cfn=([^.(\n]+).*\ncalls=(\d+)} $profile]
    foreach {- callee count} $calls {
        incr counts($callee) $count
    }
    calls-are {*}[concat {*}[lmap name $args {list $name $counts($name)}]]
}
