/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Freed blocks held the only pointers to others. Their memory then goes to the spare room of an
   array, and to the buffer of a stream. */
/* { dg-do run } */
/* { dg-require glibc } */
#include "check.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { RECORDS = 200 };
void *volatile *array;

struct record {
    char unused[200];
    char *volatile name;
};

static NOINLINE void lose_names(void)
{
    static struct record *volatile records[RECORDS];
    for (int i = 0; i < RECORDS; i++)
        records[i] = malloc(sizeof(struct record));
    for (int i = 0; i < RECORDS; i++)
        records[i]->name = calloc(1, 100);
    for (int i = 0; i < RECORDS; i++) {
        free(records[i]);
        records[i] = NULL;
    }
}

int main(void)
{
    /* A program may use all the room that its block has, and realloc keeps that. */
    array = malloc(sizeof *array);
    size_t last = malloc_usable_size((void *)array) / sizeof *array - 1;
    void *volatile kept = calloc(1, 7);
    array[last] = kept;
    lose_names();
    array = realloc((void *)array, 20000);
    CHECK(array[last] == kept);
    puts("done");
    return 0;
}

/* { dg-final { path-is {lose_names main} lost_bytes 20000; heap-is lost_bytes 20000; judge-lost } } */
