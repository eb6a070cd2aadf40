/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "kernels.h"

#include "bump.h"

// NOLINTBEGIN(readability-convert-member-functions-to-static)
// clang-format off
void *pvPortMalloc(size_t size) { return bump(size); }
void *pvPortCalloc(size_t count, size_t size) { return pvPortMalloc(count * size); }
void vPortFree(void *) {}
void vPortHeapResetState() {}
void *pvPortMallocStack(size_t size) { return bump(size); }
void vPortFreeStack(void *) {}

void *cyg_mempool_var_alloc(uintptr_t, int32_t) { return bump(1); }
void *cyg_mempool_var_timed_alloc(uintptr_t, int32_t, uint64_t) { return bump(1); }
void *cyg_mempool_var_try_alloc(uintptr_t, int32_t) { return bump(1); }
void cyg_mempool_var_free(uintptr_t, void *) {}
void cyg_mempool_var_delete(uintptr_t) {}
Cyg_Mempool_Variable::~Cyg_Mempool_Variable() { KEEP(this); }
void *Cyg_Mempool_Variable::alloc(int32_t) { return bump(1); }
void *Cyg_Mempool_Variable::alloc(int32_t, uint64_t) { return bump(1); }
void *Cyg_Mempool_Variable::try_alloc(int32_t) { return bump(1); }
void *Cyg_Mempool_Variable::resize_alloc(void *block, int32_t, int32_t *) { return block; }
int Cyg_Mempool_Variable::free(void *, int32_t) { return 1; }
Cyg_Mempool_Fixed_Implementation::~Cyg_Mempool_Fixed_Implementation() { KEEP(this); }
void *Cyg_Mempool_Fixed_Implementation::try_alloc(int32_t) { return bump(1); }
int Cyg_Mempool_Fixed_Implementation::free(void *, int32_t) { return 1; }

/* Zephyr keeps a word in front of these blocks, so the two layers see different addresses. */
static void *with_header(size_t size)
{
    return static_cast<void **>(k_heap_alloc(nullptr, size + sizeof(void *), {})) + 1;
}
void *k_malloc(size_t size) { return with_header(size); }
void *k_calloc(size_t count, size_t size) { return with_header(count * size); }
void *k_aligned_alloc(size_t, size_t size) { return with_header(size); }
void *k_realloc(void *, size_t size) { return with_header(size); }
void k_free(void *block) { k_heap_free(nullptr, static_cast<void **>(block) - 1); }
void *z_thread_malloc(size_t size) { return with_header(size); }
void *z_thread_aligned_alloc(size_t, size_t size) { return with_header(size); }
void *k_heap_alloc(k_heap *, size_t size, timeout) { return bump(size); }
void *k_heap_calloc(k_heap *, size_t count, size_t size, timeout) { return bump(count * size); }
void *k_heap_aligned_alloc(k_heap *, size_t, size_t size, timeout) { return bump(size); }
void *k_heap_realloc(k_heap *, void *, size_t size, timeout) { return bump(size); }
void k_heap_free(k_heap *, void *) {}
void k_mem_slab_free(k_mem_slab *, void *) {}
// clang-format on
// NOLINTEND(readability-convert-member-functions-to-static)

int k_mem_slab_alloc(k_mem_slab *slab, void **block, timeout)
{
    if (!slab->info.num_blocks)
        return -1;
    *block = bump(slab->info.block_size);
    return 0;
}
