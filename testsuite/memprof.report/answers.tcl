# SPDX-License-Identifier: GPL-3.0-or-later
# Programs whose answers are lines of their own source. The tests of the page use them too.
set answer_programs [file dirname [info script]]/programs

# The number of the line that ends in the comment WORD.
proc line-of {file word} {
    set lines [split [read-file $::answer_programs/$file] \n]
    expr {[some [lsearch -all -glob $lines "*/\\* $word \\*/"]] + 1}
}

proc place-of {file word} {
    return [file tail $file]:[line-of $file $word]
}

proc capture-of {capture args} {
    compile -g {*}$args -o program
    must-run memprof run --events -o $capture ./program
}

proc capture-wrappers {capture args} {
    capture-of $capture -DSEARCHED -isystem $::answer_programs/vendor \
        $::answer_programs/wrappers.c {*}$args
}

# The init of a.c allocates 100 bytes, and that of b.c SIZE.
proc capture-namesakes {capture size inlining} {
    foreach {name flags} [list a {-DOTHER=b_entry -DSIZE=100} b -DSIZE=$size] {
        file copy -force $::answer_programs/namesakes.c $name.c
        compile -O2 -g -c -DENTRY=${name}_entry -DINLINING=$inlining {*}$flags $name.c
    }
    capture-of $capture a.o b.o
}
