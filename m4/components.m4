# SPDX-License-Identifier: GPL-3.0-or-later

# MEMPROF_COMPONENT(NAME, DESCRIPTION): --disable-NAME and the conditional BUILD_NAME.
AC_DEFUN([MEMPROF_COMPONENT], [
AC_ARG_ENABLE([$1], [AS_HELP_STRING([--disable-$1], [do not build $2])], [], [enable_$1=yes])
AM_CONDITIONAL(m4_toupper([BUILD_$1]), [test "$enable_$1" = yes])
])

# MEMPROF_MISSING(WHAT, DEBIAN PACKAGE, FEDORA PACKAGE, COMPONENT)
AC_DEFUN([MEMPROF_MISSING], [AC_MSG_ERROR([cannot find $1.
Install $2 (Debian, Ubuntu) or $3 (Fedora), or configure with --disable-$4.])])

# MEMPROF_TOOL_MODULE(PKG-CONFIG MODULE, DEBIAN PACKAGE, FEDORA PACKAGE)
AC_DEFUN([MEMPROF_TOOL_MODULE], [
PKG_CHECK_EXISTS([$1], [tool_modules="$tool_modules $1"],
  [MEMPROF_MISSING([$1], [$2], [$3], [tool])])
])

# Sets TOOL_CFLAGS and TOOL_LIBS.
AC_DEFUN([MEMPROF_TOOL_LIBRARIES], [
AS_IF([test -z "$PKG_CONFIG"], [MEMPROF_MISSING([pkg-config], [pkgconf], [pkgconf], [tool])])
MEMPROF_TOOL_MODULE([gio-unix-2.0 >= 2.70], [libglib2.0-dev], [glib2-devel])
MEMPROF_TOOL_MODULE([libdw], [libdw-dev], [elfutils-devel])
MEMPROF_TOOL_MODULE([libelf], [libelf-dev], [elfutils-libelf-devel])
MEMPROF_TOOL_MODULE([capstone >= 4], [libcapstone-dev], [capstone-devel])
MEMPROF_TOOL_MODULE([libzstd], [libzstd-dev], [libzstd-devel])
MEMPROF_TOOL_MODULE([ncursesw], [libncurses-dev], [ncurses-devel])
MEMPROF_TOOL_MODULE([zlib], [zlib1g-dev], [zlib-devel])
MEMPROF_TOOL_MODULE([libprotobuf-c], [libprotobuf-c-dev], [protobuf-c-devel])
AC_CHECK_PROG([PROTOC_C], [protoc-c], [protoc-c])
AS_IF([test -z "$PROTOC_C"],
  [MEMPROF_MISSING([protoc-c], [protobuf-c-compiler], [protobuf-c-compiler], [tool])])
PKG_CHECK_MODULES([TOOL], [$tool_modules])
AC_CHECK_LIB([iberty], [cplus_demangle], [:],
  [MEMPROF_MISSING([libiberty], [libiberty-dev], [binutils-devel], [tool])])
# Our warnings are not for the libraries' headers.
TOOL_CFLAGS="$(echo " $TOOL_CFLAGS" | sed 's/ -I/ -isystem /g') $SANITIZE_FLAGS"
TOOL_LIBS="$TOOL_LIBS -liberty -lm"
])

# MEMPROF_DEFINE_DIRECTORY(VARIABLE): puts its expanded value in config.h as MEMPROF_VARIABLE.
AC_DEFUN([MEMPROF_DEFINE_DIRECTORY], [
directory=$(
  test "$prefix" = NONE && prefix=$ac_default_prefix
  test "$exec_prefix" = NONE && exec_prefix=$prefix
  eval "directory=\"$$1\""
  eval "echo \"$directory\""
)
AC_DEFINE_UNQUOTED(m4_toupper([MEMPROF_$1]), ["$directory"], [The configured $1.])
])
