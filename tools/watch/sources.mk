# SPDX-License-Identifier: GPL-3.0-or-later
command_sources += \
	watch/census.c \
	watch/census.h \
	watch/history.c \
	watch/history.h \
	watch/snapshot.c \
	watch/snapshot.h \
	watch/target.c \
	watch/target.h \
	watch/top.c
