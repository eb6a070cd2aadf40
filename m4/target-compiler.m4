# SPDX-License-Identifier: GPL-3.0-or-later

# Finds the GCC that the plugin and the runtime are for.
AC_DEFUN([MEMPROF_TARGET_COMPILER], [
AC_ARG_VAR([CC_FOR_TARGET], [the GCC to build the plugin and runtime for @<:@TARGET-gcc, or gcc@:>@])
AC_ARG_VAR([CFLAGS_FOR_TARGET], [compiler flags for the runtime @<:@CFLAGS if native, or -g -O2@:>@])
AC_ARG_VAR([CPPFLAGS_FOR_TARGET], [preprocessor flags for the runtime @<:@CPPFLAGS if native@:>@])
AC_ARG_VAR([LDFLAGS_FOR_TARGET], [linker flags for the runtime @<:@LDFLAGS if native@:>@])
AC_ARG_VAR([AR_FOR_TARGET], [the archiver for the runtime])

# --target names the compiler; the programs that we install keep their names.
AS_IF([test "$program_prefix" = "$target_alias-"], [program_transform_name=s,x,x,])

HOST_TRIPLE=$($CC -dumpmachine)
AS_IF([test -n "$CC_FOR_TARGET"], [],
  [test -n "$target_alias"], [CC_FOR_TARGET=$target_alias-gcc],
  [LC_ALL=C $CC -v 2>&1 | grep '^gcc version' >/dev/null], [CC_FOR_TARGET=$CC],
  [CC_FOR_TARGET=gcc])
AC_MSG_CHECKING([for the target's GCC])
AS_IF([LC_ALL=C $CC_FOR_TARGET -v 2>&1 | grep '^gcc version' >/dev/null], [],
  [AC_MSG_ERROR([cannot run '$CC_FOR_TARGET', or it is not GCC.
Install it, or name the compiler with CC_FOR_TARGET=/path/to/gcc.])])
TARGET_TRIPLE=$($CC_FOR_TARGET -dumpmachine)
TARGET_GCC_VERSION=$($CC_FOR_TARGET -dumpfullversion -dumpversion)
AC_MSG_RESULT([$CC_FOR_TARGET, $TARGET_TRIPLE $TARGET_GCC_VERSION])
AC_SUBST([TARGET_TRIPLE])
AC_SUBST([TARGET_GCC_VERSION])
AC_SUBST([HOST_TRIPLE])
AC_DEFINE_UNQUOTED([MEMPROF_HOST_TRIPLE], ["$HOST_TRIPLE"], [The target of the runtime in LIBDIR.])

AS_IF([test "$TARGET_TRIPLE" = "$HOST_TRIPLE"], [native=yes], [native=no])
runtime_srcdir=$srcdir/runtime
MEMPROF_RUNTIME_OPTIONS([$CC_FOR_TARGET], [$native])
AS_IF([test "$native,$TARGET_OS" = yes,linux], [
  : "${CFLAGS_FOR_TARGET=$CFLAGS}" "${CPPFLAGS_FOR_TARGET=$CPPFLAGS}" "${LDFLAGS_FOR_TARGET=$LDFLAGS}"
])
: "${CFLAGS_FOR_TARGET=-g -O2}"
: "${AR_FOR_TARGET:=$($CC_FOR_TARGET -print-prog-name=ar)}"
])

# Sets GCC_PLUGIN_INCLUDE, once the host's C++ compiler has read the headers there.
AC_DEFUN([MEMPROF_PLUGIN_HEADERS], [
gcc_major=${TARGET_GCC_VERSION%%.*}
AS_IF([test "$gcc_major" -lt 9], [AC_MSG_ERROR([the plugin needs GCC 9 or later.
With --disable-plugin, GCC $TARGET_GCC_VERSION can feed the runtime through -finstrument-functions.])])
plugin_package=gcc-$gcc_major-plugin-dev
AS_IF([test "$native" = no], [plugin_package=$plugin_package-$TARGET_TRIPLE])

AC_MSG_CHECKING([for GCC's plugin headers])
GCC_PLUGIN_INCLUDE=$($CC_FOR_TARGET -print-file-name=plugin)/include
AS_IF([test -f "$GCC_PLUGIN_INCLUDE/gcc-plugin.h"], [AC_MSG_RESULT([$GCC_PLUGIN_INCLUDE])],
  [MEMPROF_MISSING([the plugin headers of $CC_FOR_TARGET], [$plugin_package],
                   [gcc-plugin-devel], [plugin])])
AC_SUBST([GCC_PLUGIN_INCLUDE])

AC_LANG_PUSH([C++])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [],
  [MEMPROF_MISSING([a C++ compiler], [g++], [gcc-c++], [plugin])])
AC_LANG_POP([C++])
AC_CHECK_HEADER([gmp.h], [], [MEMPROF_MISSING([GMP], [libgmp-dev], [gmp-devel], [plugin])], [ ])
AC_CHECK_HEADER([mpfr.h], [], [MEMPROF_MISSING([MPFR], [libmpfr-dev], [mpfr-devel], [plugin])], [ ])
AC_CHECK_HEADER([mpc.h], [], [MEMPROF_MISSING([MPC], [libmpc-dev], [libmpc-devel], [plugin])], [ ])
])

# Runs runtime/configure with the target's tools. AC_CONFIG_SUBDIRS would hand it the host's.
AC_DEFUN([MEMPROF_CONFIGURE_RUNTIME], [
dnl Never run, but autoreconf learns of the directory from it.
AS_IF([false], [AC_CONFIG_SUBDIRS([runtime])])
AC_CONFIG_COMMANDS_POST([
AS_IF([test "$enable_runtime" = yes], [
  AC_MSG_NOTICE([configuring the runtime for $TARGET_TRIPLE])
  AS_MKDIR_P([runtime])
  AS_CASE([$srcdir], [.], [runtime_configure=./configure],
    [/*], [runtime_configure=$srcdir/runtime/configure],
    [runtime_configure=../$srcdir/runtime/configure])
  (cd runtime && $SHELL "$runtime_configure" ${silent:+--silent} --host="$TARGET_TRIPLE" \
    --prefix="$prefix" --exec-prefix="$exec_prefix" --libdir="$libdir" \
    --includedir="$includedir" --datarootdir="$datarootdir" --datadir="$datadir" \
    --with-runtime-dir="$targetlibdir" --with-os="$TARGET_OS" \
    --with-multilib-list="$with_multilib_list" --with-toolchain-id="$with_toolchain_id" \
    --enable-werror="${enable_werror:-no}" --enable-silent-rules="${enable_silent_rules:-yes}" \
    CC="$CC_FOR_TARGET" CFLAGS="$CFLAGS_FOR_TARGET" CPPFLAGS="$CPPFLAGS_FOR_TARGET" \
    LDFLAGS="$LDFLAGS_FOR_TARGET" LIBS= AR="$AR_FOR_TARGET") ||
    AC_MSG_ERROR([cannot configure the runtime; see runtime/config.log])
])])
])
