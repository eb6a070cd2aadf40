# SPDX-License-Identifier: GPL-3.0-or-later
# Functions for several instruction sets, of which one is chosen at the first call.
build {make gzip}
executable gzip
setup {for i in $(seq @N@); do sed "s/e/$i/" "$source"/lib/*.c; done >input}
arguments {-12 -n -k input}
products input.gz
sizes {small 1 full 20}
set_aside 1
