/* SPDX-License-Identifier: 0BSD */
#include "sys/runtime_stack.h"

#include "arch.h"

/* Moving the stack pointer to another stack must touch nothing on the way. */
#pragma GCC optimize("no-stack-clash-protection")

__thread stack_t memprof_hidden_stack;
__thread uintptr_t memprof_stack_left_at, memprof_stack_mapped_at;
static struct memprof_runtime_stack first_stack;
_Atomic(struct memprof_runtime_stack *) memprof_runtime_stacks;

static bool try_to_take(struct memprof_runtime_stack *stack)
{
    return !atomic_load_explicit(&stack->user, memory_order_relaxed) &&
           atomic_compare_exchange_strong(&stack->user, &(const void *){NULL}, stack);
}

static MEMPROF_NOINLINE struct memprof_runtime_stack *take_stack(void)
{
    for (struct memprof_runtime_stack *stack = memprof_runtime_stacks; stack; stack = stack->older)
        if (try_to_take(stack))
            return stack;
    struct memprof_runtime_stack *stack = &first_stack;
    if (memprof_runtime_stacks || !try_to_take(stack)) {
        memprof_stack_mapped_at = (uintptr_t)__builtin_dwarf_cfa();
        stack = memprof_map(sizeof *stack, PROT_READ | PROT_WRITE);
    }
    if (stack) {
        stack->user = stack;
        stack->older = memprof_runtime_stacks;
        while (!atomic_compare_exchange_weak(&memprof_runtime_stacks, &stack->older, stack))
            continue;
    }
    return stack;
}

static MEMPROF_NOINLINE uintptr_t run(memprof_rare_work *work, uintptr_t first, uintptr_t second)
{
    struct memprof_vector_state state;
    memprof_arch_save_vectors(&state);
    uintptr_t result = work(first, second);
    memprof_arch_restore_vectors(&state);
    return result;
}

/* An array of the right length is the one way to set the stack pointer that every target has. */
static MEMPROF_NOINLINE uintptr_t run_on(struct memprof_runtime_stack *stack,
                                         memprof_rare_work *work, uintptr_t first, uintptr_t second)
{
    char *gap = __builtin_alloca((uintptr_t)__builtin_dwarf_cfa() - (uintptr_t)(stack + 1));
    __asm__ volatile("" : : "r"(gap));
    uintptr_t result = run(work, first, second);
    __asm__ volatile("" : : "r"(gap));
    return result;
}

MEMPROF_INLINE bool is_on_hidden_stack(void)
{
    return (uintptr_t)__builtin_dwarf_cfa() - (uintptr_t)memprof_hidden_stack.ss_sp <
           memprof_hidden_stack.ss_size;
}

MEMPROF_INLINE uintptr_t leave(memprof_rare_work *work, uintptr_t first, uintptr_t second)
{
    struct memprof_runtime_stack *stack = is_on_hidden_stack() ? NULL : take_stack();
    if (!stack)
        return run(work, first, second);
    uintptr_t result = run_on(stack, work, first, second);
    memprof_spin_release(&stack->user);
    return result;
}

uintptr_t memprof_leave_program_stack(memprof_rare_work *work, uintptr_t first, uintptr_t second)
{
    uintptr_t earlier = memprof_stack_left_at;
    memprof_stack_left_at = (uintptr_t)__builtin_dwarf_cfa();
    uintptr_t result = leave(work, first, second);
    memprof_stack_left_at = earlier;
    return result;
}

uintptr_t memprof_on_runtime_stack(memprof_rare_work *work, uintptr_t first, uintptr_t second)
{
    if (memprof_holds_lock())
        return run(work, first, second);
    memprof_guard_briefly();
    memprof_stack_left_at = (uintptr_t)__builtin_dwarf_cfa();
    uintptr_t result = leave(work, first, second);
    memprof_unguard();
    return result;
}

uintptr_t memprof_lock_and_run(uintptr_t work, uintptr_t argument)
{
    memprof_lock();
    uintptr_t result = ((memprof_locked_work *)work)(argument);
    memprof_unlock();
    return result;
}
