# SPDX-License-Identifier: GPL-3.0-or-later
# A parser generator that frees little of what it allocates.
configure ./configure
build {make}
executable yacc
setup {
    awk 'BEGIN {
        for (i = 0; i < @N@; i++) print "%token T" i
        print "%%"
        for (i = 0; i < @N@; i++) print "e" i ": e" i " T" i " e" i + 1 " | e" i + 1 ";"
        print "e" i ": \"x\" | \"(\" e0 \")\";"
    }' >grammar.y
}
arguments grammar.y
products y.tab.c
sizes {small 50 full 700}
