# SPDX-License-Identifier: GPL-3.0-or-later
# A program with its own malloc, which puts a page that cannot be read after every block.
build {make tstheap CC="$CC"}
executable tstheap
arguments @N@
sizes {small 3000 full 150000}
preloads 0
