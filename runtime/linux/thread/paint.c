/* SPDX-License-Identifier: 0BSD */
#include "thread/paint.h"

#include "sys/resident_pages.h"

#include <errno.h>
#include <string.h>

enum {
    WORD = sizeof(uintptr_t),
    NARROWEST_BAND = 32,
    BANDS_PER_DOUBLING = 16,
    /* Any other checksum is odd. */
    BLANK_SUM = 0,
    UNKNOWN_SUM = 2
};

/* It stands for a blank, as 0 does. */
static const uintptr_t BLANK = UINTPTR_MAX / 0xff * 0xb1;

atomic_bool memprof_pages_were_prefaulted;

static size_t band_of(const struct memprof_paint *paint, uintptr_t address)
{
    size_t units = (paint->top - 1 - address) / NARROWEST_BAND, doublings = 0;
    for (; units >= 2 * BANDS_PER_DOUBLING; units /= 2)
        doublings++;
    return BANDS_PER_DOUBLING * doublings + units;
}

static uintptr_t top_of_band(const struct memprof_paint *paint, size_t band)
{
    size_t doublings = band < BANDS_PER_DOUBLING ? 0 : band / BANDS_PER_DOUBLING - 1;
    return paint->top - ((band - BANDS_PER_DOUBLING * doublings) << doublings) * NARROWEST_BAND;
}

void memprof_paint_begin(struct memprof_paint *paint, struct memprof_range stack, uintptr_t mapped)
{
    const uintptr_t deepest = INT32_MAX;
    /* Bands that begin at the entry do not move with the random start of the main stack. */
    paint->top = stack.end & -(uintptr_t)WORD;
    paint->floor = paint->top - stack.start > deepest ? paint->top - deepest : stack.start;
    paint->floor = (paint->floor + WORD - 1) & -(uintptr_t)WORD;
    paint->mapped = mapped & -memprof_whole_pages(1);
    paint->resident = paint->top;
    paint->was_costly = false;
    memset(paint->sums, 0, sizeof paint->sums);
}

/* Goes up through the pages of a range that are in memory and can be read. */
struct pages {
    struct memprof_resident_pages resident;
    struct memprof_range run;
    bool is_guess; /* the kernel would not say */
    uintptr_t flags[2048 / WORD];
};

static void begin_pages(struct pages *pages, struct memprof_range range)
{
    pages->resident =
        (struct memprof_resident_pages){range, pages->flags, .capacity = sizeof pages->flags};
    pages->run = (struct memprof_range){0};
    pages->is_guess = false;
}

static bool next_run(struct pages *pages)
{
    enum { GUESSED_BYTES = 64 << 10 };
    const uintptr_t end = pages->resident.left.end;
    if (!memprof_next_resident_run(&pages->resident, &pages->run))
        return false;
    pages->is_guess |= pages->resident.error != 0;
    if (pages->resident.error && end - pages->run.start > GUESSED_BYTES)
        pages->run.start = memprof_whole_pages(end - GUESSED_BYTES);
    return true;
}

/* An empty range at the end. */
static struct memprof_range next_page(struct pages *pages)
{
    struct memprof_range *run = &pages->run;
    while (run->start < run->end || next_run(pages)) {
        struct memprof_range page = {run->start,
                                     MIN(memprof_whole_pages(run->start + 1), run->end)};
        run->start = page.end;
        if (page.start < page.end &&
            memprof_access((const void *)page.start, 1) == MEMPROF_READABLE)
            return page;
    }
    return (struct memprof_range){0};
}

uintptr_t memprof_paint_blank(struct memprof_range range, bool keeps_paint)
{
    struct pages pages;
    uintptr_t lowest = range.end, own_paint = 0;
    /* There was no other stack to run on. */
    if ((uintptr_t)&pages - range.start < range.end - range.start + sizeof pages)
        return 0;
    begin_pages(&pages, (struct memprof_range){range.start & -(uintptr_t)WORD,
                                               range.end & -(uintptr_t)WORD});
    for (struct memprof_range piece; (piece = next_page(&pages)).end;) {
        if (lowest == range.end) {
            lowest = piece.start;
            own_paint = keeps_paint ? *(uintptr_t *)lowest : 0;
        }
        for (volatile uintptr_t *word = (uintptr_t *)piece.start; (uintptr_t)word < piece.end;
             word++)
            if (*word && *word != own_paint && *word != BLANK)
                *word = BLANK;
    }
    return lowest;
}

void memprof_paint_forget(struct memprof_paint *paint, struct memprof_range range)
{
    uintptr_t start = range.start > paint->floor ? range.start : paint->floor;
    uintptr_t end = range.end < paint->top ? range.end : paint->top;
    if (start >= end)
        return;
    for (size_t band = band_of(paint, end - 1), last = band_of(paint, start); band <= last; band++)
        paint->sums[band] = UNKNOWN_SUM;
    if (start < paint->resident)
        paint->resident = start;
}

void memprof_paint_shorten(struct memprof_paint *paint, uintptr_t end)
{
    uint16_t *sum =
        end > paint->floor && end <= paint->top ? &paint->sums[band_of(paint, end - 1)] : NULL;
    if (sum && *sum != BLANK_SUM)
        *sum = UNKNOWN_SUM;
}

