# SPDX-License-Identifier: GPL-3.0-or-later
analysis_sources += \
	symbols/binary.c \
	symbols/binary.h \
	symbols/demangle.c \
	symbols/demangle.h \
	symbols/elf-file.c \
	symbols/elf-file.h \
	symbols/lines.c \
	symbols/lines.h \
	symbols/quota.h \
	symbols/search.h \
	symbols/site-table.c \
	symbols/site-table.h \
	symbols/source-symbol.c \
	symbols/source-symbol.h \
	symbols/symbol-table.c \
	symbols/symbol-table.h
