/* SPDX-License-Identifier: 0BSD */
/* For firmware in which the critical section can be interrupted: by an NMI, by an interrupt above
   MEMPROF_MASK_FROM, or because unprivileged code cannot mask anything.

   Such an intruder touches none of the runtime's tables. It writes down what it would have done,
   and the holder of the critical section replays that before it leaves. lint: GCC only */
#include "frames.h"

const char memprof_with_guard = 0;
__asm__(".globl memprof_checked_calls");
#ifdef __thumb2__
__asm__(".globl memprof_checked_probes");
#endif

extern const char memprof_with_mpu __attribute__((weak));
extern const uint8_t memprof_masked_priority __attribute__((weak));
__typeof__(memprof_port_lock) memprof_mask_interrupts;

enum note_kind { NOTE_ENTRY, NOTE_TAIL_CALL, NOTE_BEGIN, NOTE_END };

static struct note {
    union {
        /* An entry's note is the top until its exit. Its limit of 0 keeps fast paths off. */
        struct {
            uintptr_t caller, function, frame_top, work, limit;
            struct memprof_frame *replayed_top;
        } probe;
        /* The intruder fills in the call, and its replay has the handle. */
        struct {
            struct memprof_allocator_call call;
            union memprof_call_handle handle;
        } begin;
        struct {
            struct note *begin;
            void *result;
        } end;
    } as;
    const char *heap_name;
    struct note *inside; /* the entry of the innermost function, or null */
    uint16_t interrupt;
    uint8_t kind;
} notes[64];
CHECK_AT_BUILD(note_has_no_limit, offsetof(struct note, as.probe.limit) == MEMPROF_FRAME_LIMIT_AT);
enum { NOTES = sizeof notes / sizeof *notes };

static volatile struct {
    uint8_t depth;    /* of the critical section */
    uint8_t written;  /* only intruders change it */
    uint8_t replayed; /* and only the holder this */
    bool is_writing, has_lost, lacked_privilege, is_due;
    uint32_t lost[2], counted[2]; /* calls, and heap operations */
} guard;

