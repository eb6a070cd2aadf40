# SPDX-License-Identifier: GPL-3.0-or-later
# A library that allocates through pointers to malloc and free, and recurses as deep as its input.
needs cmake
configure {cmake -B out -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF}
build {make -C out json_process}
executable out/bin/json_process
setup {
    mkdir case
    items=$(seq @N@ | sed 's/.*/ {"n": &, "list": [[true, "item &"], {}]}/' | paste -sd,)
    printf '[0,%s]' "$items" | tee case/input >case/output
    printf 'JSON_PRESERVE_ORDER=1\nHASHSEED=1\n' >case/env
}
arguments case
sizes {small 1000 full 150000}
# It uses addresses, written out, as keys.
repeatable 0
set_aside 1
