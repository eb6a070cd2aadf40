# SPDX-License-Identifier: GPL-3.0-or-later
analysis_sources += \
	core_port.h \
	load/builder.c \
	load/builder.h \
	load/calls.c \
	load/charge.c \
	load/coverage.c \
	load/coverage.h \
	load/filter.c \
	load/firmware.c \
	load/firmware.h \
	load/frame-keys.c \
	load/functions.c \
	load/header.c \
	load/load.c \
	load/load.h \
	load/modules.c \
	load/pack.c \
	load/pack.h \
	load/reading.h \
	load/recount.c \
	load/replay.c \
	load/resident.c \
	load/samples.c \
	load/site-types.c \
	load/suppressions.c \
	load/table-limits.c \
	load/tail-calls.c \
	load/tail-calls.h \
	load/threads.c \
	load/totals.c \
	load/trace/trace-blocks.c \
	load/trace/trace-blocks.h \
	load/trace/trace.c \
	load/trace/traced-paths.c \
	load/trace/traced-paths.h
