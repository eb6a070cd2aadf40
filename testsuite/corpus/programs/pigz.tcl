# SPDX-License-Identifier: GPL-3.0-or-later
# A pool of threads, each with its own chain of setjmp buffers in a thread-specific key.
needs zlib1g-dev
build {make pigz CC="$CC" CFLAGS="$CFLAGS"}
executable pigz
setup {for i in $(seq @N@); do sed "s/e/$i/" "$source"/*.c; done >input}
arguments {-9 -n -k -p 3 input}
products input.gz
sizes {small 3 full 80}
threaded 1
repeatable 0
