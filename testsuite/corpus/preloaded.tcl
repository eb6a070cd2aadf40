# SPDX-License-Identifier: GPL-3.0-or-later
# heaptrack judges what memprof records of a plain build.

# heaptrack keeps 64 frames, some of which are libc's.
set compared_lines 32

proc heaptrack_file {name} {
    lindex [glob /usr/{lib,lib64,libexec}/heaptrack/{.,libexec}/$name] 0
}

# Both tools watch one run, so even a program that is not repeatable must give equal figures.
proc run_beside_heaptrack {workload} {
    set libraries [heaptrack_file libheaptrack_preload.so]:$::runtime
    recording_variant beside-heaptrack [list flavour plain launcher \
        [list env LD_PRELOAD=$libraries DUMP_HEAPTRACK_OUTPUT=heaptrack.raw]]
    run $workload small beside-heaptrack
}

# A path is the innermost LINES of the program's own code, as FILE:LINE: one for each machine frame.
proc add_blocks {paths_variable lines count bytes} {
    upvar 1 $paths_variable paths
    if {[llength $lines]} {
        set path [lrange $lines 0 $::compared_lines-1]
        set old [expr {[dict exists $paths $path] ? [dict get $paths $path] : {0 0}}]
        lassign $old old_count old_bytes
        dict set paths $path [list [incr count $old_count] [incr bytes $old_bytes]]
    }
}

# Its records are strings, instructions, traces, kinds of block and allocations, in hexadecimal.
proc heaptrack_paths {run} {
    set text [exec [heaptrack_file heaptrack_interpret] < [dict get $run directory]/heaptrack.raw \
        2> [dict get $run directory]/heaptrack.errors]
    set strings [set instructions [set traces {{}}]]
    set kinds [set counts [set paths {}]]
    foreach record [split $text \n] {
        set fields [lassign [split $record] letter first second]
        switch -- $letter {
            s {lappend strings [join [list $second {*}$fields]]}
            i {
                set is_own [expr {![regexp {^/(usr/)?lib|libmemprof} [lindex $strings 0x$second]]}]
                lappend instructions [lmap {- file line} [lrange $fields 0 2] {
                    if {!$is_own || $line in {"" 0}} continue
                    string cat [file tail [lindex $strings 0x$file]] : [expr {"0x$line"}]
                }]
            }
            t {
                set lines [concat [lindex $instructions 0x$first] [lindex $traces 0x$second]]
                lappend traces [lrange $lines 0 $::compared_lines-1]
            }
            a {lappend kinds [list 0x$first 0x$second]}
            + {dict incr counts 0x$first}
        }
    }
    dict for {kind count} $counts {
        lassign [lindex $kinds $kind] size trace
        add_blocks paths [lindex $traces $trace] $count [expr {$count * $size}]
    }
    return $paths
}

proc memprof_paths {run} {
    set paths {}
    set text [exec $::memprof report --json --all-frames [dict get $run capture] | jq --raw-output {
        .paths[] | select(.heap == "system" and .allocations > 0)
        | [.allocations, .bytes_allocated,
           (.frames as $all | range($all | length) | select(. == 0 or ($all[. - 1].inlined | not))
            | $all[.] | select(.line > 0) | "\(.file | sub(".*/"; "")):\(.line)")]
        | map(tostring) | join("\t")}]
    foreach row [split $text \n] {
        add_blocks paths [lassign [split $row \t] count bytes] $count $bytes
    }
    return $paths
}

proc expect_heaptrack_paths {workload} {
    set run [run_beside_heaptrack $workload]
    set ours [memprof_paths $run]
    set theirs [heaptrack_paths $run]
    set differences [lmap path [dict keys [dict merge $ours $theirs]] {
        set both [lmap paths [list $ours $theirs] {
            expr {[dict exists $paths $path] ? [dict get $paths $path] : "none"}
        }]
        if {[lindex $both 0] eq [lindex $both 1]} continue
        string cat "memprof [lindex $both 0], heaptrack [lindex $both 1]: " $path
    }]
    if {[llength $differences] || ![dict size $theirs]} {
        error "[llength $differences] of [dict size $theirs] paths differ in blocks and\
            bytes\n[join [lrange $differences 0 5] \n]"
    }
    remark "[dict size $theirs] paths"
}

proc expect_preloaded_output {workload} {
    set preloaded [run $workload small not-rebuilt]
    set plain [run $workload small plain]
    expect_same output $preloaded $plain
    expect_same errors $preloaded $plain
    report_of [merged $workload $preloaded]
}
