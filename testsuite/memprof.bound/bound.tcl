# SPDX-License-Identifier: GPL-3.0-or-later
set programs [file dirname [info script]]/programs
set static_mode -fplugin-arg-memprof-mode=static

# The board's command, without the options that only memprof cc takes.
proc unprobed-command {args} {
    set headers [list -I$::srcdir/../runtime/include -I$::srcdir/../runtime/abi]
    lsearch -all -inline -not -regexp [compile-command {*}$headers {*}$args] {^-(l|fplugin-arg-)memprof}
}

proc compile-static {args} {
    compile $::static_mode {*}$args
}

# Runs a program that paints its stack, and returns a dict of what each function used.
proc painted {program} {
    set result [run-program $program]
    check-equal "$program ends well" [dict get $result status] 0
    some [regexp -all -inline {\S+} [dict get $result out]]
}

# A dict of the entries, by function.
proc bounds {args} {
    package require json
    set ::stack_report [json::json2dict [must-run $::memprof stack --json {*}$args]]
    concat {*}[lmap entry [dict get $::stack_report entries] {list [dict get $entry function] $entry}]
}

proc bounds-of {names args} {
    bounds {*}[lmap name $names {string cat --entry=$name}] {*}$args
}

# No bound is under what was painted. Those that LOOSE does not name are within a quarter of it.
proc check-bounds {painted entries {loose {}}} {
    dict for {name used} $painted {
        set entry [dict get $entries $name]
        set bound [dict get $entry bound_bytes]
        set sum [tcl::mathop::+ {*}[lmap frame [dict get $entry frames] {dict get $frame bytes}]]
        set is_tight [expr {$bound ne "null" && ($loose eq "*" || $name in $loose || $bound <= 1.25 * $used)}]
        verbose -log "painted $name $used, bound $bound"
        check "$name is bounded" {$is_tight && $bound >= $used && $sum == $bound} "used $used: $entry"
    }
}

proc check-painting {program {loose {}} args} {
    set painted [painted $program]
    check-bounds $painted [bounds-of [dict keys $painted] {*}$args $program] $loose
}

proc check-no-bound {entries name pattern} {
    check-equal "$name has no bound" [dict get $entries $name bound_bytes] null
    check-match "$name has a reason" [dict get $entries $name reasons] $pattern
}

proc objcopy {} {
    string trim [must-run [board-setting compiler] -print-prog-name=objcopy]
}

# The bytes that are loaded, less the build id, which also covers the sections that are not. On MIPS,
# a tag for the loader counts those sections.
proc loaded-bytes {program} {
    set counts [expr {[board_info target name] eq "linux-mips" ? "-R .dynamic" : ""}]
    must-run [objcopy] -O binary -R .note.gnu.build-id {*}$counts $program $program.bin
    read-bytes $program.bin
}
