# SPDX-License-Identifier: 0BSD
# Builds the Linux runtime in the current directory, both for configure and for memprof cc:
#   make -f libraries.mk runtime=RUNTIME_SOURCE CC=... AR=... NM=... CFLAGS=... shared static
os := linux
include $(runtime)/target.mk

# Every C file of the layers is in both libraries, but for these.
shared_only := $(addprefix linux/bind/,bind_dynamic.c bindings.c direct_calls.c new_objects.c \
	thread_storage.c thunks.c) linux/record/loaded_object.c
static_only := linux/bind/bind_static.c
sources := $(filter-out linux/link/%,$(call found,linux/*/*.c)) $(call found,$(arch_sources))

shared_files := libmemprof.so.1 memprof-program.o memprof-hooks.o
static_files := libmemprof.a memprof.specs memprof-hooks.o
shared: $(shared_files) libmemprof.so
static: $(static_files)
.PHONY: shared static

objects_of = $(patsubst %,objects/$1/%.o,$(basename $(filter-out $2,$(sources))))
shared_objects := $(call objects_of,shared,$(static_only))
static_objects := $(call objects_of,static,$(shared_only))

# musl-gcc is this machine's compiler with other headers, and those lack the kernel's.
kernel_headers := $(shell $(CC) $(CPPFLAGS) $(CFLAGS) -E -include linux/futex.h -xc /dev/null \
	>/dev/null 2>&1 || echo -idirafter /usr/include -idirafter /usr/include/$$($(CC) -print-multiarch))

# The architecture's flags come last, as one such as -mavx would undo them.
linux_flags = -D_GNU_SOURCE $(identity) -I$(runtime)/include -I$(runtime)/abi -iquote $(runtime) \
	-iquote $(runtime)/linux -iquote $(runtime)/arch/$(arch) $(CPPFLAGS) $(kernel_headers) \
	-std=gnu11 -fPIC -fvisibility=hidden -ftls-model=initial-exec -fexceptions \
	-fasynchronous-unwind-tables -fno-stack-protector $(WARN_CFLAGS) $(CFLAGS) $(arch_flags)
shared_flags = -DMEMPROF_SHARED
static_flags = -fno-data-sections -fno-lto -include $(runtime)/linux/link/file_symbol.h
recipes := $(addprefix $(runtime)/,linux/libraries.mk configure.tgt) $(settings)

define object_rule
objects/$1/%.o: $(runtime)/%.$2 $(recipes)
	@mkdir -p $$(@D)
	$$(AM_V_CC)$$(CC) $$(linux_flags) $$($1_flags) -MMD -MP -c $$(call as_input,$$<) -o $$@
endef
$(foreach kind,shared static,$(foreach suffix,c S,$(eval $(call object_rule,$(kind),$(suffix)))))

# -ldl, -lpthread and -lrt are parts of libc itself since glibc 2.34. With libgcc inside, C programs
# need not load libgcc_s.
libmemprof.so.1: $(shared_objects) $(runtime)/linux/link/exports.map
	$(AM_V_CCLD)$(CC) $(CFLAGS) $(arch_flags) -shared -Wl,-soname,$@ -Wl,--as-needed \
		-Wl,-z,now,-z,initfirst,-z,nodelete -Wl,--version-script=$(runtime)/linux/link/exports.map \
		-static-libgcc $(LDFLAGS) -o $@ $(shared_objects) -ldl -lpthread -lrt
libmemprof.so: libmemprof.so.1
	@ln -sf $< $@

# Its variables get sections of their own, which the search for leaks leaves out.
libmemprof.a: $(static_objects)
	@rm -f $@
	$(AM_V_GEN)$(AR) crs $@ $(static_objects)
	@$$($(CC) -print-prog-name=objcopy) --rename-section .bss=memprof_bss \
		$(foreach name,.data .data.rel .data.rel.local,--rename-section $(name)=memprof_data) $@

memprof.specs: $(runtime)/linux/link/specs.awk libmemprof.a
	$(AM_V_GEN)symbols=$$($(NM) -Pg libmemprof.a) && \
		echo "$$symbols" | awk -f $< >$@.new && mv $@.new $@

# These join the user's link, so they hold neither debug information nor LTO code.
memprof-program.o: $(runtime)/linux/link/in_program.c $(recipes)
memprof-hooks.o: $(runtime)/linux/link/entry_hooks.c $(recipes)
memprof-program.o memprof-hooks.o:
	@mkdir -p objects
	$(AM_V_CC)$(CC) $(linux_flags) -g0 -fno-lto -MMD -MP -MF objects/$(@:.o=.d) \
		-c $(call as_input,$(firstword $(filter %.c,$^))) -o $@

-include $(wildcard objects/*.d $(patsubst %.o,%.d,$(shared_objects) $(static_objects)))
