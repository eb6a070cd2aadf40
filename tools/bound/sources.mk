# SPDX-License-Identifier: GPL-3.0-or-later
command_sources += \
	bound/command.c \
	bound/decode/aarch64.c \
	bound/decode/arm.c \
	bound/decode/decoder.c \
	bound/decode/decoder.h \
	bound/decode/instruction.h \
	bound/decode/powerpc.c \
	bound/decode/riscv.c \
	bound/decode/x86-64.c \
	bound/depth.c \
	bound/entries.c \
	bound/facts.c \
	bound/facts.h \
	bound/frame.c \
	bound/image.c \
	bound/image.h \
	bound/library-rules.c \
	bound/measured.c \
	bound/pointers.c \
	bound/print.c \
	bound/program.c \
	bound/program.h \
	bound/reasons.c \
	bound/report.h \
	bound/resolver.h \
	bound/rules.c \
	bound/rules.h \
	bound/taken.c \
	bound/transfers.c \
	bound/values.c \
	bound/values.h \
	bound/vectors.c \
	bound/walk.c \
	bound/walk.h
