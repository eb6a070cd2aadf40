/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A toy server for the manual's examples. It opens a session for every tenth request, and never
   closes one. */
#include <memprof.h>
#include <stdio.h>
#include <stdlib.h>

struct arena {
    size_t used;
    char bytes[8192];
};

MEMPROF_ALLOC(2) MEMPROF_ARENA(1) MEMPROF_HEAP("scratch") char *arena_take(struct arena *, size_t);
MEMPROF_FREE_ALL MEMPROF_ARENA(1) MEMPROF_HEAP("scratch") void arena_reset(struct arena *);

char *arena_take(struct arena *arena, size_t size)
{
    if (size > sizeof arena->bytes - arena->used)
        abort();
    arena->used += size;
    return arena->bytes + arena->used - size;
}

void arena_reset(struct arena *arena)
{
    arena->used = 0;
}

void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

struct session {
    struct session *next;
    char user[56];
};

struct session *sessions;

void open_session(int request)
{
    struct session *session = xmalloc(sizeof *session);
    snprintf(session->user, sizeof session->user, "user %d", request);
    session->next = sessions;
    sessions = session;
}

void close_sessions(void)
{
    while (sessions) {
        struct session *session = sessions;
        sessions = session->next;
        free(session);
    }
}

unsigned checksum(const char *bytes, size_t size)
{
    unsigned sum = 1;
    for (size_t i = 0; i < size; i++)
        sum = (sum * 31 + (unsigned char)bytes[i]) % 65521;
    return sum;
}

/* One request in fifty is large. */
unsigned handle_request(int request)
{
    static struct arena scratch;
    size_t size = request % 50 == 0 ? 8000 : 500;
    if (request % 10 == 0) {
        memprof_tag_push("login");
        open_session(request);
        memprof_tag_pop();
    }
    unsigned sum = checksum(arena_take(&scratch, size), size);
    arena_reset(&scratch);
    return sum;
}

int main(int argc, char **argv)
{
    long requests = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
    unsigned sum = 0;
    for (int request = 1; request <= requests; request++) {
        sum += handle_request(request);
        if (request == 100)
            memprof_snapshot("warm");
    }
    memprof_snapshot("later");
    return sum == 0;
}
