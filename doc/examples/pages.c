/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A toy web server for the manual's examples. It listens on the Unix socket "pages.sock", until it
   is asked for /quit. It has a cache of fixed size, and a slow leak. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { CACHE_SIZE = 500, PAGE_SIZE = 4000 };

struct page {
    long number;
    char text[PAGE_SIZE];
};

static struct page *cache[CACHE_SIZE];

struct page *find_page(long number)
{
    struct page **slot = &cache[number % CACHE_SIZE];
    if (*slot && (*slot)->number == number)
        return *slot;
    free(*slot);
    *slot = calloc(1, sizeof **slot);
    (*slot)->number = number;
    snprintf((*slot)->text, PAGE_SIZE, "This is page %ld.\n", number);
    return *slot;
}

char *parse_path(const char *request)
{
    const char *path = request + strcspn(request, "/");
    return strndup(path, strcspn(path, " "));
}

/* Returns 0 when it is time to stop. */
int answer(int client, const char *request)
{
    char *path = parse_path(request);
    long number = labs(strtol(path + (*path != 0), NULL, 10));
    if (number % 20 == 13) {
        dprintf(client, "HTTP/1.0 404 Not Found\r\n\r\n");
        return 1; /* NOLINT(clang-analyzer-unix.Malloc): here is the leak */
    }
    dprintf(client, "HTTP/1.0 200 OK\r\n\r\n%s", find_page(number)->text);
    int goes_on = strcmp(path, "/quit") != 0;
    free(path);
    return goes_on;
}

int main(void)
{
    const struct sockaddr_un address = {AF_UNIX, "pages.sock"};
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (bind(listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 16) != 0) {
        perror(address.sun_path);
        return 1;
    }
    for (int goes_on = 1; goes_on;) {
        char request[1000] = "";
        int client = accept(listener, NULL, NULL);
        if (read(client, request, sizeof request - 1) > 0)
            goes_on = answer(client, request);
        close(client);
    }
    return unlink(address.sun_path) != 0;
}
