# SPDX-License-Identifier: GPL-3.0-or-later

# MEMPROF_RUNTIME_OPTIONS(COMPILER, NATIVE): the options that both configure scripts take.
# Sets RUNTIME_TRIPLE, TARGET_OS and targetlibdir. NATIVE is yes or no.
AC_DEFUN([MEMPROF_RUNTIME_OPTIONS], [
AC_ARG_WITH([os], [AS_HELP_STRING([--with-os=linux|none],
  [the runtime's OS port @<:@from the target triple@:>@])])
AC_ARG_WITH([multilib-list], [AS_HELP_STRING([--with-multilib-list=DIR,...],
  [build the bare-metal runtime for these multilibs only @<:@all@:>@])])
AC_ARG_WITH([toolchain-id], [AS_HELP_STRING([--with-toolchain-id=TEXT],
  [the toolchain's name in each capture @<:@gcc VERSION@:>@])])

triple=$($1 -dumpmachine) os=$with_os macros= is_native=$2
dnl musl-gcc gives the triple of the glibc compiler behind it.
AS_CASE([$triple,$($1 '-@%:@@%:@@%:@' /dev/null 2>&1)],
  [*-gnu*,*/ld-musl-*], [triple=$(echo "$triple" | sed s/-gnu/-musl/) is_native=no])
. "$runtime_srcdir/configure.tgt"
TARGET_OS=$os
AS_CASE([$TARGET_OS,$is_native],
  [linux,yes], [targetlibdir='${libdir}'],
  [linux,no], [targetlibdir='${libdir}'/$triple],
  [none,*], [targetlibdir='${libdir}'/$triple/none],
  [AC_MSG_ERROR([--with-os takes linux or none, not '$TARGET_OS'])])
AC_SUBST([RUNTIME_TRIPLE], [$triple])
AC_SUBST([TARGET_OS])
AC_SUBST([targetlibdir])
])
