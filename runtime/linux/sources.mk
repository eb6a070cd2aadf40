# SPDX-License-Identifier: 0BSD
linux_sources = \
	linux/intercept/address_space.c \
	linux/intercept/any_allocator.c \
	linux/record/allocator_probes.c \
	linux/record/api.c \
	linux/record/arcs.c \
	linux/record/blocks.c \
	linux/capture/file.c \
	linux/capture/file_name.c \
	linux/intercept/ucontext.c \
	linux/thread/counters.c \
	linux/thread/overflow.c \
	linux/intercept/cxx.c \
	linux/record/events.c \
	linux/thread/fibers.c \
	linux/intercept/forks.c \
	linux/intercept/handlers.c \
	linux/sys/calls.c \
	linux/sys/filter.c \
	linux/sys/gate.c \
	linux/sys/hash.c \
	linux/sys/inherited_filter.c \
	linux/sys/jump_buffer.c \
	linux/record/heap.c \
	linux/record/libcalls.c \
	linux/record/hooked.c \
	linux/record/jumps.c \
	linux/leak/leaks.c \
	linux/sys/lock.c \
	linux/intercept/malloc.c \
	linux/sys/mappings.c \
	linux/record/modules.c \
	linux/capture/names.c \
	linux/record/paths.c \
	linux/record/pools.c \
	linux/record/probes.c \
	linux/process/fork.c \
	linux/process/process.c \
	linux/record/inheritance.c \
	linux/intercept/exec.c \
	linux/leak/allocator_memory.c \
	linux/leak/exit_frames.c \
	linux/leak/mark.c \
	linux/leak/other_threads.c \
	linux/leak/pages.c \
	linux/leak/roots.c \
	linux/leak/stacks.c \
	linux/intercept/exit.c \
	linux/intercept/mappings.c \
	linux/sys/ranges.c \
	linux/thread/stack_records.c \
	linux/record/quotas.c \
	linux/sample/clock.c \
	linux/sample/samples.c \
	linux/sample/sampling.c \
	linux/sample/signals.c \
	linux/sample/timers.c \
	linux/sample/weights.c \
	linux/thread/stack.c \
	linux/capture/storage.c \
	linux/thread/context.c \
	linux/sys/system.c \
	linux/thread/tasks.c \
	linux/intercept/system_calls.c \
	linux/intercept/threads.c \
	linux/thread/thread_state.c \
	linux/record/timeline.c \
	linux/record/trace.c \
	linux/record/trace_blocks.c \
	linux/intercept/unwinding.c \
	linux/sample/sampler_thread.c

linux_shared_sources = \
	linux/intercept/bind_dynamic.c \
	linux/intercept/bindings.c \
	linux/intercept/loaded_object.c \
	linux/intercept/new_objects.c \
	linux/intercept/thunks.c
# The leak check has its own unwinder, so that C programs need not load libgcc_s.
linux_shared_ldflags = -static-libgcc
linux_static_sources = linux/intercept/bind_static.c
