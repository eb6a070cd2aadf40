# SPDX-License-Identifier: GPL-3.0-or-later
command_sources += \
	driver/cc.c \
	driver/compiler.c \
	driver/compiler.h \
	driver/doctor.c \
	driver/installation.c \
	driver/installation.h \
	driver/link.c \
	driver/link.h \
	driver/wrappers.c \
	driver/wrappers.h
