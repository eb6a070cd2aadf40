# SPDX-License-Identifier: GPL-3.0-or-later
command_sources += \
	cli/child.c \
	cli/child.h \
	cli/gate.c \
	cli/gcda.c \
	cli/input.c \
	cli/input.h \
	cli/output.c \
	cli/output.h \
	cli/pack.c \
	cli/pack.h \
	cli/progress.c \
	cli/progress.h \
	cli/report.c \
	cli/run.c \
	cli/suggest.c
