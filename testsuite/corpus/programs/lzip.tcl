# SPDX-License-Identifier: GPL-3.0-or-later
# C++ with a configure script written by hand.
configure {./configure CXX="$CXX" CXXFLAGS="$CXXFLAGS"}
build {make lzip}
executable lzip
setup {for i in $(seq @N@); do sed "s/e/$i/" "$source"/*.cc; done >input}
arguments {--keep input}
products input.lz
sizes {small 1 full 30}
