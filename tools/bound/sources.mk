# SPDX-License-Identifier: GPL-3.0-or-later
command_sources += bound/command.c
analysis_sources += \
	bound/decode/aarch64.c \
	bound/decode/arm.c \
	bound/decode/decoder.c \
	bound/decode/decoder.h \
	bound/decode/instruction.h \
	bound/decode/mips.c \
	bound/decode/powerpc.c \
	bound/decode/riscv.c \
	bound/decode/x86.c \
	bound/decode/xtensa.c \
	bound/depth.c \
	bound/entries.c \
	bound/facts.c \
	bound/facts.h \
	bound/frame.c \
	bound/image.c \
	bound/image.h \
	bound/library-rules.c \
	bound/loader.c \
	bound/measured.c \
	bound/pointers/layouts.c \
	bound/pointers/layouts.h \
	bound/pointers/resolver.h \
	bound/pointers/retyping.c \
	bound/pointers/taken.c \
	bound/pointers/targets.c \
	bound/print.c \
	bound/program.c \
	bound/program.h \
	bound/reasons.c \
	bound/report.h \
	bound/rules.c \
	bound/rules.h \
	bound/transfers.c \
	bound/values.c \
	bound/values.h \
	bound/vectors.c \
	bound/walk.c \
	bound/walk.h
