# SPDX-License-Identifier: GPL-3.0-or-later

# MEMPROF_RECORD_SETTINGS(TEXT): keeps TEXT in the file "settings", which changes only when TEXT
# does. What depends on it is built again when a built tree is configured for another compiler.
AC_DEFUN([MEMPROF_RECORD_SETTINGS], [
settings="$1"
AS_IF([test "$settings" != "$(cat settings 2>/dev/null)"], [AS_ECHO(["$settings"]) >settings])
])
