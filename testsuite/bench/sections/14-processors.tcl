# SPDX-License-Identifier: GPL-3.0-or-later

# Each block of code is listed when QEMU translates it, and named whenever it runs. Only the
# executable's blocks have a symbol.
set count_instructions {
    /^0x/ { listed++ }
    /^Trace/ { if (listed) { size[$3] = listed; listed = 0 } total += size[$3] }
    /^Trace/ && $5 { own += size[$3] }
    END { print total, own }
}

proc emulated_instructions {triple emulator flavour} {
    set description [program_description lua]
    set driver [concat [expr {[is_instrumented $flavour] ? [list $::memprof cc] : ""}] $triple-gcc]
    set key [list [stage_digest link] [exec $triple-gcc --version] [dict get $description flags]]
    set directory [cached private lua-$flavour-$triple $key {
        exec {*}$driver -O2 {*}[dict get $description flags] {*}[dict get $description sources] \
            -o program -lm 2>@1
    }]
    in_directory $directory {
        exec env MEMPROF_SAMPLE=off MEMPROF_OUTPUT=memprof.cap timeout 600 $emulator -L /usr/$triple \
            -d in_asm,exec,nochain -D /dev/stdout ./program -E $::bench_dir/workloads/calls.lua 1 \
            | awk $::count_instructions
    }
}

proc processor_cells {row triple emulator added_by_first_release} {
    require_tools $triple-gcc gcc-$triple $emulator qemu-user
    lassign [emulated_instructions $triple $emulator plain] plain plain_own
    lassign [emulated_instructions $triple $emulator memprof] probed probed_own
    list [cell "%.1f M" [expr {$plain / 1e6}]] [cell %.0f%% $added_by_first_release] \
        [cell %.0f%% [growth_percent $probed $plain] [expr {$added_by_first_release / 2.0}]] \
        [cell %.0f%% [expr {100.0 * ($probed_own - $plain_own) / $plain}]]
}

section processors {
    title "Other processors"
    text {
        Instructions that the default mode adds to one round of Lua calls, counted under QEMU. The
        goal is half of what version 0.1.0 added. The last column is the part that runs in the
        program's own code. The rest is the runtime's, and includes its start and exit. Counting slows
        the emulator down, so what the runtime does by the clock weighs more than on a real processor.
    }
    columns {Plain "0.1.0 added" "memprof adds" "In probes"}
    rows {
        aarch64 {AArch64 aarch64-linux-gnu qemu-aarch64 83}
        arm {"ARMv5, soft float" arm-linux-gnueabi qemu-arm 92}
        riscv64 {RISC-V riscv64-linux-gnu qemu-riscv64 68}
        powerpc {PowerPC powerpc-linux-gnu qemu-ppc 97}
    }
    cells processor_cells
}
