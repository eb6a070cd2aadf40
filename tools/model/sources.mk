# SPDX-License-Identifier: GPL-3.0-or-later
analysis_sources += \
	model/block-map.c \
	model/block-map.h \
	model/builder.c \
	model/builder.h \
	model/calls.c \
	model/coverage.c \
	model/coverage.h \
	model/diff.c \
	model/diff.h \
	model/events.h \
	model/filter.c \
	model/functions.c \
	model/header.c \
	model/load.c \
	model/load.h \
	model/modules.c \
	model/numbering.c \
	model/numbering.h \
	model/pack.c \
	model/pack.h \
	model/profile.c \
	model/profile.h \
	model/reading.h \
	model/recount.c \
	model/replay.c \
	model/samples.c \
	model/spans.h \
	model/steps.c \
	model/suppressions.c \
	model/table-limits.c \
	model/threads.c \
	model/timing.c \
	model/totals.c \
	model/trace-blocks.c \
	model/trace-blocks.h \
	model/trace.c
