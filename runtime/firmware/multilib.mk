# SPDX-License-Identifier: 0BSD
# Builds the bare-metal runtime once, for the target that CC and CFLAGS choose:
#   make -f multilib.mk runtime=RUNTIME_SOURCE out=DIRECTORY CC=... AR=... CFLAGS=...
# With settings=FILE, all is built again when that file changes.

macros := $(shell $(CC) $(CFLAGS) -dM -E -x c /dev/null | \
	sed -n 's/^.define \([A-Za-z0-9_]*\) \([0-9]*\)$$/\1=\2/p')
from_table = $(shell os=none triple= macros='$(macros)'; . '$(runtime)/configure.tgt'; echo "$$$1")
# For the options that old compilers lack.
if_known = $(shell $(CC) $(CFLAGS) $1 -E -x c /dev/null >/dev/null 2>&1 && echo $1)

arch := $(call from_table,arch)
arch_sources := $(addprefix arch/,$(call from_table,arch_sources))
arch_flags := $(foreach flag,$(call from_table,arch_flags),$(call if_known,$(flag)))

# Even at -Os, these passes spend flash and stack here to save a little time.
smaller := -fno-move-loop-invariants -fno-tree-loop-im -fno-tree-dominator-opts \
	-fno-schedule-insns2 -fno-if-conversion -fno-if-conversion2 \
	-fno-ivopts -fno-forward-propagate

flags := -std=gnu99 $(CFLAGS) -Os -ffreestanding -fno-pic -fno-stack-protector -fno-lto \
	$(smaller) -fno-tree-loop-distribute-patterns -fno-asynchronous-unwind-tables -fno-strict-aliasing \
	-ffunction-sections -fdata-sections $(arch_flags) $(identity) \
	$(addprefix -I$(runtime)/,include abi . firmware arch/$(arch))

found = $(sort $(patsubst $(runtime)/%,%,$(wildcard $(addprefix $(runtime)/,$1))))
objects_of = $(patsubst %,$(out)/objects/%.o,$(basename $1))
# The link chooses the recorder and the default RAM, as it searches the archive in this order, again
# and again. The specs ask for memprof_port_emit, so without a transport the first search takes
# ram-only.o, and that leads to storage.o, as tasks.o does. A later search finds the first two.
first_sources := $(addprefix firmware/,default/streamed.c default/more-arcs.c default/ram-only.c \
	totals.c kernels.c tasks.c storage.c)
objects := $(call objects_of,$(first_sources) \
	$(filter-out $(first_sources),$(call found,firmware/*.c firmware/wrap/*.c $(arch_sources))))
optional_objects := $(call objects_of,$(call found,firmware/concurrency/*.c \
	$(addsuffix optional/*.[cS],$(dir $(arch_sources)))))
semihost_objects := $(call objects_of,$(call found,transport/semihost*.c))
rtt_objects := $(call objects_of,$(call found,transport/rtt*.c))
minimal_objects := $(call objects_of,$(call found,firmware/minimal/*.c))

options := minimal rtt $(if $(call found,arch/$(arch)/semihost.h),semihost)
archives := $(patsubst %,$(out)/libmemprof-%-objects.a,usual optional $(options))
scripts := $(options:%=$(out)/libmemprof-%.a)
all: $(archives) $(scripts) $(out)/libmemprof.a

$(out)/libmemprof-usual-objects.a: $(objects)
$(out)/libmemprof-optional-objects.a: $(optional_objects)
$(out)/libmemprof-semihost-objects.a: $(semihost_objects)
$(out)/libmemprof-rtt-objects.a: $(rtt_objects)
$(out)/libmemprof-minimal-objects.a: $(minimal_objects)
$(archives):
	rm -f $@
	$(AR) crs $@ $^

# The optional objects define some of the usual names again. Searched last, they come in only for
# names of their own.
$(out)/libmemprof.a: $(out)/libmemprof-usual-objects.a
	echo 'GROUP(-lmemprof-usual-objects -lmemprof-optional-objects)' >$@

# Nothing needs an option's objects, so its library is a linker script that asks for them.
$(scripts): $(out)/libmemprof-%.a: $(out)/libmemprof-%-objects.a
	echo 'EXTERN(memprof_$*) INPUT(-lmemprof-$*-objects)' >$@

# Flash is all that counts here.
$(minimal_objects): flags += -fno-thread-jumps

define compile
mkdir -p $(@D)
$(CC) $(flags) -MMD -MP -c $< -o $@
endef
$(out)/objects/%.o: $(runtime)/%.c $(firstword $(MAKEFILE_LIST)) $(settings)
	$(compile)
$(out)/objects/%.o: $(runtime)/%.S $(firstword $(MAKEFILE_LIST)) $(settings)
	$(compile)

-include $(patsubst %.o,%.d,$(objects) $(optional_objects) $(semihost_objects) $(rtt_objects) $(minimal_objects))
