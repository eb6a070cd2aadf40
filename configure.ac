# SPDX-License-Identifier: GPL-3.0-or-later
AC_PREREQ([2.69])
AC_INIT([memprof], m4_esyscmd_s([cat runtime/VERSION]))
AC_CONFIG_SRCDIR([plugin/dispatcher.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_LN_S
PKG_PROG_PKG_CONFIG

MEMPROF_COMPONENT([plugin], [the GCC plugin])
MEMPROF_COMPONENT([runtime], [the library that profiled programs link])
MEMPROF_COMPONENT([tool], [the memprof command])
MEMPROF_WARNINGS

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build the memprof command with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
  [SANITIZE_FLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all'])
AC_SUBST([SANITIZE_FLAGS])

MEMPROF_TARGET_COMPILER
AS_IF([test "$enable_plugin" = yes], [MEMPROF_PLUGIN_HEADERS])
AS_IF([test "$enable_tool" = yes], [MEMPROF_TOOL_LIBRARIES])
# The command's manual pages come from running it.
AC_CHECK_PROG([HELP2MAN], [help2man], [yes], [no])
AM_CONDITIONAL([BUILD_COMMAND_PAGES], [test "$enable_tool,$HELP2MAN,$cross_compiling" = yes,yes,no])
AM_CONDITIONAL([BUILD_LINUX_RUNTIME], [test "$enable_runtime,$TARGET_OS" = yes,linux])
MEMPROF_DEFINE_DIRECTORY([bindir])
MEMPROF_DEFINE_DIRECTORY([libdir])
MEMPROF_DEFINE_DIRECTORY([datadir])
MEMPROF_RECORD_SETTINGS([$GCC_PLUGIN_INCLUDE $TARGET_GCC_VERSION $libdir $datadir $datarootdir])
MEMPROF_CONFIGURE_RUNTIME

AC_CONFIG_FILES([Makefile doc/Makefile glue/Makefile plugin/Makefile testsuite/Makefile
  tools/Makefile])
AC_OUTPUT

AC_MSG_NOTICE([memprof for $CC_FOR_TARGET ($TARGET_TRIPLE $TARGET_GCC_VERSION)])
AC_MSG_NOTICE([plugin: $enable_plugin, runtime: $enable_runtime, tool: $enable_tool])
