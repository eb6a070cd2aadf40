# SPDX-License-Identifier: GPL-3.0-or-later
# For the tests of first use and of memprof doctor.

proc write-program {name script} {
    file mkdir [file dirname $name]
    write-file $name "#!/bin/bash\n$script\n"
    file attributes $name -permissions +x
}

# The board's GCC, with a sed script applied to what it says of itself.
proc pretend {name edit} {
    write-program $name "set -o pipefail
        { [auto_execok [board-setting compiler]] \"\$@\" 2>&1 >&3 | sed '$edit' >&2; } 3>&1"
}
