# SPDX-License-Identifier: 0BSD
# Builds the bare-metal runtime for one target, both for configure and for memprof cc:
#   make -f multilib.mk runtime=RUNTIME_SOURCE out=DIRECTORY CC=... AR=... CFLAGS=...
os := none
include $(runtime)/target.mk

# Even at -Os, these passes spend flash and stack here to save a little time.
smaller := -fno-move-loop-invariants -fno-tree-loop-im -fno-tree-dominator-opts \
	-fno-schedule-insns2 -fno-if-conversion -fno-if-conversion2 \
	-fno-ivopts -fno-forward-propagate

flags := -std=gnu99 $(CFLAGS) -Os -ffreestanding -fno-pic -fno-stack-protector -fno-lto \
	$(smaller) -fno-tree-loop-distribute-patterns -fno-asynchronous-unwind-tables -fno-strict-aliasing \
	-ffunction-sections -fdata-sections $(arch_flags) $(identity) \
	$(addprefix -I$(runtime)/,include abi . firmware arch/$(arch))

objects_of = $(patsubst %,$(out)/objects/%.o,$(basename $1))
# The link chooses the recorder and the default RAM, as it searches the archive in this order, again
# and again. The specs ask for memprof_port_emit, so without a transport the first search takes
# ram-only.o. Unless there is a kernel, that leads by no-kernel.o to storage.o. Or else totals.o,
# several-cores.o or nuttx.o leads to large-ram.o, or tasks.o to task-ram.o. A later search finds
# streamed.o and storage.o.
first_sources := $(addprefix firmware/,default/streamed.c kernels.c default/ram-only.c \
	default/no-kernel.c storage.c totals.c default/several-cores.c default/nuttx.c \
	default/large-ram.c tasks.c default/task-ram.c)
objects := $(call objects_of,$(first_sources) \
	$(filter-out $(first_sources),$(call found,firmware/*.c firmware/extras/*.c firmware/wrap/*.c \
	$(arch_sources))))
optional_objects := $(call objects_of,$(call found,firmware/concurrency/*.c firmware/optional/*.c \
	$(addsuffix optional/*.[cS],$(dir $(arch_sources)))))
semihost_objects := $(call objects_of,$(call found,transport/semihost*.c))
rtt_objects := $(call objects_of,$(call found,transport/rtt*.c))
# Only memprof cc links these, after all that is the firmware's own. It asks for memprof_port_clock
# too. Then it names libmemprof-clock.a, which leads to with-clock.o unless no-clock.o has come in.
absence_objects := $(call objects_of,firmware/default/no-sender.c firmware/default/no-clock.c)
minimal_objects := $(call objects_of,$(call found,firmware/minimal/*.c))

options := minimal rtt $(if $(call found,arch/$(arch)/semihost.h),semihost)
archives := $(patsubst %,$(out)/libmemprof-%-objects.a,usual optional absence $(options))
scripts := $(options:%=$(out)/libmemprof-%.a)
all: $(archives) $(scripts) $(out)/libmemprof.a $(out)/libmemprof-clock.a

$(out)/libmemprof-usual-objects.a: $(objects)
$(out)/libmemprof-optional-objects.a: $(optional_objects)
$(out)/libmemprof-absence-objects.a: $(absence_objects)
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

# An assignment by the linker may come too late to keep no-clock.o out.
$(out)/libmemprof-clock.a: $(out)/libmemprof-optional-objects.a
	printf '%s\n' 'EXTERN(memprof_clock_or_none)' \
		'ASSERT(DEFINED(memprof_no_clock) == (memprof_clock_or_none == memprof_port_clock),' \
		'"memprof_port_clock must be defined in an object file, not by the linker")' >$@

# Nothing needs an option's objects, so its library is a linker script that asks for them.
$(scripts): $(out)/libmemprof-%.a: $(out)/libmemprof-%-objects.a
	echo 'EXTERN(memprof_$*) INPUT(-lmemprof-$*-objects)' >$@

# Each file of wrap/ is named after its symbol. libgcc is searched in one group with the C
# library, whatever other specs are given. One such file serves every multilib.
wraps = $(addprefix --wrap=,$(basename $(notdir $(call found,firmware/wrap/*.c))))
memprof.specs: $(runtime)/firmware/wrap $(firstword $(MAKEFILE_LIST)) $(settings)
	printf '%s\n' '*link:' '+ %{!r:-u memprof_port_emit $(wraps) $(search_option)}' '' \
		'%rename libgcc memprof_libgcc' '' '*libgcc:' '-lmemprof %(memprof_libgcc)' '' >$@

# Flash is all that counts here.
$(minimal_objects) $(call objects_of,firmware/slabs.c): flags += -fno-thread-jumps

define compile
mkdir -p $(@D)
$(CC) $(flags) -MMD -MP -c $(call as_input,$<) -o $@
endef
$(out)/objects/%.o: $(runtime)/%.c $(firstword $(MAKEFILE_LIST)) $(settings)
	$(compile)
$(out)/objects/%.o: $(runtime)/%.S $(firstword $(MAKEFILE_LIST)) $(settings)
	$(compile)

-include $(patsubst %.o,%.d,$(objects) $(optional_objects) $(absence_objects) $(semihost_objects) \
	$(rtt_objects) $(minimal_objects))
