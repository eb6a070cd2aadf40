/* SPDX-License-Identifier: 0BSD */
#include "sys/system.h"

#include <errno.h>
#include <string.h>

void memprof_text_add_byte(struct memprof_text *text, char byte)
{
    if (text->length < text->size - 1)
        text->bytes[text->length++] = byte;
    text->bytes[text->length] = '\0';
}

void memprof_text_add(struct memprof_text *text, const char *more)
{
    while (*more)
        memprof_text_add_byte(text, *more++);
}

void memprof_text_add_number(struct memprof_text *text, uint64_t number, unsigned base)
{
    uint64_t power = 1;
    while (number / power >= base)
        power *= base;
    for (; power > 0; power /= base)
        memprof_text_add_byte(text, "0123456789abcdef"[number / power % base]);
}

uint64_t memprof_take_digits(const char **text, unsigned base)
{
    for (uint64_t number = 0;; ++*text) {
        unsigned byte = (unsigned char)**text, digit = byte <= '9'   ? byte - '0'
                                                       : byte >= 'a' ? byte - 'a' + 10
                                                                     : base;
        if (digit >= base)
            return number;
        if (__builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit, &number))
            number = UINT64_MAX;
    }
}

bool memprof_parse_number(const char *text, unsigned most, unsigned *number)
{
    const char *end = text;
    uint64_t value = memprof_take_digits(&end, 10);
    *number = (unsigned)value;
    return end != text && !*end && value <= most;
}

void memprof_say(const char *const *words)
{
    enum { MOST_WORDS = 6 };
    struct iovec parts[MOST_WORDS + 2] = {{"memprof: ", strlen("memprof: ")}};
    int count = 1;
    for (; *words && count <= MOST_WORDS; words++)
        parts[count++] = (struct iovec){(void *)*words, strlen(*words)};
    parts[count++] = (struct iovec){"\n", 1};
    if (writev(STDERR_FILENO, parts, count) >= 0 || (errno != EPIPE && errno != EFBIG))
        return;
    /* The write's own signal would kill the program. */
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, errno == EPIPE ? SIGPIPE : SIGXFSZ);
    sigtimedwait(&raised, NULL, &(struct timespec){0});
}
