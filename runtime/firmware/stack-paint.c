/* SPDX-License-Identifier: 0BSD */
/* Fills stacks with a pattern, and finds how much of it has worn off. That shows what probes
   cannot: code without them, and what the hardware pushes. Both take long, so they run with
   interrupts on.
 */
#include "state.h"

/* FreeRTOS's own, whose figures then stay right. */
#define PAINT 0xa5a5a5a5

/* What linker scripts call the ends of the main stack. They disagree on which is the start, so each
   is known by its side of the stack pointer. */
#define EACH_END(each)                                                                             \
    each(__StackTop) each(__StackLimit) each(__StackBottom) each(_estack) each(_sstack)            \
        each(__stack) each(__stack_top) each(__stack_start__) each(__stack_end__) each(_vStackTop) \
            each(_vStackBase)
#define DECLARE(name) extern char symbol_##name[] __asm__(#name) __attribute__((weak));
#define LIST(name) symbol_##name,
EACH_END(DECLARE)
DECLARE(__stack_size)
DECLARE(_Min_Stack_Size) /* the stack may grow past it */
DECLARE(_end)            /* of the data. The heap grows from there towards the stack */

/* A task may be unable to read the others' stacks. */
extern const char memprof_with_mpu __attribute__((weak));

struct request {
    const void *task;
    struct memprof_painted_stack stack;
};

static void *adopt(void *object, uintptr_t size)
{
    const struct request *request = object;
    FOR_EACH_CONTEXT (context) {
        memprof_pause_soon();
        if (context->record.ended ||
            (request->task ? context->task != request->task : context->index != 1))
            continue;
        context->stack.floor = request->stack.floor;
        context->stack.paint = request->stack.paint;
        context->stack.words = request->stack.words;
        context->stack.has_heap = request->stack.has_heap;
        context->record.stack_words.size = (uint16_t)(size / 4 > UINT16_MAX ? 0 : size / 4);
        memprof_publish(context);
    }
    return NULL;
}

/* A pattern that is there already may be one that the firmware looks for. */
static void paint(struct request *request, uintptr_t floor, uintptr_t top, uintptr_t size)
{
    enum { OWN_FRAME = 64 };
    if (top - floor > 4 * UINT16_MAX)
        floor = top - 4 * UINT16_MAX;
    floor = (floor + 3) & ~(uintptr_t)3;
    uintptr_t here = CALLERS_STACK_POINTER() - OWN_FRAME;
    uintptr_t end = here - floor < top - floor ? here : top;
    if (&memprof_with_mpu || end < floor + 8 || (here < floor && here + OWN_FRAME >= floor))
        return;
    volatile uint32_t *word = request->stack.floor = (uint32_t *)floor;
    uint32_t pattern = word[0];
    if (!pattern || pattern != word[1])
        pattern = PAINT;
    request->stack.paint = pattern;
    request->stack.words = (uint16_t)((top - floor) / 4);
    while ((uintptr_t)(word + 1) <= end)
        *word++ = pattern;
    memprof_run_and_send(request, size, adopt);
}

void memprof_task_stack(const void *task, void *base, size_t size)
{
    struct request request;
    request.task = task;
    request.stack.has_heap = false;
    if (base)
        paint(&request, (uintptr_t)base, (uintptr_t)base + size, size);
}

/* Only from near a known top. Elsewhere this may be a task, with live data below its stack. */
#pragma GCC diagnostic ignored "-Wpragmas"
// NOLINTNEXTLINE(clang-diagnostic-unknown-warning-option): GCC has it
#pragma GCC diagnostic ignored "-Wprio-ctor-dtor"
__attribute__((constructor(99))) static void paint_main_stack(void)
{
    enum { MOST_START_UP_BYTES = 1024, MOST_SHARED_BYTES = 16 << 10, BANK_BITS = 24 };
    static const char *const ends[] = {EACH_END(LIST)};
    uintptr_t here = CALLERS_STACK_POINTER(), top = here + MOST_START_UP_BYTES, floor = 0;
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        uintptr_t end = (uintptr_t)ends[i];
        if (end < here && end > floor)
            floor = end;
        if (end >= here && end < top)
            top = end;
    }
    if (top == here + MOST_START_UP_BYTES)
        return;
    if (symbol___stack_size)
        floor = top - (uintptr_t)symbol___stack_size;
    uintptr_t size = top - floor;
    struct request request;
    request.task = NULL;
    request.stack.has_heap = !floor;
    if (!floor) {
        size = (uintptr_t)symbol__Min_Stack_Size;
        floor = (uintptr_t)symbol__end;
        /* An allocation may have begun the capture. */
        if (floor > here || (floor ^ here) >> BANK_BITS || memprof_state.capture_bytes)
            return;
        if (top - floor > MOST_SHARED_BYTES)
            floor = top - MOST_SHARED_BYTES;
    } else {
        /* The lowest bytes may be a guard or a canary. */
        floor += size < 4096 ? size / 16 : 256;
    }
    if (floor < here)
        paint(&request, floor, top, size);
}

/* Where the heap has come in from below, the longest run of paint parts the two. */
MEMPROF_INLINE uintptr_t count_worn_words(const struct memprof_painted_stack *stack,
                                          const volatile uint32_t *word)
{
    enum { HEAP_START_WORDS = 16 };
    /* A kernel may have filled a new stack again. */
    uint32_t pattern = word[0];
    if (stack->has_heap || !pattern || pattern != word[1] || pattern != word[2] ||
        pattern != (pattern >> 8 | pattern << 24))
        pattern = stack->paint;
    uintptr_t worn = stack->words, run = 0, longest = 0;
    for (uintptr_t left = worn; left-- > 0;) {
        if (*word++ != pattern) {
            if (!stack->has_heap || (run >= HEAP_START_WORDS && run + left + 1 == stack->words))
                break;
            run = 0;
        } else if (++run > longest) {
            longest = run;
            worn = left;
        }
    }
    return worn;
}

static void *keep_wear(void *object, uintptr_t words)
{
    struct memprof_context *context = object;
    /* With no paint left, nothing tells how much further it went. */
    if (words == context->stack.words && words < context->record.stack_words.size)
        words = context->record.stack_words.size;
    if (context->stack.floor && words > context->record.stack_words.worn) {
        context->record.stack_words.worn = (uint16_t)words;
        memprof_publish(context);
    }
    return NULL;
}

void memprof_measure_stack(struct memprof_context *context)
{
    const uint32_t *floor = context->stack.floor;
    if (floor)
        memprof_run(context, count_worn_words(&context->stack, floor), keep_wear);
}
