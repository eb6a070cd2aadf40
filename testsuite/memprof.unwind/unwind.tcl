# SPDX-License-Identifier: GPL-3.0-or-later
set parts $testdir/parts

# Some targets have no unwind tables unless they are asked for.
set tables -fasynchronous-unwind-tables

proc make-library {name args} {
    compile-plain -g $::tables {*}$args -fPIC -shared $::parts/library.c -o $name
}

# What parts/app.c allocates through parts/library.c, with or without probes of its own.
proc paths-are-whole {} {
    set session {library_malloc session_new}
    complete-is true
    path-is "$session handshake serve main" allocations 75 bytes_allocated 75
    path-is {library_malloc session_resume handshake serve main} allocations 25 bytes_allocated 25
    path-is "$session under_alloca serve main" allocations 100 bytes_allocated 300
    path-is "$session under_alloca under_realigned serve main" allocations 100 bytes_allocated 400
    path-is "$session under_large_frame serve main" allocations 100 bytes_allocated 500
    path-is "$session on_signal ..." allocations 100 bytes_allocated 600
    jq-is {[.paths[] | select(.frames[2].function == "on_signal").frames[-2:][].function]} \
        {["serve","main"]}
    path-is {on_event dispatch_idle main_loop serve main} allocations 50 bytes_allocated 400
    path-is {on_event dispatch_input main_loop serve main} allocations 150 bytes_allocated 1200
    if {[board-setting memprof,no_unwind_tables] eq ""} {
        path-is {copy_name serve main} allocations 100 bytes_allocated 700
        path-is {serve main} allocations 100 bytes_allocated 1000
        jq-is {[.paths[] | select(.bytes_allocated == 1000).allocator | sub("^_*(GI_*)?"; "")]} \
            {["strdup"]}
        jq-is {[.paths[].frames | select(.[0].function == "compare")
                | map(.function[:5])] | unique} \
            {[["compa","qsort","serve","main"]]}
    }
    path-is {on_event dispatch_idle main_loop through_loop in_thread} bytes_allocated 22
    path-is "$session [lrepeat 300 under_recursion] main" bytes_allocated 12
    jq-is {[.paths[] | select(.bytes_allocated == 13).frames[].function
            | select(. == "(more frames)")]} {["(more frames)"]}
}
