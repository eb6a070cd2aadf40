/* SPDX-License-Identifier: 0BSD */
/* Comes into a link that has neither a transport nor kernels.c. multilib.mk says what it leads to.
 */
#include <memprof/layout.h>

const struct memprof_layout *const memprof_kernel_or_none = &memprof_layout;
