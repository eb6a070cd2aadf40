# SPDX-License-Identifier: GPL-3.0-or-later
# Runs a workload once, under one variant.

# Declares a program with its input. Keys of OPTIONS:
#   program    its name
#   arguments  with @N@ for the size
#   sizes      the values of @N@ for small, full and, optionally, tenfold (ten times small)
#   variables  names and values for its environment
#   inputs     a script that returns files to copy to the directory of the run
#   setup      a shell script that makes more files there; $source is its package's tree, if any
#   client     a shell script to run beside it, whose output counts as its own, and which stops it
#   limit      the seconds after which it is killed, with its children
#   products   files that it writes there, which count as output
#   ignore     a regular expression for output that differs from run to run
#   threaded   if true, it gets every processor
#   repeats    multiplies the number of runs, for very short ones
#   totals     a command that checks a report's totals (see verify.tcl)
proc workload {name options} {
    set ::workloads($name) [dict merge {
        arguments {} sizes {small 0 full 0} inputs {} products {} ignore {} threaded 0 repeats 1
        variables {} setup {} client {} limit 0 totals totals_match_memcheck
    } $options]
}

proc workload_option {name args} {
    dict get $::workloads($name) {*}$args
}

# Declares a way to run. Keys of OPTIONS: flavour and linkage (see build.tcl), launcher (a command
# prefix), environment, capture (the file it leaves), own_output (a regular expression for what
# the launcher prints), recorded (whether the capture is memprof's and has totals) and peer.
proc variant {name options} {
    set ::variants($name) [dict merge {
        flavour plain linkage dynamic launcher {} environment {} capture {} own_output {} recorded 0
        peer 0
    } $options]
}

# Declares a variant in which the program writes a memprof capture by itself.
proc recording_variant {name options {environment {}}} {
    variant $name [dict merge {flavour memprof capture run.cap recorded 1} $options \
        [list environment [list MEMPROF_OUTPUT run.cap {*}$environment]]]
}

variant plain {}
variant gprof {flavour gprof capture gmon.out peer 1}
variant heaptrack {
    launcher {heaptrack -o heaptrack} capture heaptrack.* peer 1
    own_output {^heaptrack output will [^\n]*\n[^\n]*\nstarting [^\n]*\n|Heaptrack finished!.*$}
}
recording_variant memprof {}
recording_variant heap {flavour heap}
variant memprof-run [list flavour memprof launcher [list $memprof run --quiet -o run.cap --] \
    capture run.cap recorded 1]

program measure {list sources [list $::bench_dir/measure.c]}

proc allowed_processors {} {
    lindex [exec taskset -cp [pid]] end
}

# The last one, since the first takes most interrupts.
proc pinned_processor {} {
    setting CPU [lindex [split [allowed_processors] ,-] end]
}

# Starts COMMAND in the current directory, with its output in the files "stdout" and "stderr".
proc start_measuring {command environment {processors ""} {limit 0}} {
    if {$processors eq ""} {
        set processors [pinned_processor]
    }
    set assignments [lmap {name value} $environment {string cat $name = $value}]
    set meter [list env {*}$assignments taskset -c $processors [build measure plain] usage]
    if {$limit} {
        set meter [list timeout --kill-after=10 $limit {*}$meter]
    }
    list [open |[list {*}$meter {*}$command > stdout 2> stderr] w] $command [pwd]
}

# Waits for it, and returns its CPU seconds and peak resident bytes.
proc finish_measuring {started} {
    lassign $started input command directory
    if {[catch {close $input} reason]} {
        error "'$command' failed in $directory: $reason\n[exec tail -n 5 $directory/stderr]"
    }
    lassign [fileutil::cat $directory/usage] microseconds kibibytes
    dict create seconds [expr {$microseconds / 1e6}] resident [expr {$kibibytes * 1024}]
}

proc measure {command {environment {}} {processors ""}} {
    finish_measuring [start_measuring $command $environment $processors]
}

# Like measure, with the file "stdin" as input and the shell script CLIENT, if there are any.
proc measure_with_client {command environment processors limit client} {
    set started [start_measuring $command $environment $processors $limit]
    if {[file exists stdin]} {
        puts -nonewline [lindex $started 0] [fileutil::cat stdin]
    }
    if {$client ne "" && [catch {exec sh -ec $client > replies} reason]} {
        exec kill [pid [lindex $started 0]]
        catch {finish_measuring $started}
        error "the client failed in [pwd]: $reason\n[exec tail -n 5 stderr]"
    }
    finish_measuring $started
}

proc command_seconds {command} {
    in_directory [fresh_directory $::work_dir/runs/command] {
        dict get [measure $command] seconds
    }
}

proc sized_option {name size option} {
    string map [list @N@ [workload_option $name sizes $size]] [workload_option $name $option]
}

proc workload_arguments {name size} {
    sized_option $name $size arguments
}

proc set_up_run {workload size} {
    set script [sized_option $workload $size setup]
    if {$script ne ""} {
        set package [dict get [program_description [workload_option $workload program]] package]
        exec env source=[expr {$package eq "" ? "" : [source_package $package]}] sh -ec $script
    }
}

proc workload_inputs {name} {
    apply [list {} [workload_option $name inputs]]
}

# Returns the text of those of FILES that are there, less what may differ from run to run.
proc comparable_text {workload files {own_output ""}} {
    set output [fileutil::cat -translation binary {*}[glob {*}$files]]
    foreach pattern [list $own_output [workload_option $workload ignore]] {
        if {$pattern ne ""} {
            regsub -all $pattern $output "" output
        }
    }
    return $output
}

# Returns a dict of seconds, resident, output, errors, directory, binary, command and capture. The
# files last until the next such run. Every variant sees the same command line, since Lua copies it to
# the heap. WRAPPER is a command prefix for the program itself.
proc run {workload size variant {wrapper {}}} {
    set options $::variants($variant)
    dict with options {}
    lappend environment {*}[sized_option $workload $size variables]
    set binary [build [workload_option $workload program] $flavour $linkage]
    set directory [fresh_directory $::work_dir/runs/$workload-$size-$variant]
    file link -symbolic $directory/program $binary
    foreach input [workload_inputs $workload] {
        file copy $input $directory
    }
    set processors [expr {[workload_option $workload threaded] ? [allowed_processors] : ""}]
    in_directory $directory {
        set command [list {*}$launcher {*}$wrapper ./program {*}[workload_arguments $workload $size]]
        set_up_run $workload $size
        set result [measure_with_client $command $environment $processors \
            [workload_option $workload limit] [sized_option $workload $size client]]
        dict set result output [list [comparable_text $workload {stdout replies} $own_output] \
            [digest_files [workload_option $workload products]]]
        dict set result errors [comparable_text $workload stderr]
    }
    if {$capture ne ""} {
        dict set result capture [lindex [glob -directory $directory $capture] 0]
    }
    dict merge $result [list directory $directory binary $binary command $command]
}
