/* SPDX-License-Identifier: 0BSD */
#include "unwind/gaps.h"

#include "sys/runtime_stack.h"
#include "thread/frames.h"
#include "unwind/unwinder.h"

#include <sys/auxv.h>

struct listing {
    struct memprof_frame_list *list;
    const struct memprof_context *context;
    const struct memprof_position *start;
    struct memprof_unwinder unwinder;
    size_t record;  /* the next to be met */
    unsigned level; /* of the signal handler that is being unwound */
    bool is_under_signal;
};

static bool begin(struct listing *listing)
{
    const struct memprof_position *start = listing->start;
    struct memprof_unwinder *unwinder = &listing->unwinder;
    if (start->saved)
        memprof_unwind_from_signal(unwinder, start->saved);
    else if (start->state == MEMPROF_CALLS_RUNTIME)
        return memprof_unwind_from_caller(unwinder, listing->context, start->stack_pointer);
    else
        *unwinder = (struct memprof_unwinder){
            {.address = start->address, .stack_pointer = start->stack_pointer},
            unwinder->registers,
            .is_interrupted = true};
    unwinder->frame.readable = memprof_stack_from(listing->context, start->stack_pointer);
    return true;
}

/* A place in the machine frame of the next record. */
static uintptr_t place_of_record(const struct listing *listing)
{
    uintptr_t address = listing->list->frames[listing->record].address;
    size_t hooked = address / (MEMPROF_LINK_FLAGS + 1);
    return hooked <= listing->context->hooked.count
               ? listing->context->hooked.frames[hooked - 1].stack_pointer
               : address;
}

/* Whether the frame that was just left has records. Inlined hooks and libcalls make several. */
static bool pass_records(struct listing *listing, uintptr_t bottom)
{
    size_t first = listing->record;
    while (listing->record < listing->list->count &&
           place_of_record(listing) - bottom < listing->unwinder.frame.stack_pointer - bottom)
        listing->record++;
    return listing->record > first;
}

/* Not every kernel's or emulator's way back from a handler has tables. */
static void leave_handler(struct listing *listing)
{
    const struct memprof_counters *counters = &listing->context->counters;
    if (listing->level == 0 ||
        listing->unwinder.frame.stack_pointer != counters->handler_frames[listing->level])
        return;
    const ucontext_t *saved = counters->interruptions[listing->level--].saved;
    if (saved)
        memprof_unwind_from_signal(&listing->unwinder, saved);
}

static void add(struct listing *listing, uintptr_t address)
{
    struct memprof_frame_list *list = listing->list;
    list->unwound[list->unwound_count++] = address;
    if (list->count > 0)
        list->frames[listing->record].unwound_inside++;
}

/* Not all targets' tables say that the program's first function is the outermost. */
static bool is_entry(uintptr_t return_address)
{
    enum { MOST_BYTES = 64 };
    return return_address - (getauxval(AT_ENTRY) & MEMPROF_CODE_MASK) < MOST_BYTES;
}

/* Whether there is a gap still to be listed. */
static bool goes_on(const struct listing *listing)
{
    return listing->list->count == 0 ||
           (listing->record < listing->list->up_to_last_gap &&
            (listing->level > 0 ||
             place_of_record(listing) >= listing->unwinder.frame.stack_pointer));
}

