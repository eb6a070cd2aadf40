# SPDX-License-Identifier: GPL-3.0-or-later
analysis_sources += \
	load/frames/unwound.c \
	load/frames/unwound.h
