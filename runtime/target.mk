# SPDX-License-Identifier: 0BSD
# What the Linux and the bare-metal makefiles both learn of the target that CC and CFLAGS choose.
# They set os first. With settings=FILE, all is built again when that file changes.

macros := $(shell $(CC) $(CFLAGS) -dM -E -x c /dev/null | \
	sed -n 's/^.define \([A-Za-z0-9_]*\) \([0-9]*\)$$/\1=\2/p')
from_table = $(shell os=$(os) triple= macros='$(macros)'; . '$(runtime)/configure.tgt'; echo "$$$1")
# For the options that old compilers lack.
if_known = $(shell $(CC) $(CFLAGS) $1 -E -x c /dev/null >/dev/null 2>&1 && echo $1)
found = $(sort $(patsubst $(runtime)/%,%,$(wildcard $(addprefix $(runtime)/,$1))))

arch := $(call from_table,arch)
arch_sources := $(addprefix arch/,$(call from_table,arch_sources))
arch_flags := $(foreach flag,$(call from_table,arch_flags),$(call if_known,$(flag)))

identity := -DMEMPROF_TARGET='"$(RUNTIME_TRIPLE)"' -DMEMPROF_TOOLCHAIN='"$(TOOLCHAIN_ID)"'

# CC may be g++, which would take a .c file for C++.
as_input = $(if $(filter %.c,$1),-x c) $1
