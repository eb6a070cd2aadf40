# SPDX-License-Identifier: GPL-3.0-or-later
analysis_sources += \
	views/calls.c \
	views/catalogue.c \
	views/catalogue.h \
	views/changes.c \
	views/changes.h \
	views/charts.c \
	views/fragmentation.c \
	views/frames.c \
	views/gates.c \
	views/gates.h \
	views/groups.c \
	views/info.c \
	views/json.c \
	views/json.h \
	views/lifetimes.c \
	views/memory/growth.c \
	views/memory/resident.c \
	views/operations.c \
	views/paths.c \
	views/reallocs.c \
	views/sites.c \
	views/stack.c \
	views/summary.c \
	views/terminal.c \
	views/terminal.h \
	views/time.c \
	views/trace.c \
	views/trees.c \
	views/view.c \
	views/view.h
