# SPDX-License-Identifier: GPL-3.0-or-later
# Old C++, built by nested configure scripts. It spends its time in its own hash tables.
configure ./configure
build {make -C lib && make -C src}
executable src/gperf
setup {cat "$source"/src/*.cc | tr -cs A-Za-z_ '\n' | grep . | sort -u | head -n @N@ >words}
arguments words
sizes {small 100 full 2000}
