# SPDX-License-Identifier: GPL-3.0-or-later
# C++ whose tests throw and catch many exceptions inside a shared library.
needs cmake
configure {cmake -B out -DENABLE_OPENMP=OFF -DENABLE_SAMPLES=OFF}
build {make -C out t_ParserTest}
executable out/t_ParserTest