bool memprof_paint_is_at_floor(const struct memprof_paint *paint, uintptr_t address)
{
    return band_of(paint, address) == band_of(paint, paint->floor);
}

/* The main thread's mapping grows as it is used. */
static void find_mapped_pages(struct memprof_paint *paint)
{
    const uintptr_t size = memprof_whole_pages(1);
    enum { USUAL_PAGES = 32 };
    unsigned char flags[512];
    bool is_near_end = false;
    for (size_t count = 1; count > 0 && paint->mapped > paint->floor;) {
        uintptr_t bytes = count * size;
        bool fits = paint->mapped - (paint->floor & -size) >= bytes;
        bool is_mapped = fits && mincore(paint->mapped - bytes, bytes, flags) == 0;
        if (is_mapped)
            paint->mapped -= bytes;
        else if (fits && errno != ENOMEM)
            paint->mapped = paint->floor & -size;
        is_near_end |= !is_mapped;
        count = is_near_end ? count / 2 : count == 1 ? USUAL_PAGES : sizeof flags;
    }
}

struct look {
    struct memprof_paint *paint;
    struct memprof_range changed;
    size_t band;
    uint32_t sum;
    uintptr_t first_word;  /* the band's lowest that was read */
    uintptr_t first_other; /* where its lowest word is that is neither that nor blank */
    bool has_read, has_content;
};

static void end_band(struct look *look)
{
    struct memprof_paint *paint = look->paint;
    uint16_t old = paint->sums[look->band];
    uint16_t sum = look->has_content ? (uint16_t)(look->sum >> 16 | 1) : BLANK_SUM;
    paint->sums[look->band] = sum;
    if (old != sum && old != UNKNOWN_SUM) {
        uintptr_t bottom = top_of_band(paint, look->band + 1);
        if (!look->changed.start)
            look->changed.start = look->first_other       ? look->first_other
                                  : bottom > paint->floor ? bottom
                                                          : paint->floor;
        look->changed.end = top_of_band(paint, look->band);
    }
    *look = (struct look){paint, look->changed, .band = look->band - 1};
}

static void add_words(struct look *look, const uintptr_t *word, const uintptr_t *end)
{
    /* Only a band that was not blank can have had other paint. */
    if (!look->has_read && look->paint->sums[look->band] != BLANK_SUM)
        look->first_word = *word;
    look->has_read = true;
    uint32_t sum = look->sum;
    for (; word < end; word++) {
        uintptr_t value = *(const volatile uintptr_t *)word;
        if (likely(!value || value == BLANK))
            continue;
        uint64_t mixed = ((uint64_t)value ^ (uintptr_t)word << 5) * UINT64_C(0x9e3779b97f4a7c15);
        sum += (uint32_t)(mixed >> 32) * (uint32_t)(mixed >> 16 | 1);
        look->has_content = true;
        if (!look->first_other && value != look->first_word)
            look->first_other = (uintptr_t)word;
    }
    look->sum = sum;
}

static void add_page(struct look *look, struct memprof_range page)
{
    while (page.start < page.end) {
        uintptr_t top = top_of_band(look->paint, look->band), end = top < page.end ? top : page.end;
        if (page.start >= top) {
            end_band(look);
            continue;
        }
        add_words(look, (const uintptr_t *)page.start, (const uintptr_t *)end);
        page.start = end;
    }
}

/* Zeros that were written leave no trace but the pages that they brought in. */
static bool was_touched(const struct memprof_paint *paint, uintptr_t page, uintptr_t lowest_known)
{
    enum { HUGE_PAGE = 2 << 20, DEEPEST_STRAY_READ = 2048 };
    const uintptr_t size = memprof_whole_pages(1);
    return page < (paint->resident & -size) && page + size + DEEPEST_STRAY_READ <= lowest_known &&
           page > paint->floor + size && page % HUGE_PAGE != 0 && !memprof_pages_were_prefaulted;
}

struct memprof_range memprof_paint_look(struct memprof_paint *paint, uintptr_t end,
                                        struct memprof_range in_use)
{
    enum { MANY_PAGES = 32 };
    end = (end < paint->top ? end : paint->top) & -(uintptr_t)WORD;
    if (end <= paint->floor)
        return (struct memprof_range){0};
    find_mapped_pages(paint);
    memprof_paint_forget(paint, in_use);
    struct pages pages;
    begin_pages(&pages, (struct memprof_range){
                            paint->mapped > paint->floor ? paint->mapped : paint->floor, end});
    struct memprof_range page = next_page(&pages);
    const uintptr_t lowest = page.start;
    paint->was_costly = false;
    if (!page.end)
        return page;
    struct look look = {paint, .band = band_of(paint, lowest)};
    for (size_t count = 1; page.end; page = next_page(&pages), count++) {
        add_page(&look, page);
        paint->was_costly = count > MANY_PAGES;
    }
    end_band(&look);
    if (!pages.is_guess &&
        was_touched(paint, lowest, look.changed.start ? look.changed.start : end))
        look.changed = (struct memprof_range){lowest, look.changed.end ? look.changed.end : end};
    if (lowest < paint->resident)
        paint->resident = lowest;
    memprof_paint_forget(paint, in_use);
    return look.changed;
}
