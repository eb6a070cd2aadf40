/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <stddef.h>

typedef void callback(size_t size);

/* Each of these allocates a block of SIZE bytes, and keeps it. */
void handshake(size_t size, int resumes);
void by_tail_call(size_t size);
void under_alloca(size_t size);
void under_realigned(size_t size);
void under_large_frame(size_t size);
void under_recursion(size_t size, int depth);
void under_signal(size_t size);
void copy_name(const char *name);

void main_loop(callback *work, size_t size, int is_idle);
void compute(void);
