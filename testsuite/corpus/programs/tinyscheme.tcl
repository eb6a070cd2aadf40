# SPDX-License-Identifier: GPL-3.0-or-later
# An interpreter whose evaluator is a loop over a table of functions, with its own collector.
build {make scheme CC="$CC -fpic" DEBUG="$CFLAGS"}
executable scheme
setup {
    cp "$source/init.scm" .
    echo '(define (fib n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2))))) (display (fib @N@))' >load.scm
}
variables {TINYSCHEMEINIT init.scm}
arguments load.scm
sizes {small 12 full 26}
set_aside 1
