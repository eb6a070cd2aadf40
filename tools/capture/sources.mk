# SPDX-License-Identifier: GPL-3.0-or-later
analysis_sources += \
	capture/bytes.h \
	capture/chunks.c \
	capture/chunks.h \
	capture/limits.h \
	capture/processes.c \
	capture/processes.h \
	capture/records.c \
	capture/records.h \
	capture/run.c \
	capture/run.h \
	capture/source.c \
	capture/source.h
