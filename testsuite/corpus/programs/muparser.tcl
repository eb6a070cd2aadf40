# SPDX-License-Identifier: GPL-3.0-or-later
# A C program over a C++ library, which throws and catches an exception for each wrong formula.
needs cmake
configure {cmake -B out -DENABLE_OPENMP=OFF}
build {make -C out example2}
executable out/example2
setup {seq @N@ | sed 's/.*/sin(a * &) + min(b, 2)\n(& + * 3/' >stdin}
sizes {small 200 full 60000}
set_aside 1