static enum memprof_progress list_frames(struct listing *listing)
{
    /* The reader looks this far back from a return address. */
    enum { AS_RETURN_ADDRESS = 2, MOST_SIGNALS = 16 };
    struct memprof_frame_list *list = listing->list;
    struct memprof_unwinder *unwinder = &listing->unwinder;
    bool is_listed = listing->start->state == MEMPROF_CALLS_RUNTIME && listing->start->address;
    for (unsigned signals = 0; goes_on(listing) && signals < MOST_SIGNALS; is_listed = true) {
        leave_handler(listing);
        bool is_interrupted = unwinder->is_interrupted && is_listed;
        signals += is_interrupted;
        /* With probes, a handler's path goes on at the record that it interrupted. */
        listing->is_under_signal |= is_interrupted && list->count > 0;
        uintptr_t address = unwinder->frame.address + (is_interrupted ? AS_RETURN_ADDRESS : 0),
                  bottom = unwinder->frame.stack_pointer;
        enum memprof_progress progress = memprof_unwind(unwinder);
        is_listed &= !unwinder->has_guessed;
        if (progress != MEMPROF_MOVED) {
            /* Nothing tells a frame without tables from that of the next record. */
            if (progress == MEMPROF_STUCK && list->count == 0 && is_listed && !is_entry(address) &&
                (list->unwound_count > 0 || listing->start->state != MEMPROF_CALLS_RUNTIME))
                add(listing, address);
            return progress;
        }
        if (unwinder->is_interrupted)
            continue;
        if (pass_records(listing, bottom))
            listing->is_under_signal = false;
        else if (is_listed && !listing->is_under_signal)
            add(listing, list->unwound_count < MEMPROF_MOST_UNWOUND ? address : 0);
        if (list->unwound_count > MEMPROF_MOST_UNWOUND)
            break;
    }
    return MEMPROF_MOVED;
}

static enum memprof_progress list_afresh(struct listing *listing)
{
    struct memprof_frame_list *list = listing->list;
    for (size_t i = 0; i <= listing->record && i < list->count; i++)
        list->frames[i].unwound_inside = 0;
    list->unwound_count = listing->record = 0;
    listing->is_under_signal = false;
    /* Another thread's handlers may return at any moment. */
    listing->level =
        listing->context == memprof_running_context ? listing->context->counters.level : 0;
    return begin(listing) ? list_frames(listing) : MEMPROF_STUCK;
}

static uintptr_t list_thoroughly(uintptr_t address, MEMPROF_UNUSED uintptr_t second)
{
    struct listing *listing = (struct listing *)address;
    listing->unwinder.registers = &(struct memprof_registers){0};
    list_afresh(listing);
    listing->unwinder.registers = NULL;
    return 0;
}

void memprof_list_gaps(struct memprof_frame_list *list, const struct memprof_context *context,
                       const struct memprof_position *start)
{
    if (start->state == MEMPROF_HAS_MOVED_ON || !start->stack_pointer)
        return;
    if (!list->unwound)
        list->unwound =
            memprof_arena_take(&list->arena, (MEMPROF_MOST_UNWOUND + 1) * sizeof *list->unwound);
    struct listing listing = {list, context, .start = start};
    if (list->unwound && list_afresh(&listing) == MEMPROF_LACKS_REGISTER)
        memprof_on_runtime_stack(list_thoroughly, (uintptr_t)&listing, 0);
    list->is_broken = listing.record == 0 && start->address;
}

/* Its address is 0 if it cannot be found. */
static MEMPROF_NOINLINE struct memprof_machine_frame
callers_frame(const struct memprof_context *context, uintptr_t stack_pointer)
{
    struct memprof_unwinder unwinder;
    unwinder.registers = NULL;
    if (!memprof_unwind_from_caller(&unwinder, context, stack_pointer))
        unwinder.frame.address = 0;
    return unwinder.frame;
}

struct hashing {
    struct memprof_machine_frame frame;
    uint64_t hash;
    size_t frames_left;
};

/* Passes the frames that need only the stack pointer, while they end at or below LAST. Most of the
   time that a program without probes spends in the runtime is here. */
MEMPROF_INLINE void hash_plain_frames(struct hashing *hashing, struct memprof_steps *table,
                                      uintptr_t last)
{
    struct memprof_machine_frame *frame = &hashing->frame;
    uintptr_t address = frame->address, bottom = frame->stack_pointer, frame_pointer_place = 0;
    for (size_t mask = table->mask; hashing->frames_left > 1; hashing->frames_left--) {
        const struct memprof_unwind_step *step =
            &table->steps[memprof_hash_address(address) & mask];
        if (unlikely(atomic_load_explicit(&step->address, memory_order_acquire) != address ||
                     step->kind != MEMPROF_FROM_STACK_POINTER))
            break;
        uintptr_t top = bottom + (uint32_t)step->cfa;
        if (unlikely(top > last || (sizeof top == sizeof step->cfa && top < bottom)))
            break;
        hashing->hash = memprof_hash_return_address(hashing->hash, address);
        address = *(const uintptr_t *)(top + (uintptr_t)step->return_address) & MEMPROF_CODE_MASK;
        frame_pointer_place =
            step->frame_pointer ? top + (uintptr_t)step->frame_pointer : frame_pointer_place;
        bottom = top;
    }
    frame->address = address;
    frame->stack_pointer = bottom;
    if (frame_pointer_place) {
        frame->frame_pointer = frame_pointer_place;
        frame->frame_pointer_is = MEMPROF_IS_PLACE;
    }
}

