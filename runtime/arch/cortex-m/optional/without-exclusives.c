/* SPDX-License-Identifier: 0BSD */
/* The plugin asks for this in firmware that has an exclusive access open across a call. */
const char memprof_without_exclusives = 0;
__asm__(".globl memprof_checked_probes");