#define READ_REGISTER(name)                                                                        \
    __extension__({                                                                                \
        uintptr_t value;                                                                           \
        __asm__ volatile("mrs %0, " #name : "=r"(value));                                          \
        value;                                                                                     \
    })

MEMPROF_INLINE bool is_unprivileged(void)
{
    return !READ_REGISTER(ipsr) && READ_REGISTER(control) & 1;
}

/* The MPU may keep it from the runtime's RAM. */
bool memprof_is_locked_out(void)
{
    return &memprof_with_mpu && is_unprivileged();
}

/* A scheduler could keep unprivileged code inside the critical section for longer than any notes
   would last. A firmware's own lock is trusted to prevent that. */
static bool can_be_preempted(void)
{
    return memprof_port_lock == memprof_mask_interrupts &&
           (!memprof_state.task || memprof_state.task->task);
}

static MEMPROF_NOINLINE bool is_unsafe_to_lock(void)
{
    return is_unprivileged() && memprof_is_recording() && can_be_preempted();
}

MEMPROF_INLINE bool must_stay_out(void)
{
    return guard.depth ? memprof_is_recording() : is_unsafe_to_lock();
}

bool memprof_must_stay_out(void)
{
    return memprof_is_locked_out() || must_stay_out();
}

/* Returns null, and counts the loss, if there is no room. */
static struct note *add_note(enum note_kind kind)
{
    unsigned interrupt = memprof_port_interrupt();
    struct note *note = NULL;
    if (interrupt && !guard.is_writing) {
        guard.is_writing = true;
        unsigned written = guard.written;
        if ((uint8_t)(written - guard.replayed) < NOTES) {
            guard.written = (uint8_t)(written + 1);
            note = &notes[written % NOTES];
        }
        guard.is_writing = false;
    }
    if (!note) {
        guard.lacked_privilege |= !interrupt;
        guard.lost[kind >= NOTE_BEGIN]++;
        guard.has_lost = true;
        return NULL;
    }
    note->kind = (uint8_t)kind;
    note->interrupt = (uint16_t)interrupt;
    struct note *top = (struct note *)MEMPROF_ABI(top);
    note->inside = (uintptr_t)top - (uintptr_t)notes < sizeof notes && top->interrupt == interrupt
                       ? top
                       : NULL;
    return note;
}

/* A replay must keep up with a fast interrupt, so this does the job with no ceremony. */
static MEMPROF_NOINLINE void replay_rare_entry(const struct note *note)
{
    struct memprof_probe probe;
    probe.caller = note->as.probe.caller;
    probe.function = note->as.probe.function;
    probe.detail = note->as.probe.frame_top;
    memprof_state.interrupt = 0; /* as impersonate has it */
    memprof_state.job_depth++;
    memprof_record_entry(&probe, note->as.probe.work);
    memprof_state.job_depth--;
}

static void replay_entry(struct note *note)
{
    struct memprof_frame *frame = MEMPROF_ABI(top);
    uintptr_t caller = note->as.probe.caller, function = note->as.probe.function;
    if (likely(memprof_count_usual_entry(frame, caller, function, note->as.probe.work)))
        memprof_push_frame(frame, caller, function, STACK_POINTER_OF(note->as.probe.work));
    else
        replay_rare_entry(note);
    note->as.probe.replayed_top = MEMPROF_ABI(top);
}

static void replay_begin(struct note *note)
{
    const struct memprof_allocator_call *noted = &note->as.begin.call;
    note->as.begin.handle.request = noted->stack_pointer | noted->operation;
    struct memprof_allocator_call *call =
        memprof_open_call_at(&note->as.begin.handle, note->heap_name, MEMPROF_ABI(top));
    if (!call)
        return;
    call->block = noted->block;
    call->size = noted->size;
    call->caller = noted->caller;
    call->has_frame = noted->has_frame;
    if (call->operation != MEMPROF_OP_ALLOCATE)
        memprof_recorder_begin(call);
}

static void replay_end(const struct note *note)
{
    struct memprof_allocator_call *call = note->as.end.begin->as.begin.handle.call;
    if (call && call->operation <= MEMPROF_OP_REALLOCATE)
        memprof_recorder_end(note->as.end.result, call);
    else
        memprof_close_call_alone(call);
}

/* As the running task, the context is found at once. */
static struct memprof_context *impersonate(unsigned interrupt)
{
    memprof_state.replayed_interrupt = (uint16_t)interrupt;
    return memprof_state.outside_handlers = memprof_switch_context();
}

static void replay(struct note *note)
{
    struct memprof_context *context = note->interrupt == memprof_state.replayed_interrupt
                                          ? MEMPROF_ABI(top)->context
                                          : impersonate(note->interrupt);
    if (context)
        MEMPROF_ABI(top) = note->inside ? note->inside->as.probe.replayed_top : &context->first;
    if (note->kind == NOTE_ENTRY) {
        replay_entry(note);
    } else if (note->kind == NOTE_TAIL_CALL) {
        memprof_count_tail_call_alone(note->as.probe.caller, note->as.probe.function,
                                      note->as.probe.work);
    } else if (note->kind == NOTE_BEGIN) {
        replay_begin(note);
    } else {
        replay_end(note);
    }
    if (context)
        MEMPROF_ABI(top) = &context->first;
}

MEMPROF_INLINE bool has_notes(void)
{
    return guard.written != guard.replayed || guard.has_lost;
}

/* An intruder has returned by the time that the holder runs, so its notes are whole. */
static MEMPROF_NOINLINE void replay_notes(void)
{
    struct memprof_frame *top = MEMPROF_ABI(top);
    uint8_t end = guard.written;
    memprof_state.nesting++;
    /* While all are of one handler, no note refers to those before an outermost entry. */
    unsigned only_handler = notes[guard.replayed % NOTES].interrupt, open_calls = 0;
    for (uint8_t next = guard.replayed; next != end; next++) {
        struct note *note = &notes[next % NOTES];
        if (note->interrupt != only_handler)
            only_handler = 0;
        else if (note->kind >= NOTE_BEGIN)
            open_calls += note->kind == NOTE_BEGIN ? 1U : -1U;
        else if (note->kind == NOTE_ENTRY && !note->inside && !open_calls)
            guard.replayed = next;
        replay(note);
    }
    guard.replayed = end;
    memprof_state.nesting--;
    memprof_state.replayed_interrupt = 0;
    memprof_state.wrapper_stack_pointer = 0;
    memprof_state.outside_handlers = memprof_state.nesting ? NULL : memprof_state.task;
    MEMPROF_ABI(top) = top;
    guard.has_lost = false;
    unsigned cause = guard.lacked_privilege ? MEMPROF_NO_PRIVILEGE << LOSS_CAUSE_SHIFT : 0;
    for (unsigned i = 0; i < 2; i++)
        for (; guard.counted[i] != guard.lost[i]; guard.counted[i]++)
            memprof_lose((i ? MEMPROF_LOST_BLOCKS : MEMPROF_LOST_CALLS) | cause);
}

uintptr_t memprof_mask(void)
{
#ifdef __thumb2__
    if (&memprof_masked_priority) {
        uintptr_t state = READ_REGISTER(basepri);
        __asm__ volatile("msr basepri_max, %0\n\tisb" : : "r"(memprof_masked_priority) : "memory");
        return state;
    }
#endif
    return memprof_port_lock();
}

void memprof_unmask(uintptr_t state)
{
#ifdef __thumb2__
    if (&memprof_masked_priority) {
        __asm__ volatile("msr basepri, %0" : : "r"(state) : "memory");
        return;
    }
#endif
    memprof_port_unlock(state);
}

static MEMPROF_NOINLINE uintptr_t enter(void)
{
    static bool has_seen_locked_out;
    uintptr_t state = memprof_mask();
    guard.depth = 1;
    if (!memprof_state.capture_bytes)
        return state;
    /* That code cannot count its own losses. */
    if (&memprof_with_mpu && READ_REGISTER(control) & 1 && !has_seen_locked_out) {
        has_seen_locked_out = true;
        memprof_lose(LOSS(CALLS, NO_PRIVILEGE));
    }
    if (has_notes())
        replay_notes();
    return state;
}

uintptr_t memprof_lock(void)
{
    unsigned outer = guard.depth;
    if (!outer)
        return enter();
    guard.depth = (uint8_t)(outer + 1);
    return 0;
}

static MEMPROF_NOINLINE void leave(uintptr_t state)
{
    if (has_notes())
        replay_notes();
    memprof_state.is_due |= guard.is_due;
    guard.is_due = false;
    guard.depth = 0;
    memprof_unmask(state);
}

/* What is due waits for the outermost unlock, since a send must not be part of a replay. */
void memprof_unlock(uintptr_t state)
{
    unsigned inner = guard.depth;
    if (inner == 1) {
        leave(state);
        return;
    }
    guard.depth = (uint8_t)(inner - 1);
    if (memprof_state.is_due) {
        guard.is_due = true;
        memprof_state.is_due = false;
    }
}

struct memprof_frame *memprof_open(uintptr_t caller, uintptr_t function, uintptr_t frame_top,
                                   uintptr_t work)
{
    if (!must_stay_out())
        return memprof_open_alone(caller, function, frame_top, work);
    struct memprof_frame *top = MEMPROF_ABI(top);
    struct note *note = add_note(NOTE_ENTRY);
    if (note) {
        note->as.probe.caller = caller;
        note->as.probe.function = function;
        note->as.probe.frame_top = frame_top;
        note->as.probe.work = work;
        note->as.probe.limit = 0;
        MEMPROF_ABI(top) = (struct memprof_frame *)note;
    }
    return top;
}

/* An intruder's frame is not where it would have been, so a jump cannot repair it. */
void MEMPROF_ABI(resume)(struct memprof_frame *frame, uintptr_t omit)
{
    if (!frame || !memprof_has_begun() || must_stay_out() || !frame->next)
        return;
    MEMPROF_ABI(top) = frame;
    memprof_open_alone(frame->caller, frame->function, 0, CALLERS_STACK_POINTER() | omit);
}

static void note_tail_call(uintptr_t caller, uintptr_t site, uintptr_t target)
{
    struct note *note = add_note(NOTE_TAIL_CALL);
    if (!note)
        return;
    /* An even target says that CALLER came from the frame that has just closed. */
    for (uint8_t at = guard.written; target && !(target & 1) && at-- != guard.replayed;) {
        const struct note *entry = &notes[at % NOTES];
        if (entry->kind == NOTE_ENTRY && entry->inside == note->inside &&
            entry->interrupt == note->interrupt) {
            caller = entry->as.probe.caller;
            break;
        }
    }
    note->as.probe.caller = caller;
    note->as.probe.function = site;
    note->as.probe.work = target;
}

uintptr_t memprof_count_tail_call(uintptr_t caller, uintptr_t site, uintptr_t target)
{
    if (!must_stay_out())
        return memprof_count_tail_call_alone(caller, site, target);
    note_tail_call(caller, site, target);
    return caller;
}

/* The tail call keeps the wrapper's stack pointer, by which newlib's inner wrappers are skipped. */
struct memprof_allocator_call *memprof_open_call(union memprof_call_handle *handle,
                                                 const char *heap_name)
{
    if (memprof_is_locked_out())
        return handle->call = NULL;
    if (!must_stay_out())
        return memprof_open_call_alone(handle, heap_name);
    struct note *note = add_note(NOTE_BEGIN);
    if (!note)
        return handle->call = NULL;
    struct memprof_allocator_call *call = &note->as.begin.call;
    call->stack_pointer = handle->request & ~(uintptr_t)OPERATION_MASK;
    call->operation = handle->request & OPERATION_MASK;
    call->has_frame = false;
    call->top = NULL;
    note->heap_name = heap_name;
    return handle->call = call;
}

void memprof_begin_call(struct memprof_allocator_call *call)
{
    if (call->top)
        memprof_recorder_begin(call);
}

void *memprof_end_call(void *result, struct memprof_allocator_call *call)
{
    if (call && call->top)
        return memprof_recorder_end(result, call);
    struct note *note = call ? add_note(NOTE_END) : NULL;
    if (note) {
        note->as.end.begin = (struct note *)call;
        note->as.end.result = result;
    }
    return result;
}

void memprof_close_call(struct memprof_allocator_call *call)
{
    if (call && !call->top)
        memprof_end_call(NULL, call);
    else
        memprof_close_call_alone(call);
}