static bool needs_frame_pointer(const struct memprof_unwind_step *step)
{
    return step->kind >= MEMPROF_FROM_FRAME_POINTER && step->kind <= MEMPROF_REALIGNED;
}

uint64_t memprof_hash_gap(const struct memprof_context *context, uintptr_t address,
                          uintptr_t stack_pointer, uint64_t hash)
{
    struct memprof_steps *table = memprof_steps;
    if (!table || context->counters.level > 0)
        return 0;
    struct hashing hashing = {{address & MEMPROF_CODE_MASK, stack_pointer,
                               .readable = memprof_stack_from(context, stack_pointer)},
                              hash,
                              MEMPROF_MOST_UNWOUND + 2};
    struct memprof_machine_frame *frame = &hashing.frame;
    if (unlikely(!address) && !(*frame = callers_frame(context, stack_pointer)).address)
        return 0;
    uintptr_t top = memprof_link_address(MEMPROF_ABI(thread).top), last = top ? top : UINTPTR_MAX,
              last_plain = stack_pointer + frame->readable.size - MEMPROF_SAVED_ABOVE_FRAME;
    for (; frame->stack_pointer <= last && hashing.frames_left > 0; hashing.frames_left--) {
        hash_plain_frames(&hashing, table, MIN(last, last_plain));
        if (!frame->address)
            break;
        const struct memprof_unwind_step *step = memprof_find_step(table, frame->address);
        if (unlikely(!step))
            return 0;
        hashing.hash = memprof_hash_return_address(hashing.hash, frame->address);
        if (step->kind == MEMPROF_FROM_STACK_POINTER &&
            (uint32_t)step->cfa > last - frame->stack_pointer)
            break;
        /* No frame so far has saved it, so it is still the caller's. */
        if (unlikely(needs_frame_pointer(step)) && frame->frame_pointer_is == MEMPROF_NOT_KNOWN) {
            struct memprof_machine_frame caller = callers_frame(context, stack_pointer);
            frame->frame_pointer = caller.frame_pointer;
            frame->frame_pointer_is = caller.address ? caller.frame_pointer_is : MEMPROF_NOT_KNOWN;
        }
        enum memprof_progress progress = memprof_follow_step(frame, step);
        if (unlikely(progress == MEMPROF_LACKS_REGISTER))
            return 0;
        if (progress != MEMPROF_MOVED)
            break;
    }
    return hashing.hash ^ hashing.hash >> 32;
}

uint64_t memprof_gap_layout(struct memprof_caller caller, size_t count)
{
    uint64_t layout = 0;
    if (!caller.address || count > sizeof layout)
        return 0;
    uintptr_t address = caller.address, place = caller.stack_pointer,
              top = place + MEMPROF_BELOW_CALLER;
    for (size_t i = 0; i < count; i++) {
        const struct memprof_unwind_step *step = memprof_step_at(address & MEMPROF_CODE_MASK);
        if (step->kind != MEMPROF_FROM_STACK_POINTER)
            return 0;
        top += (uint32_t)step->cfa;
        uintptr_t words = (top + (uintptr_t)step->return_address - place) / sizeof place;
        if (words == 0 || words > UINT8_MAX)
            return 0;
        layout |= (uint64_t)words << 8 * i;
        place += words * sizeof place;
        address = *(const uintptr_t *)place;
    }
    return layout;
}
