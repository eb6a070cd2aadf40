/* SPDX-License-Identifier: 0BSD */
/* Sampled time. Samples have paths of their own, so they take no room from the
   heap's. They are kept sorted, which puts the best two to merge side by side. */
#include "frames.h"

#include <memprof/sample.h>

#define layout memprof_sample_layout
#define SAMPLING ((struct memprof_sampling *)(layout.samples + 1))
#define SAMPLES ((struct memprof_sample *)(SAMPLING + 1))
#define PATHS ((struct memprof_path *)(layout.paths + 1))
#define APART UINT32_MAX

/* Bytes of code that two lines of a caller count as being apart. */
enum { OTHER_LINK = 16 };

static unsigned sample_count, key_count;
static uint32_t widest_merge;
static int is_out_of_steps;
static uint32_t noise; /* 0 until the period is varied */

static void open_table(struct memprof_chunk *chunk, unsigned kind, unsigned owner, size_t length)
{
    chunk->kind = (uint16_t)kind;
    chunk->owner = owner;
    memprof_frame_live_chunk(chunk, (uint32_t)length);
}

static unsigned step(unsigned parent, enum memprof_key_kind kind, uintptr_t key)
{
    if (is_out_of_steps)
        return parent;
    unsigned path = layout.links[parent].first_child;
    for (; path; path = layout.links[path].sibling)
        if (PATHS[path].frame_key.key == (uint32_t)key && PATHS[path].frame_key.kind == kind)
            return path;
    is_out_of_steps = key_count + 1 == layout.max_steps;
    if (is_out_of_steps)
        return parent;
    path = ++key_count;
    PATHS[path].parent = parent;
    PATHS[path].frame_key.key = (uint32_t)key;
    PATHS[path].frame_key.kind = (uint16_t)kind;
    layout.links[path].sibling = layout.links[parent].first_child;
    layout.links[parent].first_child = (uint16_t)path;
    return path;
}

static const struct memprof_frame *top_of(const struct memprof_context *context)
{
    const struct memprof_frame *top = MEMPROF_ABI(top);
    return top->context == context ? top : context->top;
}

/* The innermost other handler that has frames, or else the task. */
static const struct memprof_context *interrupted_context(void)
{
    const struct memprof_context *found = memprof_state.task, *latest = MEMPROF_ABI(top)->context;
    unsigned own = memprof_running_interrupt();
    FOR_EACH_CONTEXT (each)
        if (latest && each->nesting > (found ? found->nesting : 0) &&
            each->nesting <= latest->nesting && each->interrupt != own && top_of(each)->previous)
            found = each;
    return found;
}

static void locate(struct memprof_sample *sample, const struct memprof_context *context)
{
    const struct memprof_frame *top = top_of(context), *outer = NULL;
    unsigned path = 0;
    is_out_of_steps = 0;
    for (const struct memprof_frame *frame = &context->first; frame && frame != top;
         outer = frame, frame = frame->next) {
        if (outer && outer->caller == frame->caller && outer->function == frame->function) {
            SAMPLING->flags |= MEMPROF_SAMPLES_FOLDED;
        } else if (memprof_frame_is_site(frame)) {
            path = step(path, MEMPROF_KEY_RETURN, frame->function);
        } else {
            path = outer ? step(path, MEMPROF_KEY_RETURN, frame->caller) : path;
            path = step(path, MEMPROF_KEY_FUNCTION, frame->function);
        }
    }
    for (unsigned i = 0; i < context->tag_depth && i < MEMPROF_DEEPEST_TAG; i++)
        path = step(path, MEMPROF_KEY_TAG, context->tags[i]);
    if (is_out_of_steps)
        SAMPLING->flags |= MEMPROF_SAMPLES_WITHOUT_PATH;
    else if (outer && outer->function == memprof_latest_libcall)
        sample->address = sample->link = 0; /* one record does for all of a helper */
    sample->path = path;
    sample->context = context->index;
}

static int precedes(const struct memprof_sample *one, const struct memprof_sample *other)
{
    if (one->path != other->path)
        return one->path < other->path;
    if (one->context != other->context)
        return one->context < other->context;
    return one->address != other->address ? one->address < other->address : one->link < other->link;
}

static uint32_t distance(const struct memprof_sample *lower, const struct memprof_sample *higher)
{
    if (lower->path != higher->path || lower->context != higher->context ||
        !lower->address != !higher->address)
        return APART;
    return (higher->address - lower->address) | (lower->link != higher->link ? OTHER_LINK : 0);
}

/* Word by word: there may be no memcpy. */
static void copy(struct memprof_sample *to, const struct memprof_sample *from)
{
    for (size_t i = 0; i < sizeof *to / sizeof(uint32_t); i++)
        ((volatile uint32_t *)to)[i] = ((const uint32_t *)from)[i];
}

