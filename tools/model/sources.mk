# SPDX-License-Identifier: GPL-3.0-or-later
analysis_sources += \
	model/block-map.c \
	model/block-map.h \
	model/curve.c \
	model/curve.h \
	model/diff.c \
	model/diff.h \
	model/events.h \
	model/groups.c \
	model/groups.h \
	model/inlining.c \
	model/inlining.h \
	model/matching.c \
	model/matching.h \
	model/metrics.c \
	model/metrics.h \
	model/numbering.c \
	model/numbering.h \
	model/profile.c \
	model/profile.h \
	model/resident.c \
	model/resident.h \
	model/spans.h \
	model/timing.c \
	model/trend.c \
	model/trend.h \
	model/user-code.c \
	model/user-code.h
