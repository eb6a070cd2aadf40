/* SPDX-License-Identifier: 0BSD */
/* Descriptors that the runtime keeps open, when it could not open their files again. */
#ifndef MEMPROF_SYS_DESCRIPTORS_H
#define MEMPROF_SYS_DESCRIPTORS_H

#include "sys/calls.h"

static inline bool memprof_same_file(const struct stat64 *one, const struct stat64 *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* fstat, without the times: in a static variable, they could pass for pointers to lost blocks. */
static inline int memprof_identify_file(int descriptor, struct stat64 *identity)
{
    struct stat64 status;
    int result = fstat64(descriptor, &status);
    if (result == 0)
        *identity = (struct stat64){
            .st_dev = status.st_dev, .st_ino = status.st_ino, .st_mode = status.st_mode};
    return result;
}

static inline bool memprof_is_open_as(const struct stat64 *file, int descriptor)
{
    struct stat64 status;
    return fstat64(descriptor, &status) == 0 && memprof_same_file(&status, file);
}

/* A close-on-exec copy with a number that is out of the program's way, or -1. */
static inline int memprof_pin_descriptor(int descriptor)
{
    enum { USUAL_NUMBER = 1000, MOST_PINNED = 2 };
    struct rlimit64 limit;
    if (getrlimit64(RLIMIT_NOFILE, &limit) != 0)
        return -1;
    return fcntl(descriptor, F_DUPFD_CLOEXEC,
                 limit.rlim_cur > USUAL_NUMBER + MOST_PINNED ? USUAL_NUMBER
                                                             : (int)limit.rlim_cur - MOST_PINNED);
}

#endif
