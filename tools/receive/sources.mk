# SPDX-License-Identifier: GPL-3.0-or-later
command_sources += \
	receive/gdb-remote.c receive/gdb-remote.h \
	receive/ram-capture.c receive/ram-capture.h \
	receive/receive.c \
	receive/recording.c receive/recording.h \
	receive/serial.c receive/serial.h \
	receive/server.c receive/server.h \
	receive/splitter.c receive/splitter.h
