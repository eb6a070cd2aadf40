# SPDX-License-Identifier: GPL-3.0-or-later

proc handshake_command {variant args} {
    list {*}[firmware_compiler $variant] -g -ffunction-sections -fdata-sections \
        -I[source_package mbedtls]/include -I$::bench_dir/workloads \
        {-DMBEDTLS_CONFIG_FILE="handshake-config.h"} {*}$args
}

# Runs the handshake with no macro of memprof's set, and returns its directory.
proc run_handshake {name variant args} {
    require_firmware_stage
    set files [glob $::bench_dir/workloads/handshake*]
    set is_probed [expr {$variant ne "plain"}]
    set key [list [digest_files [lsearch -all -inline $files *.h]] \
        [expr {$is_probed ? [stage_digest compile] : ""}]]
    set library [cached private mbedtls-$name $key {
        set units {aes asn1parse asn1write bignum certs cipher cipher_wrap constant_time ecdh ecdsa
            ecp ecp_curves gcm hmac_drbg md oid pk pk_wrap pkparse platform platform_util sha256
            ssl_ciphersuites ssl_cli ssl_msg ssl_srv ssl_tls x509 x509_crt}
        set tree [source_package mbedtls]
        exec {*}[handshake_command $variant {*}$args] -w -c \
            {*}[lmap unit $units {string cat $tree/library/$unit.c}] 2>@1
    }]
    cached private handshake-$name [list $library [stage_digest link] [digest_files $files]] {
        exec {*}[handshake_command $variant {*}$args] $::bench_dir/workloads/handshake.c \
            {*}[glob $library/*.o] {*}$::firmware_link_flags \
            {*}[expr {$is_probed ? "-lmemprof-semihost" : ""}] 2>@1
        exec {*}$::firmware_emulator program </dev/null >output 2>/dev/null
    }
}

proc handshake_costs {directory} {
    lassign [lindex [split [exec size $directory/program] \n] 1] text data bss
    list [expr {$text + $data}] [expr {$data + $bss}] \
        [dict get [fileutil::cat $directory/output] instructions]
}

proc handshake_cells {row variant} {
    set directory [run_handshake $variant $variant]
    exec $::memprof report --json --elf $directory/program $directory/memprof.cap \
        > $directory/report.json
    set report [query $directory/report.json {{complete, problems, heap}}]
    if {![dict get $report complete]} {
        error "the handshake's capture is incomplete: [join [dict get $report problems]]"
    }
    set counted [fileutil::cat [run_handshake counted plain -DCOUNTED]/output]
    dict for {key value} [dict remove $counted instructions] {
        if {[dict get $report heap $key] != $value} {
            error "the handshake has $value $key, not [dict get $report heap $key]"
        }
    }
    lassign [handshake_costs [run_handshake plain plain]] plain_flash plain_ram plain_instructions
    lassign [handshake_costs $directory] flash ram instructions
    list [dict get $counted allocations] [cell %d [expr {$flash - $plain_flash}]] \
        [cell %d [expr {$ram - $plain_ram}] 16384] \
        [cell %.2f [expr {double($instructions) / $plain_instructions}] 1.4] \
        [kilobytes_cell [file size $directory/memprof.cap]]
}

section firmware-handshake {
    title "Firmware: a TLS handshake"
    text "Both ends of an mbedTLS handshake on a Cortex-M3 at `-Os`, with semihosting and no macro\
        set. The capture must be complete, and its heap totals must equal those that a third build\
        counts for itself. Instructions are a multiple of the plain build's, and include sending."
    columns {Allocations "More flash" "More RAM" Instructions Sent}
    rows {
        default {Default totals}
        heap {`mode=heap` heap}
    }
    cells handshake_cells
}
