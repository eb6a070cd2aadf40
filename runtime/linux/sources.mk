# SPDX-License-Identifier: 0BSD
linux_sources = \
	linux/capture/file.c \
	linux/capture/file_name.c \
	linux/capture/names.c \
	linux/capture/storage.c \
	linux/flow/fibers.c \
	linux/flow/jumps.c \
	linux/flow/tasks.c \
	linux/heap/allocator_probes.c \
	linux/heap/blocks.c \
	linux/heap/events.c \
	linux/heap/heap.c \
	linux/heap/inheritance.c \
	linux/heap/mappings.c \
	linux/heap/pools.c \
	linux/heap/quotas.c \
	linux/heap/static_heap.c \
	linux/heap/timeline.c \
	linux/intercept/address_space.c \
	linux/intercept/any_allocator.c \
	linux/intercept/cxx.c \
	linux/intercept/exec.c \
	linux/intercept/exit.c \
	linux/intercept/forks.c \
	linux/intercept/handlers.c \
	linux/intercept/jumps.c \
	linux/intercept/locked_memory.c \
	linux/intercept/malloc.c \
	linux/intercept/mappings.c \
	linux/bind/start.c \
	linux/intercept/system_calls.c \
	linux/intercept/threads.c \
	linux/intercept/ucontext.c \
	linux/intercept/unwinding.c \
	linux/leak/allocator_memory.c \
	linux/leak/exit_frames.c \
	linux/leak/leaks.c \
	linux/leak/mark.c \
	linux/leak/other_threads.c \
	linux/leak/pages.c \
	linux/leak/roots.c \
	linux/leak/stacks.c \
	linux/libc/glibc.c \
	linux/libc/jump_buffer.c \
	linux/process/api.c \
	linux/process/fatal_signals.c \
	linux/process/fork.c \
	linux/process/process.c \
	linux/record/arcs.c \
	linux/record/hooked.c \
	linux/record/last_paths.c \
	linux/record/libcalls.c \
	linux/record/modules.c \
	linux/record/paths.c \
	linux/record/probes.c \
	linux/sample/clock.c \
	linux/sample/sampler_thread.c \
	linux/sample/samples.c \
	linux/sample/sampling.c \
	linux/sample/signals.c \
	linux/sample/timers.c \
	linux/sample/weights.c \
	linux/sys/calls.c \
	linux/sys/directory.c \
	linux/sys/filter.c \
	linux/sys/gate.c \
	linux/sys/hash.c \
	linux/sys/inherited_filter.c \
	linux/sys/lock.c \
	linux/sys/mappings.c \
	linux/sys/memory_locks.c \
	linux/sys/ranges.c \
	linux/sys/regions.c \
	linux/sys/runtime_stack.c \
	linux/sys/sleepers.c \
	linux/sys/system.c \
	linux/thread/context.c \
	linux/thread/counters.c \
	linux/thread/frames.c \
	linux/thread/overflow.c \
	linux/thread/stack.c \
	linux/thread/stack_records.c \
	linux/thread/thread_state.c \
	linux/trace/trace.c \
	linux/trace/trace_blocks.c

linux_shared_sources = \
	linux/bind/bind_dynamic.c \
	linux/bind/bindings.c \
	linux/bind/direct_calls.c \
	linux/record/loaded_object.c \
	linux/bind/new_objects.c \
	linux/bind/thread_storage.c \
	linux/bind/thunks.c
# The leak check has its own unwinder, so that C programs need not load libgcc_s.
linux_shared_ldflags = -static-libgcc
linux_static_sources = linux/bind/bind_static.c linux/intercept/unwind_tables.c
