# SPDX-License-Identifier: GPL-3.0-or-later
# Valgrind's figures for the plain build of a workload. They are slow to get, so they are cached.

# Valgrind lets a program set its limit of open files only to what it is. Servers ask for 1024.
# Below 4 GiB, numbers would pass for pointers to blocks. Handlers of SIGSEGV need exact registers.
set memcheck {
    prlimit --nofile=1024: valgrind --tool=memcheck --undef-value-errors=no --keep-stacktraces=none
    --aspace-minaddr=0x100000000 --px-default=allregs-at-mem-access
    --run-libc-freeres=no --run-cxx-freeres=no --log-file=verdict
}
variant memcheck [list launcher [list {*}$memcheck --child-silent-after-fork=yes]]
variant dhat {launcher {
    valgrind --tool=dhat --num-callers=1 --dhat-out-file=dhat.json
    --run-libc-freeres=no --run-cxx-freeres=no --log-file=verdict
}}
variant callgrind {launcher {
    valgrind --tool=callgrind --demangle=no --show-below-main=yes --separate-recs=1
    --compress-strings=no --callgrind-out-file=verdict
}}

proc valgrind_verdict {tool workload size} {
    set binary [build [workload_option $workload program] plain]
    set key [list $binary $::variants($tool) $::workloads($workload) $size \
        [digest_files [workload_inputs $workload]] [exec valgrind --version] \
        [digest_files [regexp -all -inline {/\S+} [exec ldd $binary]]]]
    set directory [cached shared $workload-$size-$tool $key {
        file copy [dict get [run $workload $size $tool] directory]/verdict verdict
    }]
    fileutil::cat $directory/verdict
}

# Returns a dict from NAMES to the numbers that PATTERN finds.
proc figures {text pattern names} {
    set values [lrange [regexp -inline $pattern [string map {, ""} $text]] 1 end]
    if {![llength $values]} {
        error "no $names in Valgrind's output:\n$text"
    }
    concat {*}[lmap name $names value $values {list $name $value}]
}

# These return figures under the names that memprof's report gives them.
proc memcheck_totals {workload size} {
    totals_in_log [valgrind_verdict memcheck $workload $size]
}

proc totals_in_log {log} {
    dict merge \
        [figures $log {usage: (\d+) allocs (\d+) frees (\d+) bytes} \
            {allocations frees bytes_allocated}] \
        [figures $log {in use at exit: (\d+) bytes in (\d+) blocks} {live_bytes live_blocks}]
}

proc dhat_peak {workload size} {
    figures [valgrind_verdict dhat $workload $size] {At t-gmax: (\d+) bytes} peak_bytes
}

# Returns a flat list of caller, callee and calls, by symbol, for each call that starts or ends in
# the program itself.
proc callgrind_arcs {workload size} {
    set arcs {}
    set callee_object ""
    foreach line [split [valgrind_verdict callgrind $workload $size] \n] {
        if {![regexp {^(ob|fn|cob|cfn|calls)=(.*)} $line -> field value]} {
            continue
        }
        switch $field {
            ob {set object [file tail $value]}
            fn {set caller $value}
            cob {set callee_object [file tail $value]}
            cfn {set callee $value}
            calls {
                if {"program" in [list $object $callee_object]} {
                    lappend arcs $caller $callee [lindex $value 0]
                }
                set callee_object ""
            }
        }
    }
    return $arcs
}
