# SPDX-License-Identifier: GPL-3.0-or-later
command_sources += \
	driver/cache.c \
	driver/cache.h \
	driver/cc.c \
	driver/compiler.c \
	driver/compiler.h \
	driver/doctor.c \
	driver/installation.c \
	driver/installation.h \
	driver/link.c \
	driver/link.h \
	driver/preload.c \
	driver/preload.h \
	driver/parts.c \
	driver/parts.h \
	driver/requirements.c \
	driver/requirements.h \
	driver/target.c \
	driver/target.h \
	driver/wrappers.c \
	driver/wrappers.h
