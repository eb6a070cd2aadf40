/* SPDX-License-Identifier: 0BSD */
/* Encodes the heap events of <memprof/capture.h>. */
#ifndef MEMPROF_CORE_EVENTS_H
#define MEMPROF_CORE_EVENTS_H

#include "encode.h"

/* With its time, context, heap and unit. */
enum { MEMPROF_LONGEST_EVENT = 16 + 5 * MEMPROF_LONGEST_NUMBER };

/* From one block's address to the next. Both are hidden, as a chunk's first step is an address. */
struct memprof_step {
    uintptr_t size, end;
};

struct memprof_shape {
    uint32_t path_plus_one;
    size_t size;
    struct memprof_step step;
};

/* What the next event is relative to. Each chunk starts with zeros. */
struct memprof_encoder {
    uint32_t context, heap;
    uint64_t time;
    struct memprof_step step;
#if MEMPROF_PACKS_EVENTS
    uintptr_t free_step_size;
    uint32_t unit_shift;
    bool follows_allocation;
    struct memprof_shape shapes[MEMPROF_EVENT_SHAPES];
#endif
};

MEMPROF_INLINE uint8_t *memprof_encode(uint8_t *out, unsigned code, memprof_count operand)
{
    *out++ = (uint8_t)code;
    return memprof_encode_number(out, operand);
}

MEMPROF_INLINE uint8_t *memprof_encode_time(uint8_t *out, struct memprof_encoder *encoder,
                                            uint64_t now)
{
    uint64_t ticks = now - encoder->time;
    encoder->time = now;
    *out++ = MEMPROF_EVENT_TIME;
    for (; ticks != (memprof_count)ticks; ticks >>= 7)
        *out++ = (uint8_t)(ticks | 0x80);
    return memprof_encode_number(out, (memprof_count)ticks);
}

/* Says whose events follow, if that has changed. */
MEMPROF_INLINE uint8_t *memprof_encode_owner(uint8_t *out, struct memprof_encoder *encoder,
                                             uint32_t context, uint32_t heap)
{
    if (context != encoder->context)
        out = memprof_encode(out, MEMPROF_EVENT_CONTEXT, encoder->context = context);
    if (heap != encoder->heap)
        out = memprof_encode(out, MEMPROF_EVENT_HEAP, encoder->heap = heap);
    return out;
}

MEMPROF_INLINE uint8_t *memprof_encode_path(uint8_t *out, unsigned index, unsigned parent,
                                            unsigned kind, uint32_t key)
{
    out = memprof_encode_number(memprof_encode(out, MEMPROF_EVENT_PATH, index), parent);
    return memprof_encode(out, kind, key);
}

/* Moves on to ADDRESS. The difference wraps at the target's word size. */
MEMPROF_INLINE void memprof_take_step(struct memprof_encoder *encoder, uintptr_t address)
{
    uintptr_t end = memprof_hide_address(address);
    encoder->step = (struct memprof_step){end - encoder->step.end, end};
}

/* Zigzag coding: small steps of either sign stay small. */
MEMPROF_INLINE uintptr_t memprof_coded_step(const struct memprof_encoder *encoder,
                                            unsigned unit_shift)
{
    intptr_t units = (intptr_t)memprof_hide_address(encoder->step.size) >> unit_shift;
    return units < 0 ? ~((uintptr_t)units << 1) : (uintptr_t)units << 1;
}

/* The long form of any event that has an address. */
MEMPROF_INLINE uint8_t *memprof_encode_operands(uint8_t *out, unsigned code, uint32_t path,
                                                uintptr_t step, memprof_count size)
{
    *out++ = (uint8_t)code;
    memprof_count last = step;
    if (code == MEMPROF_EVENT_FAULT || code >= MEMPROF_EVENT_ALLOCATE) {
        /* A fault has these two the other way round. */
        memprof_count second = code == MEMPROF_EVENT_FAULT ? step : size;
        last = code == MEMPROF_EVENT_FAULT ? size : step;
        out = memprof_encode_number(memprof_encode_number(out, path), second);
    }
    return memprof_encode_number(out, last);
}

