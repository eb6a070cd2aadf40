# SPDX-License-Identifier: GPL-3.0-or-later

# MEMPROF_RUNTIME_OPTIONS(TRIPLE, NATIVE): the options that both configure scripts take.
# Sets TARGET_OS, TARGET_ARCH, arch_flags and targetlibdir. NATIVE is yes or no.
AC_DEFUN([MEMPROF_RUNTIME_OPTIONS], [
AC_ARG_WITH([os], [AS_HELP_STRING([--with-os=linux|none],
  [the runtime's OS port @<:@from the target triple@:>@])])
AC_ARG_WITH([multilib-list], [AS_HELP_STRING([--with-multilib-list=DIR,...],
  [build the bare-metal runtime for these multilibs only @<:@all@:>@])])
AC_ARG_WITH([toolchain-id], [AS_HELP_STRING([--with-toolchain-id=TEXT],
  [the toolchain's name in each capture @<:@gcc VERSION@:>@])])

triple=$1 os=$with_os macros=
. "$runtime_srcdir/configure.tgt"
TARGET_OS=$os
TARGET_ARCH=$arch
AS_CASE([$TARGET_OS,$2],
  [linux,yes], [targetlibdir='${libdir}'],
  [linux,no], [targetlibdir='${libdir}'/$triple],
  [none,*], [targetlibdir='${libdir}'/$triple/none],
  [AC_MSG_ERROR([--with-os takes linux or none, not '$TARGET_OS'])])
AC_SUBST([TARGET_TRIPLE], [$triple])
AC_SUBST([TARGET_OS])
AC_SUBST([TARGET_ARCH])
AC_SUBST([arch_flags])
AC_SUBST([targetlibdir])
])
