# SPDX-License-Identifier: GPL-3.0-or-later
# Running commands, and turning what they did into results.

proc read-file {name {access r}} {
    set channel [open $name $access]
    set text [read $channel]
    close $channel
    return $text
}

proc write-file {name text {access w}} {
    set channel [open $name $access]
    puts -nonewline $channel $text
    close $channel
}

proc read-bytes {name} {
    read-file $name rb
}

proc write-bytes {name bytes} {
    write-file $name $bytes wb
}

# Passes if CONDITION, an expression, holds. DETAIL goes to the log on failure.
proc check {what condition {detail ""}} {
    set name [string trim "$::test_name: $what" ": "]
    if {[uplevel 1 [list expr $condition]]} {
        pass $name
        return 1
    }
    fail $name
    send_log "$detail\n"
    return 0
}

proc check-equal {what actual expected} {
    check $what {$actual eq $expected} "expected: $expected\n     got: $actual"
}

proc check-match {what text pattern} {
    check $what {[regexp -- $pattern $text]} "expected to match: $pattern\ngot: $text"
}

# Returns LIST, for a loop that would check nothing if it were empty.
proc some {list} {
    if {[llength $list] == 0} {
        error "there is nothing to check"
    }
    return $list
}

# Returns a dict of status (128 + N for signal N, 124 for a time-out), out and err.
# The command may start with NAME=VALUE words.
proc run {args} {
    set seconds 120
    set input /dev/null
    while {[lindex $args 0] in {-timeout -input}} {
        set args [lassign $args option value]
        set [dict get {-timeout seconds -input input} $option] $value
    }
    send_log "[pwd]\$ $args\n"
    file mkdir $::work_root
    set status 0
    # The shell turns a signal into a status.
    if {[catch {exec sh -c {"$@"; exit} sh timeout -k 5 $seconds env {*}$args \
            <$input >$::work_root/stdout 2>$::work_root/stderr} message details]} {
        lassign [dict get $details -errorcode] kind - status
        if {$kind ne "CHILDSTATUS"} {
            return -options $details $message
        }
    }
    set err [read-file $::work_root/stderr]
    send_log "[string range $err 0 4000]status $status\n"
    dict create status $status out [read-file $::work_root/stdout] err $err
}

# Returns the standard output of a command that must succeed; otherwise ends the test.
proc must-run {args} {
    set result [run {*}$args]
    if {[dict get $result status] != 0} {
        error "status [dict get $result status] from $args\n[dict get $result err]"
    }
    string trimright [dict get $result out] \n
}

# Checks that a command exits with STATUS and says PATTERN on standard error.
proc check-refused {what status pattern args} {
    set result [run {*}$args]
    check $what {[dict get $result status] == $status && [regexp -- $pattern [dict get $result err]]} \
        "expected status $status and: $pattern\ngot: $result"
}

# Something that the tests need is absent: a skip for users, a failure in CI.
proc missing {what} {
    if {[info exists ::env(CI)] && $::env(CI) eq "true"} {
        fail "$what is not installed"
    } else {
        unsupported "$what is not installed"
    }
    return 0
}

proc have-tools {args} {
    foreach program $args {
        if {[auto_execok $program] eq ""} {
            return [missing $program]
        }
    }
    return 1
}

# The tree of a Debian source package. If there is none to be had, it leaves the scenario.
proc source-package {package args} {
    set fetched [run -timeout 600 $::srcdir/bench/fetch-source $package {*}$args]
    if {[dict get $fetched status] != 0} {
        missing "the source package $package"
        return -code return
    }
    string trim [dict get $fetched out]
}

proc selected {name} {
    string match $::env(MEMPROF_CASES) $name
}

proc failure-count {} {
    expr {$::test_counts(FAIL,count) + $::test_counts(UNRESOLVED,count)}
}

proc result-count {} {
    expr {[failure-count] + $::test_counts(PASS,count) + $::test_counts(UNSUPPORTED,count)}
}

# Runs BODY in a new, empty directory, which stays if anything fails. It must give a result.
proc in-test-directory {name body} {
    set ::test_name $name
    unset -nocomplain ::report
    set directory $::work_root/[regsub -all {[^\w.-]+} $name _]
    file delete -force $directory
    file mkdir $directory
    set failures [failure-count]
    set results [result-count]
    set outer [pwd]
    cd $directory
    set outcome [catch {uplevel 1 $body} message details]
    if {$outcome == 1} {
        check "ends early: [lindex [split $message \n] 0]" 0 [dict get $details -errorinfo]
    } elseif {[result-count] == $results && $outcome != 0} {
        unsupported "$name: left before its first check"
    } elseif {[result-count] == $results} {
        check "checks something" 0
    }
    cd $outer
    set ::test_name ""
    if {[failure-count] == $failures} {
        file delete -force $directory
    } elseif {$::env(MEMPROF_REPEAT) > 1} {
        file rename $directory $directory.[failure-count]
    }
}

# A test written as a script. An error in BODY fails it; "return" leaves it.
proc scenario {name body} {
    if {[selected $name]} {
        uplevel 1 [list repeatedly [list in-test-directory "[file tail $::testdir]/$name" $body]]
    }
}
