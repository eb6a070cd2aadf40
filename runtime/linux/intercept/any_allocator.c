/* SPDX-License-Identifier: 0BSD */
/* Counts a call of any function of <memprof/allocators.h>, by its signature. */
#include "intercept/allocator.h"

#include <string.h>
#include <sys/auxv.h>

MEMPROF_UNWINDER_IS_OPTIONAL

struct call {
    struct memprof_context *context;
    struct memprof_caller caller;
    struct memprof_move move;
    enum memprof_effect effect;
    void *block; /* stays null if the function fails or throws */
    size_t size;
};

void (*memprof_resolve_ifunc(void (*resolver)(void)))(void)
{
    return ((void (*(*)(unsigned long, void *))(void))resolver)(getauxval(AT_HWCAP), NULL);
}

/* The start of mimalloc's mi_heap_area_t. */
struct heap_area {
    void *blocks;
    size_t reserved;
};

static bool free_area(MEMPROF_UNUSED const void *heap, const struct heap_area *area,
                      MEMPROF_UNUSED void *block, MEMPROF_UNUSED size_t size, void *data)
{
    const struct call *call = data;
    memprof_heap_freeing_range(call->context, area->blocks, area->reserved, call->caller);
    return true;
}

static void before(struct call *call, const struct memprof_allocator *allocator, void *block)
{
    if (!block)
        return;
    switch (call->effect) {
    case MEMPROF_FREES:
        memprof_count_free(call->context, block, call->caller);
        break;
    case MEMPROF_REALLOCATES_STORED:
        block = *(void **)block;
        /* fall through */
    case MEMPROF_REALLOCATES:
    case MEMPROF_REALLOCATES_OR_FREES:
    case MEMPROF_RESIZES:
    case MEMPROF_RESIZES_UP_TO:
        call->move = memprof_heap_moving(call->context, block, call->caller);
        break;
    case MEMPROF_DESTROYS_HEAP:
        if (allocator->visit_heap)
            ((bool (*)(void *, bool, __typeof__(free_area) *, void *))allocator->visit_heap)(
                block, false, free_area, call);
        /* fall through */
    case MEMPROF_DELETES_HEAP:
        memprof_heap_freeing(NULL, block, call->caller);
        break;
    default:
        break;
    }
}

static size_t size_of_16_bit_string(const uint16_t *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return (length + 1) * sizeof *text;
}

static void after(struct call *call, uintptr_t result, void *block, size_t count)
{
    switch (call->effect) {
    case MEMPROF_FREES:
    case MEMPROF_DELETES_HEAP:
    case MEMPROF_DESTROYS_HEAP:
        break;
    case MEMPROF_STORES:
    case MEMPROF_REALLOCATES_STORED:
    case MEMPROF_STORES_STRING:
        call->block = (int)result == 0 && block ? *(void **)block : NULL;
        if (call->effect == MEMPROF_STORES_STRING && call->block)
            call->size = strlen(call->block) + 1;
        break;
    case MEMPROF_RESIZES_UP_TO:
        if (result >= call->size) {
            call->block = block;
            call->size = result - call->size > count ? call->size + count : result;
        }
        break;
    case MEMPROF_COPIES_STRING:
    case MEMPROF_COPIES_16_BIT_STRING:
        if (!block && (call->block = (void *)result))
            call->size = call->effect == MEMPROF_COPIES_STRING ? strlen(call->block) + 1
                                                               : size_of_16_bit_string(call->block);
        break;
    case MEMPROF_ALLOCATES:
    case MEMPROF_NEWS:
        call->block = memprof_without_link((void *)result, call->size);
        break;
    default:
        call->block = (void *)result;
    }
}

static void end(const struct call *call)
{
    enum memprof_effect effect = call->effect;
    /* It is no fault that a block cannot grow where it is. */
    bool stays = !call->block && (effect == MEMPROF_RESIZES || effect == MEMPROF_RESIZES_UP_TO);
    size_t filled = effect == MEMPROF_ALLOCATES || effect == MEMPROF_STORES ? 0
                    : effect == MEMPROF_NEWS ? memprof_filled_by_new(call->size)
                                             : call->size;
    memprof_note_if_static(call->block, call->size);
    if (call->move.block)
        memprof_heap_moved(call->context, &call->move, call->block,
                           effect == MEMPROF_REALLOCATES_OR_FREES ? 0 : call->size + stays);
    if (effect == MEMPROF_MAKES_HEAP)
        memprof_heap_allocated(NULL, call->block, 0, 0, call->caller, 0);
    if (stays || effect == MEMPROF_MAKES_HEAP || (!call->block && !call->size))
        memprof_heap_leave(call->context);
    else
        memprof_count_allocation(call->context, call->block, call->size, filled, call->caller,
                                 effect == MEMPROF_NEWS ? 0 : MEMPROF_LEAST_SPACING);
    memprof_heap_move_ends(&call->move);
}

/* In a handler that interrupts the allocator, this is most likely the inner call of an operation
   that has just been reported as missed. */
static bool is_known_loss(void)
{
    return unlikely(memprof_running_context->interrupts_allocator) &&
           memprof_header->lost[MEMPROF_LOST_BLOCKS];
}

MEMPROF_EXPORT uintptr_t MEMPROF_ABI(call_allocator)(const struct memprof_allocator *allocator,
                                                     const uintptr_t *arguments, void *frame,
                                                     void *return_address)
{
    uintptr_t(*real) MEMPROF_WORDS = (uintptr_t(*) MEMPROF_WORDS)(
        unlikely(allocator->is_indirect) ? memprof_resolve_ifunc(allocator->real)
                                         : allocator->real);
    if (memprof_is_off)
        return real(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                    arguments[5]);
    struct memprof_signature signature = allocator->signature;
    void *block = signature.block ? (void *)arguments[signature.block - 1] : NULL;
    size_t size = signature.size ? arguments[signature.size - 1] : 0;
    size_t count = signature.count ? arguments[signature.count - 1] : 1;
    struct memprof_caller caller = {(uintptr_t)frame - MEMPROF_BELOW_CALLER,
                                    (uintptr_t)return_address};
    __attribute__((cleanup(end))) struct call call = {
        .context = is_known_loss() ? NULL : memprof_heap_enter(caller),
        .caller = caller,
        .effect = signature.effect,
        .size = signature.effect == MEMPROF_RESIZES_UP_TO ? size : memprof_product(count, size)};
    before(&call, allocator, block);
    uintptr_t result =
        real(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    after(&call, result, block, count);
    return result;
}
