# SPDX-License-Identifier: GPL-3.0-or-later
# A shell: vfork, exec, subshells that end in _exit, traps, and errors left by longjmp.
configure {./configure --disable-dependency-tracking}
build make
executable src/dash
setup {
    cat >load.sh <<'END'
        trap 'echo signalled' USR1
        count() { i=0; while [ $i -lt $1 ]; do i=$((i + 1)); word=${i%0}; done; echo $word; }
        for round in 1 2 3; do
            echo "$(count @N@)" | cat
            command eval 'if then' 2>/dev/null || echo refused
            kill -USR1 $$
        done
        count @N@
END
}
arguments load.sh
sizes {small 200 full 300000}
forks 1
repeatable 0
heaptrack_fault {it loses the last blocks of a process that ends by _exit}
