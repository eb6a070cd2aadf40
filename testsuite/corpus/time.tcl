# SPDX-License-Identifier: GPL-3.0-or-later
# Compares memprof's sampled time with perf's. Both watch one run, so a busy machine misleads
# neither more than the other. A profile here is a dict from rows to seconds: see "time_row".

set perf_rate 499
# memprof samples at the kernel's tick, which is this in Debian.
set tick_rate 250
set top_rows 5
set allowed_deviations 4
set most_seconds 12
set most_runs 40

set perf [list perf record --quiet --no-buildid --no-buildid-cache --event cpu-clock \
    --freq $perf_rate --call-graph dwarf,16384 --mmap-pages 32M -o perf.data]
recording_variant perf [list launcher [list {*}$perf --]]
recording_variant perf-first-process [list launcher [list {*}$perf --no-inherit --]]

proc perf_may_sample_kernel {} {
    expr {![catch {exec perf stat --event cpu-clock:k true 2>@1}]}
}

# The functions of FILES that may leave by a jump. perf cannot see one that has, as memprof does.
proc tail_callers {files} {
    set symbols [exec objdump --disassemble --no-show-raw-insn {*}$files | awk {
        /^[0-9a-f]+ <.*>:$/ { name = substr($2, 2, length($2) - 3) }
        /\t(j[a-z]+|b)[ \t]+[0-9a-f]+ <[^+]*>$/ && !/\.cold>$|<__memprof/ { print name }
        # A jump through a register comes from a switch if an offset has just been added.
        /\t(jmp +\*|br\t)/ && previous != "add" { print name }
        { previous = $2 }
    } | sort -u]
    dict values [bare_names [split $symbols \n]]
}

# A sample in the program's code counts for its function. One in a library counts for the nearest
# of the program's FUNCTIONS, innermost first, that both tools can see.
proc time_row {in_library functions tail_callers} {
    if {!$in_library} {
        return [lindex $functions 0]
    }
    foreach function $functions {
        if {$function ni $tail_callers} {
            return "libraries under $function"
        }
    }
    return libraries
}

proc add_time {profile_variable row seconds} {
    upvar 1 $profile_variable profile
    set before [expr {[dict exists $profile $row] ? [dict get $profile $row] : 0}]
    dict set profile $row [expr {$before + $seconds}]
}

# Returns, for each sample, its frames outside the kernel as a flat list of symbols and files.
proc perf_stacks {run} {
    set text [exec perf script -i [dict get $run directory]/perf.data --no-demangle --no-inline \
        --fields ip,sym,dso 2> [dict get $run directory]/perf.errors]
    lmap sample [split [string map {\n\n \0} $text] \0] {
        set frames [regexp -all -inline -line {^\s*(?!ffff[0-9a-f]{12})\w+ (\S+) \((.*)\)$} $sample]
        concat {*}[lmap {- symbol file} $frames {list $symbol $file}]
    }
}

# Of what the runtime calls in libc, its system calls and its work at a fork are its own.
proc is_in_runtime {stack} {
    expr {[regexp {^__memprof|/libmemprof\.so} [lrange $stack 0 1]] ||
          [regexp {\ymemprof_(call_kernel|fork_begin|fork_end)\y} $stack]}
}

