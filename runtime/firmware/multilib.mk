# SPDX-License-Identifier: 0BSD
# Builds the bare-metal runtime once, for the target that CC and CFLAGS choose:
#   make -f multilib.mk runtime=RUNTIME_SOURCE out=DIRECTORY CC=... AR=... CFLAGS=...
# With settings=FILE, all is built again when that file changes.

macros := $(shell $(CC) $(CFLAGS) -dM -E -x c /dev/null | sed 's/^[^ ]* //; s/ /=/')
defined = $(filter $(addsuffix =%,$1),$(macros))
# For the options that old compilers lack.
if_known = $(shell $(CC) $(CFLAGS) $1 -E -x c /dev/null >/dev/null 2>&1 && echo $1)

ifneq ($(call defined,__ARM_ARCH_6M__ __ARM_ARCH_7M__ __ARM_ARCH_7EM__)$(filter __ARM_ARCH_PROFILE=77,$(macros)),)
arch := arm
arch_sources := arch/cortex-m/port.c arch/cortex-m/thumb2.S arch/cortex-m/thumb2-heap.S \
	arch/arm/mcount.S
# The Thumb-2 probes do not save floating-point registers.
arch_flags := $(if $(call defined,__ARM_FP __ARM_FEATURE_MVE),$(call if_known,-mgeneral-regs-only))
else ifneq ($(call defined,__arm__),)
arch := arm
arch_sources := arch/arm/port.S arch/arm/mcount.S
else ifneq ($(call defined,__riscv),)
arch := riscv
arch_sources := arch/riscv/port.c
arch_flags := -mcmodel=medany
else ifneq ($(call defined,__PPC__),)
arch := powerpc
arch_sources := arch/powerpc/port.c arch/powerpc/mcount.S
# Floating point may be off, and the small-data registers may be unset.
arch_flags := -msoft-float -msdata=none
endif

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
objects := $(call objects_of,$(call found,firmware/*.c firmware/wrap/*.c) $(arch_sources))
semihost_objects := $(call objects_of,$(call found,transport/semihost*.c))
minimal_objects := $(call objects_of,$(call found,firmware/minimal/*.c))

options := minimal $(if $(call found,arch/$(arch)/semihost.h),semihost)
archives := $(out)/libmemprof.a $(options:%=$(out)/libmemprof-%-objects.a)
scripts := $(options:%=$(out)/libmemprof-%.a)
all: $(archives) $(scripts)

$(out)/libmemprof.a: $(objects)
$(out)/libmemprof-semihost-objects.a: $(semihost_objects)
$(out)/libmemprof-minimal-objects.a: $(minimal_objects)
$(archives):
	rm -f $@
	$(AR) crs $@ $^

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

-include $(patsubst %.o,%.d,$(objects) $(semihost_objects) $(minimal_objects))
