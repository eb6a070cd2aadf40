# SPDX-License-Identifier: 0BSD
# CC is the target's compiler here. It may be unable to link, so every check only compiles.
AC_PREREQ([2.69])
AC_INIT([memprof-runtime], m4_esyscmd_s([cat VERSION]), [], [memprof])
AC_CONFIG_SRCDIR([include/memprof.h])
AC_CONFIG_AUX_DIR([../build-aux])
AC_CONFIG_MACRO_DIRS([../m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects no-define -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_NO_EXECUTABLES
AC_PROG_CC
AC_CHECK_TOOL([AR], [ar])
AC_SUBST([NM], [${NM:-$($CC -print-prog-name=nm)}])
MEMPROF_WARNINGS

runtime_srcdir=$srcdir
AS_IF([test -z "$host_alias"], [native=yes], [native=no])
MEMPROF_RUNTIME_OPTIONS([$CC], [$native])
AC_ARG_WITH([runtime-dir], [AS_HELP_STRING([--with-runtime-dir=DIR],
  [where the libraries go @<:@LIBDIR, LIBDIR/TRIPLE or LIBDIR/TRIPLE/none>@])],
  [targetlibdir=$withval])
AC_SUBST([MULTILIB_LIST], [$(echo "$with_multilib_list" | tr , ' ')])
dnl It passes through make, two shells and a C string.
AS_CASE([$with_toolchain_id], [*[[\"\'\\\$\#]]*],
  [AC_MSG_ERROR([the toolchain id may have no quote, backslash, dollar or hash sign])])
AC_SUBST([TOOLCHAIN_ID], ["${with_toolchain_id:-gcc $($CC -dumpfullversion -dumpversion)}"])
MEMPROF_RECORD_SETTINGS([$CC $RUNTIME_TRIPLE $TOOLCHAIN_ID $prefix $libdir $targetlibdir])
AM_CONDITIONAL([OS_LINUX], [test "$TARGET_OS" = linux])
AM_CONDITIONAL([OS_NONE], [test "$TARGET_OS" = none])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([runtime for $RUNTIME_TRIPLE: $TARGET_OS, in $targetlibdir])
