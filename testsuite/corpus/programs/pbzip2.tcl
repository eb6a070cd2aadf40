# SPDX-License-Identifier: GPL-3.0-or-later
# C++ threads with small stacks and blocked signals, one of which waits in sigwait.
needs libbz2-dev
build {make pbzip2}
executable pbzip2
setup {for i in $(seq @N@); do sed "s/e/$i/" "$source"/*.cpp; done >input}
arguments {-k -p3 -b1 input}
products input.bz2
sizes {small 3 full 100}
threaded 1
repeatable 0
