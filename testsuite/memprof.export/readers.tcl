# SPDX-License-Identifier: GPL-3.0-or-later
# Each read-FORMAT exports the current capture, gives the file to that format's own reader, and
# checks the reader's totals against memprof's. It returns what the reader printed.

set export_tests [file dirname [info script]]
source $export_tests/mtuner.tcl
set flamegraph /usr/share/perl5/Devel/NYTProf/flamegraph.pl
set trace_engine @paulirish/trace_engine@0.0.72

# Makes this the current capture. Reports of real programs are too large for Tcl, so jq reads them.
proc use-capture {args} {
    set ::report_arguments $args
    must-run sh -c {exec "$@" >report.json} sh memprof report --json {*}$args
}

proc reported {filter} {
    must-run jq -r $filter report.json
}

# Of the heap that a format with one heap holds.
proc reported-total {metric} {
    reported "first(.heaps\[\] | select(.allocations > 0)).$metric"
}

proc reported-time {} {
    reported {[.time_paths[]?.seconds * 1e9 | round] | add // 0}
}

proc export-as {format args} {
    must-run memprof export -f $format -o out.$format {*}$args {*}$::report_arguments
    return out.$format
}

proc without-commas {text} {
    regsub -all {(\d),(?=\d{3})} $text {\1}
}

proc read-folded {{metric bytes_allocated}} {
    set graph [without-commas [must-run perl $::flamegraph [export-as folded --metric $metric]]]
    check-match "flamegraph.pl: $metric" $graph "<title>all \\([reported-total $metric] samples"
    return $graph
}

proc callgrind-annotate {args} {
    set result [run callgrind_annotate --threshold=100 --show-percs=no --auto=no {*}$args \
        out.callgrind]
    check-equal "callgrind_annotate $args: no complaint" [pick $result {status err}] \
        {status 0 err {}}
    without-commas [dict get $result out]
}

proc read-callgrind {} {
    export-as callgrind
    set metrics {allocations frees bytes_allocated peak_bytes live_bytes live_blocks temporaries}
    set listing [callgrind-annotate \
        --show=Allocations,Frees,BytesAllocated,PeakBytes,LiveBytes,LiveBlocks,Temporaries]
    # The file states its totals, so add up the functions instead.
    set sums [lrepeat [llength $metrics] 0]
    foreach row [regexp -all -inline -line {^(?: *[\d.]+ ){7} (?!PROGRAM TOTALS)} $listing] {
        set sums [lmap sum $sums cost [string map {. 0} $row] {expr {$sum + $cost}}]
    }
    check-equal "callgrind_annotate: totals" $sums [lmap metric $metrics {reported-total $metric}]
    return $listing
}

proc read-massif {} {
    set listing [without-commas [must-run ms_print --threshold=0 [export-as massif]]]
    set rows [regexp -all -inline -line {^ *\d+ +(\d+) +(\d+) +\d+ +0 +0$} $listing]
    set times [lmap {- time bytes} $rows {set time}]
    set sizes [lmap {- time bytes} $rows {set bytes}]
    regexp {(\d+) \(peak\)} $listing - peak
    check-equal "ms_print: the peak, the highest and the last" \
        [list [lindex $sizes $peak] [tcl::mathfunc::max {*}$sizes] [lindex $sizes end]] \
        [lmap metric {peak_bytes peak_bytes live_bytes} {reported-total $metric}]
    check "ms_print: time goes forward" {[tcl::mathop::<= {*}$times]} $times
    return $listing
}

proc pprof {args} {
    must-run go tool pprof -nodefraction=0 {*}$args out.pprof
}

proc read-pprof {} {
    export-as pprof
    set totals {
        alloc_objects allocations alloc_space bytes_allocated inuse_objects live_blocks
        inuse_space live_bytes peak_bytes peak_bytes frees frees temporaries temporaries
    }
    set raw [pprof -raw]
    regexp -line {^Samples:\n(.*)$} $raw - types
    set types [regsub -all {/\S+} $types ""]
    set sums [dict create]
    foreach row [regexp -all -inline -line "^(?: *\\d+){[llength $types]}(?=: \\d)" $raw] {
        foreach type $types value $row {
            dict incr sums $type $value
        }
    }
    check-equal "pprof: totals" [pick $sums [dict keys $totals]] \
        [dict map {type metric} $totals {reported-total $metric}]
    if {"time" in $types} {
        check-equal "pprof: time" [dict get $sums time] [reported-time]
    }
    return $raw
}

# Returns a dict from each function to its own seconds and its calls from other functions.
proc read-gmon {program args} {
    set file [export-as gmon {*}$args]
    set listing [must-run gprof -b -p --no-demangle $program $file]
    set found [dict create]
    set row {^ *[\d.]+ +[\d.]+ +([\d.]+) +(?:(\d+) +[\d.]+ +[\d.]+ +)?(\S+)$}
    foreach {- seconds calls name} [regexp -all -inline -line $row $listing] {
        dict set found $name [list $seconds $calls]
    }
    # Only the call graph has a function's calls to itself, as in "1+4".
    set counts [regexp -all -inline -line {^\[\d+\](?: +[\d.]+){3} +([\d+]+) +([^\s.<]+)} \
        [must-run gprof -b -q --no-demangle $program $file]]
    set expected [reported {
        .functions | group_by(.symbol // .name)[] | select(length == 1)[0]
        | "\(.symbol // .name) \(.calls)"}]
    set expected [concat {*}[lmap line [split $expected \n] {
        list [lindex [split $line] 0] [lindex [split $line] end]
    }]]
    set wrong {}
    set compared 0
    foreach {- calls name} $counts {
        if {[dict exists $expected $name] && [incr compared] &&
            [expr $calls] != [dict get $expected $name]} {
            lappend wrong "$name: $calls, not [dict get $expected $name]"
        }
    }
    check "gprof: call counts" {$compared > 0 && $wrong eq ""} "of $compared:\n[join $wrong \n]"
    return $found
}

proc read-mtuner {} {
    set loaded [mtuner::load [export-as mtuner]]
    check-equal "MTuner: header and order" [pick $loaded {header unordered}] \
        [list header [list 0 [reported {.word_size * 8}] 1.2 100] unordered 0]
    dict for {heap totals} [dict get $loaded heaps] {
        check-equal "MTuner: totals of $heap" $totals [dict map {metric -} $totals {
            reported ".heaps\[\] | select(.name == \"$heap\").$metric"
        }]
    }
    return $loaded
}

proc trace-query {filter} {
    must-run jq -cr ".traceEvents | $filter" out.trace
}

proc read-trace {} {
    export-as trace
    check-equal "trace: the counter's highest and last" \
        [trace-query {map(select(.name == "system heap").args.bytes) | "\(max) \(last)"}] \
        [reported {.heap | "\(.peak_bytes) \(.live_bytes)"}]
}

# What Chrome's trace engine finds in out.trace, as a dict. It is installed on first use.
proc load-in-chrome {} {
    set prefix $::memprof_build/testsuite/toolchains/trace-engine
    set engine $prefix/node_modules/[regsub {@[\d.]+$} $::trace_engine ""]
    if {![file exists $engine] && [dict get [run npm install --ignore-scripts --no-audit \
            --prefix $prefix $::trace_engine] status] != 0} {
        return -code return [missing "the npm package $::trace_engine"]
    }
    package require json
    json::json2dict [must-run node $::export_tests/read-trace.mjs $engine out.trace]
}

proc have-readers {} {
    expr {[have-tools jq perl callgrind_annotate ms_print go gprof] &&
          ([file exists $::flamegraph] || [missing flamegraph.pl])}
}

proc read-all {program} {
    foreach format {folded callgrind massif pprof trace} {
        read-$format
    }
    read-gmon $program
    if {[reported .has_events]} {
        read-mtuner
    }
}

# Builds programs/NAME.c, runs it, and makes its capture the current one.
proc record {name {flags {}} {arguments {}} {environment MEMPROF_RECORD=events}} {
    compile -O2 -g -D_GNU_SOURCE {*}$flags $::export_tests/programs/$name.c -o $name
    must-end-with [expr {"-DABANDON" in $flags ? 134 : 0}] $name $arguments $environment
    use-capture --elf $name memprof.cap
}

proc record-awkward-names {} {
    record names -pthread
    set channel [open names r+b]
    set awkward " </script><!--<script><img src=x>'\"\\;#\xff\033\[31m\nx 77"
    set image [string map [list [string repeat _ [string length $awkward]] $awkward] [read $channel]]
    seek $channel 0
    puts -nonewline $channel $image
    close $channel
    use-capture --elf names memprof.cap
}
