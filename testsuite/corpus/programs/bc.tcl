# SPDX-License-Identifier: GPL-3.0-or-later
# A calculator that keeps a free list of its numbers, with a scanner by flex and a parser by bison.
needs {automake bison ed flex}
configure {autoreconf -fi && ./configure --disable-dependency-tracking}
build {make -C lib && make -C bc bc}
executable bc/bc
setup {echo 'scale = 40; for (i = 1; i < @N@; i++) sum += s(i) * l(i); sum' >stdin}
arguments -l
sizes {small 10 full 1500}
