# SPDX-License-Identifier: GPL-3.0-or-later
# An editor whose work is mostly in libc: regular expressions, and a scratch file through stdio.
configure {./configure CC="$CC" CFLAGS="$CFLAGS"}
build {make ed}
executable ed
setup {
    seq -f 'line %.0f of the text' @N@ >text
    printf '%s\n' ',s/\(l.*e\) \([0-9]*\)/\2 \1/' '1,100m$' u 'w edited' q >stdin
}
arguments text
products edited
sizes {small 1000 full 200000}
set_aside 1
