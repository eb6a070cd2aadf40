/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The allocators of the shipped rules, with the arguments that their projects give them. */
#include <stddef.h>
#include <stdint.h>

extern "C" {
void *pvPortMalloc(size_t size);
void *pvPortCalloc(size_t count, size_t size);
void vPortFree(void *block);
void vPortHeapResetState();
void *pvPortMallocStack(size_t size);
void vPortFreeStack(void *block);

void *cyg_mempool_var_alloc(uintptr_t pool, int32_t size);
void *cyg_mempool_var_timed_alloc(uintptr_t pool, int32_t size, uint64_t deadline);
void *cyg_mempool_var_try_alloc(uintptr_t pool, int32_t size);
void cyg_mempool_var_free(uintptr_t pool, void *block);
void cyg_mempool_var_delete(uintptr_t pool);

struct k_mem_slab {
    void *free_list;
    struct {
        uint32_t num_blocks;
        size_t block_size;
    } info;
};
struct timeout {
    int64_t ticks;
};
void *k_malloc(size_t size);
void *k_calloc(size_t count, size_t size);
void *k_aligned_alloc(size_t alignment, size_t size);
void *k_realloc(void *block, size_t size);
void k_free(void *block);
void *z_thread_malloc(size_t size);
void *z_thread_aligned_alloc(size_t alignment, size_t size);
void *k_heap_alloc(struct k_heap *heap, size_t size, timeout wait);
void *k_heap_calloc(struct k_heap *heap, size_t count, size_t size, timeout wait);
void *k_heap_aligned_alloc(struct k_heap *heap, size_t alignment, size_t size, timeout wait);
void *k_heap_realloc(struct k_heap *heap, void *block, size_t size, timeout wait);
void k_heap_free(struct k_heap *heap, void *block);
int k_mem_slab_alloc(k_mem_slab *slab, void **block, timeout wait);
void k_mem_slab_free(k_mem_slab *slab, void *block);
}

struct Cyg_Mempool_Variable {
    ~Cyg_Mempool_Variable();
    void *alloc(int32_t size);
    void *alloc(int32_t size, uint64_t deadline);
    void *try_alloc(int32_t size);
    void *resize_alloc(void *block, int32_t size, int32_t *old_size);
    int free(void *block, int32_t size);
};

struct Cyg_Mempool_Fixed_Implementation {
    ~Cyg_Mempool_Fixed_Implementation();
    void *try_alloc(int32_t ignored);
    int free(void *block, int32_t ignored);
    int32_t numblocks, blocksize;
};
