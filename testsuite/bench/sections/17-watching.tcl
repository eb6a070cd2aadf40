# SPDX-License-Identifier: GPL-3.0-or-later

# The watchers leave the program's family, so that their own time does not count as its. The shell
# becomes the program, and the loop ends with that.
proc watched_variant {name watcher} {
    set watcher "taskset -c [allowed_processors] $watcher"
    set script "(while kill -0 \$\$; do $watcher; sleep 0.1; done >/dev/null 2>&1 &); exec \"\$@\""
    recording_variant $name [list launcher [list sh -c $script sh]]
}

watched_variant unwatched true
watched_variant under-top "'$memprof' top --interval 100ms \$\$"
watched_variant under-snapshots "'$memprof' snapshot \$\$"

proc watching_cells {workload} {
    set costs [compare_at_once $workload {unwatched under-top under-snapshots}]
    lmap variant {under-top under-snapshots} {cell %.3f [slowdown $costs $variant unwatched] 1.01}
}

section watching {
    title "Watching a running program"
    text {
        The program's own CPU time while it is watched ten times a second, as a multiple of that when
        it is not. The three run at once on one processor, and this is the median ratio. The watchers
        may use any processor.
    }
    columns {"`memprof top`" "`memprof snapshot`"}
    rows {
        lua-trees {"Lua trees"}
        sqlite {SQLite}
    }
    cells watching_cells
    meters time
}
