/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The vectors of an LX106, which has the call0 convention. */
        .section .vectors, "ax"
        j       _start                  /* reset */
        .org    0x30                    /* every exception and level 1 interrupt */
        j       interrupt

        .text
        .literal_position
        .align  4
        .globl  _start
_start:
        movi    a1, board_stack_top
        movi    a2, board_flash
        wsr     a2, vecbase
        movi    a2, 0                   /* out of exception mode, with no interrupt masked */
        wsr     a2, intenable
        wsr     a2, ps
        rsync
        call0   board_start

        .macro  each_volatile_register instruction
        .irp    register, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
        \instruction a\register, a1, 4 * \register
        .endr
        .endm

        .align  4
interrupt:
        addi    a1, a1, -48
        each_volatile_register s32i
        rsr     a2, sar
        s32i    a2, a1, 4
        call0   board_interrupt
        l32i    a2, a1, 4
        wsr     a2, sar
        each_volatile_register l32i
        addi    a1, a1, 48
        rfe