static void add_weight(struct memprof_sample *sample, memprof_count weight)
{
    if (__builtin_add_overflow(sample->weight, weight, &sample->weight)) {
        sample->weight = (memprof_count)-1;
        SAMPLING->flags |= MEMPROF_SAMPLES_SATURATED;
    }
}

static void merge_closest(void)
{
    struct memprof_sample *closest = NULL, *last = &SAMPLES[sample_count - 1];
    uint32_t least = APART;
    for (struct memprof_sample *each = SAMPLES; each < last; each++) {
        if (distance(each, each + 1) < least) {
            least = distance(each, each + 1);
            closest = each;
        }
    }
    if (!closest)
        return;
    int heavier = closest[1].weight > closest[0].weight;
    add_weight(&closest[heavier], closest[!heavier].weight);
    copy(closest, closest + heavier);
    while (++closest < last)
        copy(closest, closest + 1);
    last->weight = 0;
    sample_count--;
    widest_merge = least > widest_merge ? least : widest_merge;
    SAMPLING->flags |= MEMPROF_SAMPLES_MERGED;
}

/* The last record is kept for the samples that find no other. */
static int has_room(void)
{
    return sample_count + 1 < layout.max_samples;
}

/* False if it needs a record of its own and there is none. */
static int add(const struct memprof_sample *sample)
{
    unsigned low = 0;
    for (unsigned high = sample_count; low < high;) {
        unsigned middle = (low + high) / 2;
        if (precedes(&SAMPLES[middle], sample))
            low = middle + 1;
        else
            high = middle;
    }
    struct memprof_sample *next = &SAMPLES[low];
    uint32_t above = low < sample_count ? distance(sample, next) : APART;
    uint32_t below = low > 0 ? distance(next - 1, sample) : APART;
    if (above <= widest_merge || below <= widest_merge) {
        add_weight(&next[above <= below ? 0 : -1], 1);
        return 1;
    }
    if (!has_room())
        return 0;
    for (struct memprof_sample *each = &SAMPLES[sample_count++]; each > next; each--)
        copy(each, each - 1);
    copy(next, sample);
    return 1;
}

static void take(uint32_t hertz, uintptr_t address, uintptr_t link)
{
    if (!layout.samples->kind) {
        open_table(layout.samples, MEMPROF_SAMPLES, 0,
                   sizeof *SAMPLING + layout.max_samples * sizeof *SAMPLES);
        open_table(layout.paths, MEMPROF_PATHS, MEMPROF_PATHS_OF_SAMPLES,
                   layout.max_steps * sizeof *PATHS);
    }
    SAMPLING->rate = hertz;
    SAMPLING->flags &= ~(uint32_t)MEMPROF_SAMPLES_FIXED_PERIOD;
    SAMPLING->flags |= noise ? 0 : MEMPROF_SAMPLES_FIXED_PERIOD;
    struct memprof_sample sample;
    sample.path = sample.module = sample.context = 0;
    sample.address = (uint32_t)address;
    sample.link = (uint32_t)link;
    sample.weight = 1;
    const struct memprof_context *context = interrupted_context();
    if (context)
        locate(&sample, context);
    if (add(&sample))
        return;
    merge_closest();
    if (add(&sample))
        return;
    add_weight(&SAMPLES[layout.max_samples - 1], 1);
    SAMPLING->flags |= MEMPROF_SAMPLES_DROPPED;
}

void memprof_sample_at(uint32_t hertz, uintptr_t address, uintptr_t link)
{
    if (!memprof_has_begun())
        return;
    uintptr_t lock = memprof_settle_and_lock();
    /* Records move, so none is taken while they are being sent. */
    if (!memprof_state.stopped && !memprof_state.sending && !memprof_state.busy)
        take(hertz, address, link);
    memprof_unlock(lock);
}

/* The spread is a whole period, so a sample is as likely at any point of work that has the
   timer's own rate or a multiple of it. */
uint32_t memprof_sample_period(uint32_t mean)
{
    /* Marsaglia's xorshift, which never gives 0. */
    noise = noise ? noise : 0x9e3779b9;
    noise ^= noise << 13;
    noise ^= noise >> 17;
    noise ^= noise << 5;
    /* An odd number of choices, to keep the mean; and no wide product, which needs a helper. */
    uint32_t choices = mean | 1, fraction = noise >> 16;
    return mean - mean / 2 + (choices >> 16) * fraction + ((choices & 0xffff) * fraction >> 16);
}

void memprof_send_samples(void)
{
    memprof_send_table(layout.samples);
    memprof_send_table(layout.paths);
}
