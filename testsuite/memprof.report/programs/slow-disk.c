/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Preloaded, it makes each read take 50 ms. */
#include <sys/syscall.h>
#include <unistd.h>

ssize_t read_slowly(int file, void *bytes, size_t size, off_t offset) __asm__("pread");

ssize_t read_slowly(int file, void *bytes, size_t size, off_t offset)
{
    usleep(50000);
    return syscall(SYS_pread64, file, bytes, size, offset);
}