#if MEMPROF_PACKS_EVENTS
MEMPROF_INLINE uint8_t *memprof_pack_allocation(uint8_t *out, struct memprof_encoder *encoder,
                                                uint32_t path, uintptr_t step, size_t size)
{
    unsigned number = memprof_hash_words(path, size) % MEMPROF_EVENT_SHAPES;
    struct memprof_shape old = encoder->shapes[number];
    encoder->shapes[number] = (struct memprof_shape){path + 1, size, encoder->step};
    if (old.path_plus_one != path + 1 || old.size != size)
        return memprof_encode_operands(out, MEMPROF_EVENT_ALLOCATE + number, path, step, size);
    if (encoder->follows_allocation ? old.step.size != encoder->step.size
                                    : old.step.end != encoder->step.end)
        return memprof_encode(out, MEMPROF_EVENT_ALLOCATE_AGAIN + number, step);
    *out = (uint8_t)(MEMPROF_EVENT_ALLOCATE_AS_EXPECTED + number);
    return out + 1;
}

MEMPROF_INLINE uint8_t *memprof_pack_free(uint8_t *out, struct memprof_encoder *encoder,
                                          uintptr_t step)
{
    bool is_in_step = encoder->step.size == encoder->free_step_size;
    encoder->free_step_size = encoder->step.size;
    /* Each of the two has as many codes as its first one's value. */
    if (!is_in_step && step >= MEMPROF_EVENT_FREE_NEAR)
        return memprof_encode(out, MEMPROF_EVENT_FREE_FAR + step % MEMPROF_EVENT_FREE_FAR,
                              step / MEMPROF_EVENT_FREE_FAR);
    *out = (uint8_t)(is_in_step ? MEMPROF_EVENT_FREE_IN_STEP : MEMPROF_EVENT_FREE_NEAR + step);
    return out + 1;
}

/* The short form of an event whose step has been taken. The unit shrinks until it divides that. */
MEMPROF_INLINE uint8_t *memprof_pack(uint8_t *out, struct memprof_encoder *encoder,
                                     enum memprof_event event, uint32_t path, size_t size)
{
    if (unlikely(encoder->step.size % (1U << encoder->unit_shift) != 0)) {
        encoder->unit_shift = (uint32_t)__builtin_ctzl(encoder->step.size);
        out = memprof_encode(out, MEMPROF_EVENT_UNIT, encoder->unit_shift);
    }
    uintptr_t step = memprof_coded_step(encoder, encoder->unit_shift);
    out = event == MEMPROF_EVENT_ALLOCATE ? memprof_pack_allocation(out, encoder, path, step, size)
          : event == MEMPROF_EVENT_FREE   ? memprof_pack_free(out, encoder, step)
                                          : memprof_encode_operands(out, event, path, step, size);
    encoder->follows_allocation = event == MEMPROF_EVENT_ALLOCATE;
    return out;
}
#endif

/* For FREE, MOVING, MOVED, UNMOVED, ALLOCATE or FAULT. What an event does not take is ignored. */
MEMPROF_INLINE uint8_t *memprof_encode_event(uint8_t *out, struct memprof_encoder *encoder,
                                             enum memprof_event event, uint32_t path,
                                             uintptr_t address, size_t size)
{
    if (event == MEMPROF_EVENT_MOVED || event == MEMPROF_EVENT_UNMOVED) {
        *out = (uint8_t)event;
        return out + 1;
    }
    memprof_take_step(encoder, address);
#if MEMPROF_PACKS_EVENTS
    return memprof_pack(out, encoder, event, path, size);
#else
    return memprof_encode_operands(out, event, path, memprof_coded_step(encoder, 0), size);
#endif
}

#endif
