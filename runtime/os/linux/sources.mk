# SPDX-License-Identifier: 0BSD
linux_sources = \
	os/linux/address_space.c \
	os/linux/allocator_probes.c \
	os/linux/api.c \
	os/linux/arcs.c \
	os/linux/blocks.c \
	os/linux/capture_file.c \
	os/linux/capture_name.c \
	os/linux/context_hooks.c \
	os/linux/counters.c \
	os/linux/crowd.c \
	os/linux/cxx_hooks.c \
	os/linux/events.c \
	os/linux/fibers.c \
	os/linux/forks.c \
	os/linux/handlers.c \
	os/linux/hash.c \
	os/linux/heap.c \
	os/linux/helpers.c \
	os/linux/hooked.c \
	os/linux/jumps.c \
	os/linux/leaks.c \
	os/linux/lock.c \
	os/linux/malloc_hooks.c \
	os/linux/mappings.c \
	os/linux/modules.c \
	os/linux/names.c \
	os/linux/paths.c \
	os/linux/pools.c \
	os/linux/probes.c \
	os/linux/process.c \
	os/linux/process_hooks.c \
	os/linux/reach.c \
	os/linux/rooms.c \
	os/linux/sample_clock.c \
	os/linux/samples.c \
	os/linux/sampling.c \
	os/linux/signals.c \
	os/linux/stack.c \
	os/linux/storage.c \
	os/linux/strand.c \
	os/linux/system.c \
	os/linux/tasks.c \
	os/linux/thread_hooks.c \
	os/linux/thread_state.c \
	os/linux/timeline.c \
	os/linux/trace.c \
	os/linux/trace_blocks.c \
	os/linux/unwinding.c \
	os/linux/watcher.c

linux_shared_sources = os/linux/intercept.c os/linux/loaded_object.c
linux_static_sources = os/linux/static_link.c
x86_64_sources = arch/x86_64/saving.S
generic_sources =
