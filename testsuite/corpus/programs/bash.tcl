# SPDX-License-Identifier: GPL-3.0-or-later
# A shell with its own malloc, free and realloc, which take the place of libc's.
needs bison
configure {./configure --enable-minimal-config --with-bash-malloc --disable-nls}
build {make bash}
executable bash
setup {
    cat >load.sh <<'END'
        strip() { rest=${1#*-}; total=$((total + ${#rest})); }
        i=0 total=0
        while [ $i -lt @N@ ]; do strip "word-$i"; eval "kept$((i % 500))=$i"; i=$((i + 1)); done
        echo $total
END
}
arguments load.sh
sizes {small 500 full 100000}
