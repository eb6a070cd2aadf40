# SPDX-License-Identifier: GPL-3.0-or-later
# Follows a page's console and diff blocks as a reader would, and compares what the commands print
# with what the page shows. ../README.md gives the notation.

# A line without what may differ from run to run.
proc masked {line figures_vary} {
    set number {\m\d[\d,.]*}
    if {[regsub -all "$number (?:\[num\]?s)\\M" $line TIME line]} {
        regsub -all $number% $line SHARE line
    }
    if {$figures_vary} {
        regsub -all "(^|\[^:\\d\])${number}(?: (?:\[KMG\]i)?B\\M)?" $line {\1N} line
    }
    string trim [regsub -all { +} $line " "]
}

proc sizes-in {line} {
    lmap {- number unit} [regexp -all -inline {\m(\d[\d.]*) (B|KiB|MiB|GiB)\M} $line] {
        expr {$number * [dict get {B 1 KiB 1024 MiB 1048576 GiB 1073741824} $unit]}
    }
}

# NOTE is the comment before the block, if there is one.
proc same-line {shown printed note} {
    set figures_vary [string match "figures vary*" $note]
    if {[masked $shown $figures_vary] ne [masked $printed $figures_vary]} {
        return 0
    }
    if {[regexp {by up to (\d+) B} $note -> slack]} {
        foreach one [sizes-in $shown] other [sizes-in $printed] {
            if {abs($one - $other) > $slack} {
                return 0
            }
        }
    }
    return 1
}

# Where LINE is in PRINTED, from START on: as it stands, or else with other figures.
proc find-line {printed line start} {
    foreach figures_vary {0 1} {
        set index [lsearch -exact -start $start [lmap each $printed {masked $each $figures_vary}] \
            [masked $line $figures_vary]]
        if {$index >= 0} {
            return $index
        }
    }
    error "the output has no line like: $line\n[join $printed \n]"
}

# The lines of PRINTED, with "..." in place of those that SHOWN leaves out.
proc excerpt {printed shown} {
    set last_gap [lindex [list -1 {*}[lsearch -all -exact $shown ...]] end]
    set result {}
    set next 0
    for {set i 0} {$i < [llength $shown]} {incr i} {
        set line [lindex $shown $i]
        if {$line eq "..."} {
            lappend result $line
            continue
        }
        if {[lindex $shown $i-1] eq "..."} {
            set next [find-line $printed $line $next]
        }
        if {$i > $last_gap} {
            break
        }
        lappend result [lindex $printed $next]
        incr next
    }
    expr {[lindex $shown end] eq "..." ? $result : [list {*}$result {*}[lrange $printed $next end]]}
}

# Returns the lines that the page should show under COMMAND.
proc follow-command {command shown note status_is_shown} {
    if {[regexp {^cd (\S+)$} $command -> directory]} {
        cd $directory
        return $shown
    }
    set result [run sh -c "exec 2>&1; (exit $::last_status); $command"]
    set ::last_status [dict get $result status]
    if {$::last_status != 0 && !$status_is_shown} {
        error "status $::last_status from $command\n[dict get $result out]"
    }
    set current [excerpt [split [string trimright [dict get $result out] \n] \n] $shown]
    set same [expr {[llength $current] == [llength $shown]}]
    foreach old $shown new $current {
        set same [expr {$same && [same-line $old $new $note]}]
    }
    if {[info exists ::env(REFRESH_MANUAL)]} {
        pass "$::test_name: $command"
        return [expr {$same ? $shown : $current}]
    }
    check $command $same "the page shows:\n[join $shown \n]\nthe command prints:\n[join $current \n]
If that is right, run 'make refresh-manual'."
    return $shown
}

proc follow-console {lines note} {
    set starts [some [lsearch -all -glob $lines {$ *}]]
    set result {}
    foreach start $starts end [list {*}[lrange $starts 1 end] [llength $lines]] {
        set command [string range [lindex $lines $start] 2 end]
        lappend result "$ $command" {*}[follow-command $command [lrange $lines $start+1 $end-1] \
            $note [expr {[lindex $lines $end] eq {$ echo $?}}]]
    }
    return $result
}

# The C files of the current directory that hold TEXT.
proc sources-with {text} {
    lmap file [glob -nocomplain *.c] {
        if {[string first $text [read-file $file]] < 0} continue
        set file
    }
}

proc follow-diff {lines} {
    foreach {version other_sign} {old + new -} {
        set kept [lsearch -all -inline -not -glob $lines $other_sign*]
        set $version [join [lmap line $kept {string range $line 1 end}] \n]\n
    }
    set files [sources-with $old]
    if {[check "one file takes the change to [lindex $lines 0]" {[llength $files] == 1} $old]} {
        write-file $files [string map [list $old $new] [read-file $files]]
    }
}

# A page for firmware has a command that names the cross compiler or the example firmware.
proc transcript-pages {for_firmware} {
    lmap page $::pages {
        set text [read-file $page]
        set is_firmware [regexp -line {^\$ .*(arm-none-eabi|\mfirmware\M)} $text]
        if {![regexp -line {^```console$} $text] || $is_firmware != $for_firmware} continue
        set page
    }
}

# Tutorials and the README start at the top of the source tree, and other pages among the examples.
proc follow-transcripts {page} {
    file mkdir doc
    must-run cp -R --no-preserve=mode $::top/doc/examples doc
    must-run cp $::top/COPYING .
    if {![regexp {^(tutorial|README)} [file tail $page]]} {
        cd doc/examples
    }
    set ::last_status 0
    set original [read-file $page]
    set text $original
    set blocks {(?:<!-- ([^\n]*) -->\n)?```(console|diff)\n((?:(?!```)[^\n]*\n)*)```}
    set done 0
    while {[regexp -indices -start $done $blocks $text whole note kind body]} {
        set lines [split [string range $text [lindex $body 0] [lindex $body 1]-1] \n]
        if {[string range $text {*}$kind] eq "diff"} {
            follow-diff $lines
        } else {
            set lines [follow-console $lines [string range $text {*}$note]]
        }
        set new_body [join $lines \n]\n
        set text [string replace $text {*}$body $new_body]
        set done [expr {[lindex $body 0] + [string length $new_body] + 3}]
    }
    if {$text ne $original} {
        write-file $page $text
    }
}
