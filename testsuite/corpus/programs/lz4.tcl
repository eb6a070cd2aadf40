# SPDX-License-Identifier: GPL-3.0-or-later
# Link-time optimisation, over code that is inlined many levels deep.
build {make -C lib liblz4.a CFLAGS="$CFLAGS -flto" && make -C programs lz4 CFLAGS="$CFLAGS -flto"}
executable programs/lz4
setup {for i in $(seq @N@); do sed "s/e/$i/" "$source"/lib/*.c; done >input}
arguments {-12 -q input output}
products output
sizes {small 1 full 40}
set_aside 1
