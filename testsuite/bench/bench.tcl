# SPDX-License-Identifier: GPL-3.0-or-later
# Prints the tables of doc/performance.md. See README.md.
# Usage: tclsh bench.tcl [SECTION_FILE_GLOB]
source [file dirname [info script]]/lib/setup.tcl
source $bench_dir/lib/compare.tcl
source $bench_dir/lib/table.tcl

proc describe_machine {} {
    set processor $::tcl_platform(machine)
    regexp -line {^Model name: *(.*)$} [exec lscpu] -> processor
    set system [exec sh -c {. /etc/os-release && echo "$PRETTY_NAME"}]
    set compiler [exec {*}[dict get $::compilers c] -dumpfullversion]
    return "$processor, [exec nproc] processors; $system; GCC $compiler;\
        [exec heaptrack --version]."
}

proc describe_method {} {
    if {[counting_instructions]} {
        return "Costs are callgrind's instruction counts, on smaller inputs."
    }
    return "Costs are CPU time, user and system, best of $::runs."
}

require_stage
require_tools heaptrack heaptrack valgrind valgrind jq jq
load_all [expr {$argc ? [lindex $argv 0] : "sections/*.tcl"}]
require_known_selection

fconfigure stdout -encoding utf-8 -buffering line
paragraph "[describe_machine] [describe_method] Goals are in brackets, and a figure that misses\
    its goal is bold."
print_sections
puts "\n$goals_met of $goals_set goals met."
if {$failed_rows} {
    puts stderr "bench: $failed_rows rows failed"
    exit 1
}
if {$goals_met < $goals_set} {
    puts stderr "bench: [expr {$goals_set - $goals_met}] goals were missed"
    exit 3
}
