# SPDX-License-Identifier: GPL-3.0-or-later
# An assembler of several passes, whose preprocessor keeps its tokens in blocks of its own.
configure ./configure
build {make nasm}
executable nasm
setup {
    cat >input.asm <<END
        %assign i 0
        %rep @N@
        label%[i]: add eax, i
            jnz label%[i]
        %assign i i + 1
        %endrep
END
}
# For ELF it would keep the name of the working directory, which differs among the runs.
arguments {-f bin -o output input.asm}
products output
sizes {small 500 full 100000}
set_aside 1
