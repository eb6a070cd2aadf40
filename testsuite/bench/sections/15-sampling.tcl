# SPDX-License-Identifier: GPL-3.0-or-later

recording_variant unsampled {} {MEMPROF_SAMPLE off}
recording_variant wall-clock {} {MEMPROF_SAMPLE wall}

proc sampling_cells {workload} {
    set costs [compare_at_once $workload {unsampled memprof wall-clock}]
    list [cell %.3f [slowdown $costs memprof unsampled] 1.02] \
        [cell %.3f [slowdown $costs wall-clock unsampled]]
}

section sampling {
    title "Sampled time"
    text {
        Cost as a multiple of the same program's with `MEMPROF_SAMPLE=off`. The three run at once on
        one processor, and this is the median ratio.
    }
    columns {Default `MEMPROF_SAMPLE=wall`}
    rows {
        lua-calls {"Lua calls"}
        sqlite {SQLite}
    }
    cells sampling_cells
}