# Both profiles leave out memprof's own work, and stacks with none of the program's functions.
proc add_perf_profile {profile_variable run tree tail_callers} {
    upvar 1 $profile_variable profile
    set stacks [perf_stacks $run]
    set names [bare_names [dict keys [concat {*}$stacks]]]
    foreach stack $stacks {
        set own [lmap {symbol file} $stack {
            if {![string match $tree/* $file]} continue
            if {[regexp {@plt$|^(_start$|\[|__memprof)} $symbol]} continue
            set symbol
        }]
        if {[llength $own] && ![is_in_runtime $stack]} {
            set in_library [expr {[lindex $own 0] ne [lindex $stack 0]}]
            set functions [lmap symbol $own {dict get $names $symbol}]
            set row [time_row $in_library $functions $tail_callers]
            add_time profile $row [expr {1. / $::perf_rate}]
        }
    }
}

proc add_memprof_profile {profile_variable report tail_callers} {
    upvar 1 $profile_variable profile
    set lines [exec jq --raw-output {
        (.functions | map(select(.probed) | {(.name): true}) | add) as $probed
        | .time_paths[] | [.frames[] | select(.inlined | not) | .function] as $frames
        | [.seconds, ($probed[$frames[0] // ""] | not), ($frames[] | select($probed[.]))]
        | select(length > 2) | map(tostring) | join("\t")} $report]
    foreach line [split $lines \n] {
        set functions [lassign [split $line \t] seconds in_library]
        set functions [lmap function $functions {bare_name $function}]
        add_time profile [time_row $in_library $functions $tail_callers] $seconds
    }
}

proc total_seconds {profile} {
    tcl::mathop::+ {*}[dict values $profile]
}

proc share {profile row} {
    expr {[dict exists $profile $row] ? [dict get $profile $row] / [total_seconds $profile] : 0.}
}

proc top_of {profile} {
    lrange [dict keys [lsort -stride 2 -index 1 -real -decreasing $profile]] 0 $::top_rows-1
}

# Whether two shares are closer than chance explains, in profiles of so many SECONDS.
proc shares_agree {one another seconds} {
    set mean [expr {($one + $another) / 2}]
    set variance [expr {$mean * (1 - $mean) * (1. / $::tick_rate + 1. / $::perf_rate) / $seconds}]
    expr {abs($one - $another) <= $::allowed_deviations * sqrt(max($variance, 0))}
}

proc describe_row {row ours perfs} {
    format "%s: memprof %.1f%%, perf %.1f%%" $row \
        [expr {100 * [share $ours $row]}] [expr {100 * [share $perfs $row]}]
}

proc time_differences {ours perfs} {
    set seconds [total_seconds $perfs]
    set first [share $perfs [lindex [top_of $perfs] 0]]
    if {$seconds == 0 || [shares_agree $first [expr {$first / 2}] $seconds]} {
        return [list "too few samples to notice if the top function lost half its time"]
    }
    set differences [lmap row [lsort -unique [concat [top_of $ours] [top_of $perfs]]] {
        if {[shares_agree [share $ours $row] [share $perfs $row] $seconds]} continue
        describe_row $row $ours $perfs
    }]
    if {abs([total_seconds $ours] - $seconds) > $seconds / 4} {
        lappend differences \
            [format "in all: memprof %.2f s, perf %.2f s" [total_seconds $ours] $seconds]
    }
    return $differences
}

# perf takes no sample of a process that ends within one period.
proc sampled_run {workload} {
    if {[workload_option $workload brief_children]} {
        return [run $workload full perf-first-process]
    }
    merged $workload [run $workload full perf]
}

# Adds runs until the profiles agree. That shrinks a difference by chance, and the margin with it,
# so a real difference only stands out more.
proc expect_perf_times {workload} {
    set tree $::work_dir/built
    set ours [set perfs {}]
    set runs 0
    while {[incr runs] <= $::most_runs && [total_seconds $perfs] < $::most_seconds} {
        set run [sampled_run $workload]
        set report [report_of $run]
        if {$runs == 1} {
            set modules [query $report {[.modules[].path] | unique}]
            set tail_callers [tail_callers [lsearch -all -inline $modules $tree/*]]
        }
        add_perf_profile perfs $run $tree $tail_callers
        add_memprof_profile ours $report $tail_callers
        file delete [dict get $run directory]/perf.data
        if {$runs > 5 && ![dict size $perfs]} {
            error "perf finds none of the program's functions; is it stripped?"
        }
        set differences [time_differences $ours $perfs]
        if {![llength $differences]} {
            remark [format "%.1f s; %s" [total_seconds $perfs] \
                [describe_row [lindex [top_of $perfs] 0] $ours $perfs]]
            return
        }
    }
    error [join $differences \n]
}
