# SPDX-License-Identifier: GPL-3.0-or-later
# A compiler that runs the code that it generates, which has neither probes nor unwind tables.
configure {./configure --cc="$CC" --extra-cflags="$CFLAGS" --triplet="$(gcc -print-multiarch)"}
build {make CONFIG_strip=no tcc libtcc1.a}
executable tcc
setup {
    cp -r "$(dirname "$(readlink program)")"/libtcc1.a "$source/include" .
    echo 'void *malloc(unsigned long); int puts(const char *); void *volatile kept;' >load.c
    seq @N@ | sed 's/.*/int f&(int n) { return n % 7 ? n * & : n; }/' >>load.c
    echo 'int main(void) { kept = malloc(f1(7)); kept = 0; return puts("ran") < 0; }' >>load.c
}
arguments {-B. -run load.c}
sizes {small 500 full 400000}
# It opens libc with dlopen.
repeatable 0
