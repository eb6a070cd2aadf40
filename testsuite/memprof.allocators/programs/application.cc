/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Uses each shipped rule. The blocks of 100 bytes are freed, and the others stay. */
#include "kernels.h"

#include "check.h"

static void use_freertos()
{
    pvPortMalloc(100);
    vPortHeapResetState();
    vPortFree(pvPortMalloc(100));
    pvPortMalloc(1);
    pvPortCalloc(2, 3);
    vPortFreeStack(pvPortMallocStack(100));
    pvPortMallocStack(4);
}

static void use_ecos()
{
    cyg_mempool_var_alloc(1, 1);
    cyg_mempool_var_timed_alloc(1, 2, 9);
    cyg_mempool_var_try_alloc(1, 3);
    cyg_mempool_var_free(1, cyg_mempool_var_alloc(1, 100));
    cyg_mempool_var_alloc(2, 100);
    cyg_mempool_var_delete(2);

    Cyg_Mempool_Variable &variable = *new Cyg_Mempool_Variable;
    variable.alloc(4);
    variable.alloc(5, 9);
    variable.try_alloc(6);
    variable.resize_alloc(variable.alloc(100), 7, nullptr);
    variable.free(variable.alloc(100), 0);
    Cyg_Mempool_Variable().alloc(100);

    Cyg_Mempool_Fixed_Implementation &fixed = *new Cyg_Mempool_Fixed_Implementation{9, 8};
    fixed.try_alloc(0);
    fixed.free(fixed.try_alloc(0), 0);
    Cyg_Mempool_Fixed_Implementation{9, 100}.try_alloc(0);
}

static void use_zephyr()
{
    k_malloc(1);
    k_calloc(2, 3);
    k_aligned_alloc(16, 2);
    k_realloc(k_malloc(100), 3);
    z_thread_malloc(4);
    z_thread_aligned_alloc(16, 5);
    k_free(z_thread_malloc(100));
    k_heap_alloc(nullptr, 7, {});
    k_heap_calloc(nullptr, 2, 4, {});
    k_heap_aligned_alloc(nullptr, 16, 9, {});
    k_heap_realloc(nullptr, k_heap_alloc(nullptr, 100, {}), 10, {});
    k_heap_free(nullptr, k_heap_alloc(nullptr, 100, {}));

    k_mem_slab slab = {nullptr, {2, 7}};
    k_mem_slab empty = {nullptr, {0, 100}};
    void *block = nullptr;
    CHECK(k_mem_slab_alloc(&slab, &block, {}) == 0);
    k_mem_slab_free(&slab, block);
    CHECK(k_mem_slab_alloc(&empty, &block, {}) != 0);
    CHECK(k_mem_slab_alloc(&slab, &block, {}) == 0);
}

int main()
{
    use_freertos();
    use_ecos();
    use_zephyr();
}
