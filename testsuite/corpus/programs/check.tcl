# SPDX-License-Identifier: GPL-3.0-or-later
# A test suite that forks for each test. Its children exit, crash, or are killed.
needs cmake
configure {
    cmake -B out -DCHECK_ENABLE_TIMEOUT_TESTS=OFF -DCMAKE_C_FLAGS="$CFLAGS -fmacro-prefix-map=$PWD=."
}
build {make -C out check_check}
executable out/tests/check_check
forks 1
crashes 1
brief_children 1
# The tests of long double fail under Valgrind.
variables @N@
sizes {small {CK_RUN_SUITE Exit} full {}}
set_aside 1
