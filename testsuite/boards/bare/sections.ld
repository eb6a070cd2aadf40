/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The link gives board_flash, board_ram, board_ram_size and board_stack_size. */
SECTIONS
{
    .text board_flash : {
        KEEP(*(.vectors))
        *(.literal .text .literal.* .text.*)
        *(.rodata .rodata.* .sdata2 .got2)
        . = ALIGN(4);
        __preinit_array_start = .;
        KEEP(*(.preinit_array))
        __preinit_array_end = .;
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array))
        __init_array_end = .;
        __fini_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*))) KEEP(*(.fini_array))
        __fini_array_end = .;
        __gcov_info_start = .;
        KEEP(*(.gcov_info))
        __gcov_info_end = .;
    }
    .note.gnu.build-id : { memprof_build_id = .; KEEP(*(.note.gnu.build-id)) }
    .ARM.extab : { *(.ARM.extab*) *(.eh_frame) }
    .ARM.exidx : { __exidx_start = .; *(.ARM.exidx*) __exidx_end = .; }
    board_data_source = ALIGN(8);
    .data board_ram : AT(board_data_source) {
        board_data = .;
        *(.data .data.* .sdata .sdata.*)
        . = ALIGN(8);
        board_data_end = .;
    }
    .bss (NOLOAD) : { *(.sbss .sbss.* .bss .bss.* COMMON) . = ALIGN(8); board_bss_end = .; }
    end = .;
    board_stack_top = board_ram + board_ram_size;
    board_heap_end = board_stack_top - board_stack_size;
    ASSERT(end <= board_heap_end, "the board is out of RAM")
}
